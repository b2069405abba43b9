import contextlib
import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions

CLEAN = {
    "plain": "a b 1.5\nb c 2\n",
    "BOM and CRLF": "\ufeffa b 1.5\r\nb c 2",
    "CR": "a b 1.5\rb c 2\r",
    "comments and blanks": "# x, y\n\n% z\na b 1.5 # first\n  \n  # more\nb c 2\n\n",
    "mixed runs": " a \t b  1.5 \nb\t\tc\t2\n",
    "arrows": "a -- b 1.5\nb -- c 2\n",
    "spaces after commas": "a, b, 1.5\nb, c, 2\n",
    "trailing separators": "a,b,1.5,\n,,,\nb,c,2\n",
    "empty column": "a,,b,1.5\nb,,c,2\n",
    "quotes": '"a","b","1.5"\n"b","c","2"\n',
    "decimal commas": "a;b;1,5\nb;c;2\n",
    "decimal commas and spaces": "a b 1,5\nb c 2,0\n",
    "decimal commas in quotes": 'a,b,"1,5"\nb,c,2\n',
    "declared separator": "sep=|\na|b|1.5\nb|c|2\n",
    "header": " SOURCE ,Target,Weight (kg)\na,b,1.5\nb,c,2\n",
    "unknown header": "Von Nach Weight\na b 1.5\nb c 2\n",
    "columns in any order": "Id,Weight,Target,Source\n0,1.5,b,a\n1,2,c,b\n",
    "row numbers": ",x,y,weight\n0,a,b,1.5\n1,b,c,2\n",
    "titles": "Our links\nDate,2024,x\n\nsource,target,weight\na,b,1.5\nb,c,2\n",
    "joined files": "from,to,weight\na,b,1.5\nfrom,to,weight\nb,c,2\n",
    "notes": 'source,target,note,weight\na,b,"x\ny",1.5\nb,c,p;q,2\n',
    "STRING": "#node1\tnode2\tid\tcombined_score\na\tb\t77\t1.5\nb\tc\t78\t2\n",
    "networkx": "a b {'color': 'red', 'weight': 1.5}\nb c {'weight': np.float64(2.0)}\n",
    "long preamble": "# licence\n" * 200_000 + "a b 1.5\nb c 2\n",
}


