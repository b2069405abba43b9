import contextlib
import csv
import io
import re

import numpy as np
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
    "empty first column": ",a,b,1.5\n,b,c,2\n",
    "empty first column of tabs": "\ta\tb\t1.5\n\tb\tc\t2\n",
    "empty first column under a header": ",Hund,Katze,weight\n,a,b,1.5\n,b,c,2\n",
    "empty column with a heading": "note,Hund,Katze,weight\n,a,b,1.5\n,b,c,2\n",
    "empty second column with a heading": "Hund;note;Katze;weight\na;;b;1.5\nb;;c;2\n",
    "counted rows": "no,Hund,Katze,weight\n1,a,b,1.5\n2,b,c,2\n",
    "R's write.csv": '"","V1","V2","weight"\n"1","a","b",1.5\n"2","b","c",2\n',
    "R's write.table": '"from" "to" "weight"\n"1" "a" "b" 1.5\n"2" "b" "c" 2\n',
    "MATLAB": "EndNodes_1,EndNodes_2,Weight\na,b,1.5\nb,c,2\n",
    "Cytoscape": "SUID,interaction,shared name,weight\n7,pp,a (pp) b,1.5\n8,pp,b (pp) c,2\n",
    "empty last cells left out": "source,target,weight,note\na,b,1.5\nb,c,2,x\n",
    "a rule under the header": "from to weight\n---- -- ------\na b 1.5\nb c 2\n",
    "long preamble": "# licence\n" * 200_000 + "a b 1.5\nb c 2\n",
}


@pytest.mark.parametrize("form", CLEAN)
def test_saved_forms_read_alike(read, edges, form):
    assert edges(read(CLEAN[form]), weighted=True) == {("a", "b"): 1.5, ("b", "c"): 2}


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("10 9\n9 2\n", ["2", "9", "10"]),
        ("10 9\n9 b\n", ["10", "9", "b"]),
        ("1\t0;\n2\t0;\n", ["0", "1", "2"]),
        ("a -> b;\n", ["a", "b"]),
        ("from,to\nAnn\xa0Lee,b\nb,Ann Lee\n", ["Ann Lee", "b"]),
        ("Our links, 2024\n\nfrom,to\na,b\n", ["a", "b"]),
        ("hero villain\nbatman joker\n", ["hero", "villain", "batman", "joker"]),
        ("u v\na b\n", ["a", "b"]),
        ("007 7\n0 00\n", ["0", "00", "007", "7"]),
        ("NA,null\n1.0,1\n", ["NA", "null", "1.0", "1"]),
        (f"{10**17} 5\n5 3\n", ["3", "5", str(10**17)]),
        (f"{10**30} -5\n", ["-5", str(10**30)]),
        ("1 2\t9\n2 3\t9\n", ["1", "2", "3"]),
        ("New York\tSão Paulo\nLima\tNew York\n", ["New York", "São Paulo", "Lima"]),
        ('"New York" Lima\n', ["New York", "Lima"]),
        (
            '"Lee, Ann","The ""Boss"""\n"#tag",5" disk\n',
            ["Lee, Ann", 'The "Boss"', "#tag", '5" disk'],
        ),
        ('" a",a\n"a ","a, "\n', [" a", "a", "a ", "a, "]),
        ('"a\tb" " c"\n', ["a\tb", " c"]),
        ("sp|P1|A sp|P2|B\n", ["sp|P1|A", "sp|P2|B"]),
        ("% bip unweighted\n1 1\n2 1\n", ["left:1", "left:2", "right:1"]),
        # A header never becomes an edge …
        ("u v\n1 2\n", ["1", "2"]),
        ("Gene A,Gene B\nx,y\n", ["x", "y"]),
        ("person,friend\nx,y\n", ["x", "y"]),
        ("who,film\nx,1\ny,1\nz,1\n", ["x", "1", "y", "z"]),
        ("source,target,weight\nsource,target,1\n", ["source", "target"]),
        ("source,target,2019\nx,y,3\n", ["x", "y"]),
        ("V1,V2\nx,y\n", ["x", "y"]),
        ("0,1\nx,y\n", ["x", "y"]),
        ("Our links\t\n\t\nx\ty\n1\t2\n", ["1", "2"]),
        ("Our links\nfrom to\n1 2\n2 3\n", ["1", "2", "3"]),
        ("x\ty\n-\t-\n1\t2\n", ["1", "2"]),
        # … and a first edge never becomes a header.
        ("Hund,Katze\nKatze,Maus\n", ["Hund", "Katze", "Maus"]),
        ("RDD SFO\nEUG SLC\n", ["RDD", "SFO", "EUG", "SLC"]),
        ("ann,bo,knows\ncy,dee,knows\n", ["ann", "bo", "cy", "dee"]),
        ("ann bo {}\ncy dee {}\n", ["ann", "bo", "cy", "dee"]),
        ("node1 node2\nnode3 node4\n", ["node1", "node2", "node3", "node4"]),
        ("a b n/a\nc d 1\n", ["a", "b", "c", "d"]),
        ("x 1\n1 2\n", ["x", "1", "2"]),
        ("a b\nc d\nfrom to\n", ["a", "b", "c", "d", "from", "to"]),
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
        ("source,target\n%cats,ann\n", "line 2: .* comment or part of a name"),
        ("ann #cats\n#cats bo\n", "line 2: .* comment or part of a name"),
        ("#cats,bo\nann,#cats\n", "comment or part of a name"),
        ("Hund,Katze\nBello,Mimi\nHund,Katze\nRex,Mimi\n", "header=True"),
        ("Id,Label\n1,Ann\n2,Bo\n3,Cy\n", "describe nodes"),
        ("a pp b\nb pp c\n", 'target="3"'),
        ("", "no edges"),
        ("# nothing\n\n", "no edges"),
        ("source,target\n", "no edges"),
        ("7 7 6\n" + "".join(f"{k + 1} {k} 5\n" for k in range(1, 7)), "the graph's size"),
        ("4 6\n1 2\n1 3\n1 4\n2 3\n2 4\n3 4\n", "the graph's size"),
        ("(0, 0) (0, 1)\n", "brackets"),
        ("0 1 0\n1 0 1\n0 1 0\n", "adjacency matrix"),
        pytest.param("a b " * 600, "1,000 columns", id="wide"),
        ("% asym\n1 2\n", "undirected=True"),
        ("# Directed graph\n1 2\n", "undirected=True"),
        ("Source,Target,Type\na,b,Directed\n", "undirected=True"),
        ("a -> b\n", "undirected=True"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).matrix(GraphOptions())


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("Hund,Katze", "Bello,Mimi\nMimi,Rex\n"),
        ("Hund;Katze;Art", "Bello;Mimi;jagt\nMimi;Rex;jagt\n"),
        ("source target", "target sink\n"),
    ],
)
def test_an_unclear_first_row_is_for_the_user_to_settle(read, edges, first, rest):
    with pytest.raises(InputError, match=r"line 1: .*header=True.*header=False"):
        read(f"{first}\n{rest}")
    assert edges(read(f"{first}\n{rest}", header=True)) == edges(read(rest, header=False))
    assert read(f"{first}\n{rest}", header=False).nodes[:2].tolist() == re.split("[,; ]", first)[:2]


