"""Small files, each like a public one that was once misread or refused."""

import json

import pytest

from sme.errors import InputError
from sme.graphs import GraphOptions, read_graph
from tests.truth import SHARED

CASES = SHARED / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text()) if CASES.exists() else {}
CAUSES = {
    "hash-names-first-column.tsv": "comment or part of a name",
    "ndex.cx": "NDEx CX",
    "flow.max": "DIMACS",
    "roads.tntp": "TNTP",
}


def counts(name, options):
    summary = read_graph(CASES / name, **options).summary(GraphOptions())
    return summary.nodes, summary.edges


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_is_read_or_refused_with_its_cause(name):
    case = EXPECTED[name]
    right = case["nodes"], case["edges"]
    if name in CAUSES:
        assert case["must"] == "read or ask"
        with pytest.raises(InputError, match=CAUSES[name]):
            counts(name, case["options"])
    else:
        assert counts(name, case["options"]) == right
    if case["must"] == "ask without the options":
        with pytest.raises(InputError, match="which of the columns") as question:
            counts(name, {})
        for fix in question.value.fixes:
            assert fix.ask or counts(name, fix.options) == right