@pytest.mark.parametrize("form", CLEAN)
def test_saved_forms_read_alike(read, edges, form):
    assert edges(read(CLEAN[form]), weighted=True) == {("a", "b"): 1.5, ("b", "c"): 2}


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("", []),
        ("# nothing\n\n", []),
        ("source,target\n", []),
        ("007 7\n0 00\n", ["007", "7", "0", "00"]),
        ("NA,null\n1.0,1\n", ["NA", "null", "1.0", "1"]),
        (f"{10**17} 5\n5 3\n", [str(10**17), "5", "3"]),
        (f"{10**30} -5\n", [str(10**30), "-5"]),
        ("1 2\t9\n2 3\t9\n", ["1", "2", "3"]),
        ("New York\tSão Paulo\nLima\tNew York\n", ["New York", "São Paulo", "Lima"]),
        ('"New York" Lima\n', ["New York", "Lima"]),
        (
            '"Lee, Ann","The ""Boss"""\n"#tag",5" disk\n',
            ["Lee, Ann", 'The "Boss"', "#tag", '5" disk'],
        ),
        ("sp|P1|A sp|P2|B\n", ["sp|P1|A", "sp|P2|B"]),
        ("% bip unweighted\n1 1\n2 1\n", ["left:1", "right:1", "left:2"]),
        # A header never becomes an edge …
        ("u v\n1 2\n", ["1", "2"]),
        ("Gene A,Gene B\nx,y\n", ["x", "y"]),
        ("person,friend\nx,y\n", ["x", "y"]),
        ("who,film\nx,1\ny,1\nz,1\n", ["x", "1", "y", "z"]),
        # … and a first edge never becomes a header.
        ("source target\ntarget sink\n", ["source", "target", "sink"]),
        ("node1 node2\nnode3 node4\n", ["node1", "node2", "node3", "node4"]),
        ("a b n/a\nc d 1\n", ["a", "b", "c", "d"]),
        ("x 1\n1 2\n", ["x", "1", "2"]),
        ("a b\nfrom to\n", ["a", "b", "from", "to"]),
    ],
)
def test_labels_stay_as_written_and_in_order(read, text, nodes):
    assert read(text).nodes.tolist() == nodes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n\n3\n", "line 3: expected 2 columns"),
        ("1 2\n3 4 5\n", "line 2: expected 2 columns"),
        ("a,b\nc,\n", "line 2: the name of a node is empty"),
        ("a\nb\n", "line 1: .* two columns"),
        ("target,weight\na,1\nb,2\nc,3\n", "line 1: .* two columns"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quote does not close"),
        ("#cats #dogs\n", "comment or part of a name"),
        ("source,target\n#cats,ann\n", "line 2: .* comment or part of a name"),
        ("(0, 0) (0, 1)\n", "brackets"),
        ("0 1 0\n1 0 1\n0 1 0\n", "adjacency matrix"),
        (",a,b\na,0,1\nb,1,0\n", "adjacency matrix"),
        pytest.param("1 2 " * 600, "1,000 columns", id="wide"),
        ("% asym\n1 2\n", "undirected=True"),
        ("# Directed graph\n1 2\n", "undirected=True"),
        ("Source,Target,Type\na,b,Directed\n", "undirected=True"),
        ("a -> b\n", "undirected=True"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("weight", ["nan", "inf", "-1", "n/a", "", "1,234"])
def test_a_bad_weight_matters_only_when_weights_are_used(read, edges, weight):
    graph = read(f"# note\na;b;2\n\nb;c;{weight}\n")
    assert edges(graph) == {("a", "b"): 1, ("b", "c"): 1}
    with pytest.raises(InputError, match=f"input, line 4: the weight '{weight}'"):
        edges(graph, weighted=True)


def test_a_column_of_unknown_meaning_is_not_taken_for_weights(read, edges):
    with pytest.raises(InputError, match="weight="):
        edges(read("source,target,year\na,b,1999\n"), weighted=True)


def test_columns_are_chosen_by_name_or_number(read, edges):
    text = "km,x,y\n3,a,b\n"
    assert edges(read(text, source="X", target="y", weight="km"), weighted=True) == {("a", "b"): 3}
    assert edges(read("3,a,b\n", weight="1"), weighted=True) == {("a", "b"): 3}
    assert edges(read("a b {'km': 3}\n", weight="km"), weighted=True) == {("a", "b"): 3}
    with pytest.raises(InputError, match="source='z' is not a column"):
        read(text, source="z")


def test_a_long_file_may_change_after_its_start(read, edges):
    path = "".join(f"{node} {node + 1} 1\n" for node in range(100_000))
    graph = read(path + "0 007 x\n")
    assert (graph.num_edges, *graph.nodes[[0, -1]]) == (100_001, "0", "007")
    with pytest.raises(InputError, match="line 100001"):
        edges(graph, weighted=True)


LABELS = st.text('ab0 ,;"#é', min_size=1, max_size=4).filter(lambda label: label == label.strip())


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    rows=st.lists(st.tuples(LABELS, LABELS, st.floats(0, 1e9)), max_size=8),
    separator=st.sampled_from(",;\t "),
)
def test_what_a_csv_writer_saves_comes_back(read, edges, rows, separator):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("source", "target", "weight"), *rows])
    options = {"weighted": bool(rows), "duplicates": "max"}
    assert edges(read(text.getvalue()), **options) == edges(Graph.from_edges(rows), **options)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    start=st.sampled_from(["", "source,target\n", "%%MatrixMarket\n2 2 1\n", '{"edges":']),
    text=st.text('a012 \t\n\n,;"#%{}[]-.', max_size=25),
)
def test_any_text_gives_a_graph_or_an_input_error(read, start, text):
    with contextlib.suppress(InputError):
        read(start + text).matrix(GraphOptions(weighted=True))