def test_a_first_edge_whose_node_comes_back_late_is_no_header(read):
    assert read("ann,bo\n" + "cy,dee\n" * 600 + "dee,bo\n").num_edges == 3


def test_only_arcs_need_their_mirror_images(read, edges):
    graph = read("source,target,type\na,b,Undirected\nb,c,Directed\nc,b,Directed\n")
    assert edges(graph) == {("a", "b"): 1, ("b", "c"): 1}


def test_many_blocks_of_names_keep_their_order(read):
    ends = np.random.default_rng(0).integers(40_000, size=(120_000, 2))
    rows = [(f"{u}", f"{v}") for u, v in ends[:95_000]]
    rows += [("é" * (u % 9) + f"{u}", f"user {v}") for u, v in ends[95_000:]]
    found, expected = read("".join(f"{u},{v}\n" for u, v in rows)), Graph.from_edges(rows)
    assert found.nodes.tolist() == expected.nodes.tolist()
    assert (found.adjacency != expected.adjacency).nnz == 0


@pytest.mark.parametrize("weight", ["nan", "inf", "n/a", "", "1,234"])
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
    with pytest.raises(InputError, match='source="z" is not a column'):
        read(text, source="z")


def test_a_long_file_may_change_after_its_start(read, edges):
    path = "".join(f"{node} {node + 1} 1\n" for node in range(100_000))
    graph = read(path + "0 z x\n")
    assert (graph.num_edges, *graph.nodes[[0, -1]]) == (100_001, "0", "z")
    with pytest.raises(InputError, match="line 100001"):
        edges(graph, weighted=True)


LABELS = st.text('ab0 ,;"#é', min_size=1, max_size=4)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    rows=st.lists(st.tuples(LABELS, LABELS, st.floats(0, 1e9)), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t "),
)
def test_what_a_csv_writer_saves_comes_back(read, edges, rows, separator):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("source", "target", "weight"), *rows])
    options = {"weighted": True, "duplicates": "max"}
    assert edges(read(text.getvalue()), **options) == edges(Graph.from_edges(rows), **options)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    start=st.sampled_from(["", "source,target\n", "%%MatrixMarket\n2 2 1\n", '{"edges":']),
    text=st.text('a012 \t\n\n,;"#%{}[]-.', max_size=25),
)
def test_any_text_gives_a_graph_or_an_input_error(read, start, text):
    with contextlib.suppress(InputError):
        read(start + text).matrix(GraphOptions(weighted=True))
