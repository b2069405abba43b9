"""An option is declared once, and every interface offers it."""

import inspect
import re

import sme
from sme.core.options import declared
from sme.measures.shared.walk_scores import CentralityOptions

DEFAULTS = {option.name: option.default for option in declared(CentralityOptions)}


def test_the_documented_defaults():
    documented = {"beta": 1.0, "rtol": 0.02, "exact_top": 100, "seed": 0, "device": None}
    assert (documented | {"weighted": None, "undirected": False}).items() <= DEFAULTS.items()


def test_the_command_has_a_flag_for_each(cli):
    flags = re.findall(r"^\s+--([a-z-]+)", cli("centrality", "--help").stdout, re.MULTILINE)
    assert DEFAULTS.keys() <= {flag.replace("-", "_") for flag in flags}


def test_the_schema_describes_each_with_its_default(server):
    route = server.http.get("/openapi.json").json()["paths"]["/v1/centrality"]["post"]
    offered = {
        parameter["name"]: parameter["schema"].get("default")
        for parameter in route["parameters"]
        if parameter.get("description")
    }
    assert DEFAULTS.items() <= offered.items()


def test_the_library_and_the_client_take_each_alike():
    local = inspect.signature(sme.subgraph_centrality).parameters
    _self, *remote = inspect.signature(sme.Client.subgraph_centrality).parameters.values()
    assert remote == list(local.values())
    assert {name: local[name].default for name in DEFAULTS} == DEFAULTS


def test_a_refusal_gives_a_tiny_bound_briefly(server):
    for name in "beta", "rtol":
        assert re.search(
            r"equal to 1e-\d+\.", server.rank({name: 0}, content="a b").json()["detail"]
        )
