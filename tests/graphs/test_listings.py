"""GraphML, GEXF, GML and Pajek, in the forms that no library here writes."""

import pytest

from sme.errors import InputError, LimitError
from sme.graphs import GraphOptions

NODES = '<node id="a"/><node id="b"/>'


def graphml(body, keys="", edges="undirected"):
    return f'<graphml>{keys}<graph edgedefault="{edges}">{body}</graph></graphml>'


def gexf(edges, attributes=""):
    return (
        f'<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph>{attributes}'
        '<nodes><node id="0.0" label="a"/><node id="1.0" label="b"/></nodes>'
        f"<edges>{edges}</edges></graph></gexf>"
    )


def drawn(id, name):
    label = f"<y:NodeLabel>{name}<y:LabelModel/>\n</y:NodeLabel>"
    return f'<node id="{id}"><data key="d6"><y:ShapeNode>{label}</y:ShapeNode></data></node>'


def gml(labels):
    nodes = (f'node [ id {id} label "{label}" code "c{id}" ]' for id, label in enumerate(labels))
    return f"graph [ {' '.join(nodes)} ]"


WEIGHT_KEY = '<key id="d0" for="edge" attr.name="Weight"><default>2</default></key>'
VALUES = '<attributes class="edge"><attribute id="0" title="value"/></attributes>'
FORMS = {
    "GraphML with a default": graphml(NODES + '<edge source="a" target="b"/>', WEIGHT_KEY),
    "GraphML with edges first": graphml('<edge source="a" target="b"/>' + NODES, WEIGHT_KEY),
    "GraphML with an undirected edge": graphml(
        NODES + '<edge source="a" target="b" directed="false"/>', WEIGHT_KEY, "directed"
    ),
    "yEd": graphml(
        drawn("n0", "a") + drawn("n1", "b") + '<edge source="n0" target="n1"/>', WEIGHT_KEY
    ),
    "Gephi": gexf('<edge source="0.0" target="1.0" weight="2.0"/>'),
    "GEXF with attributes": gexf(
        '<edge source="0.0" target="1.0">'
        '<attvalues><attvalue for="0" value="2"/></attvalues></edge>',
        VALUES,
    ),
    "GML with repeats": 'Creator "x"\ngraph\n[ # note ]\nnode [id 5 label "a" graphics [label "z"]]'
    'node[id 6 label "&#98;"]' + "edge [ source 5 target 6 value 2 ]" * 2 + "]",
    "Pajek": '*Vertices 2\n1 "a" 0.1 0.2\n2 b\n*Arcs\n*Edges :1 "knows"\n1 2 2 c Blue\n',
    "Pajek matrix": '*vertices 2\n1 "a"\n2 "b"\n*matrix\n0 2\n2 0.0\n',
    "Pajek two-mode matrix": '*Vertices 2 1\n1 "a"\n2 "b"\n*Matrix\n2\n',
    "Pajek project": "% note\n*Partition p\n*Vertices 2\n1\n1\n*Network n\n*Vertices 2\n1 a\n2 b\n"
    "*Edges\n7: 1 2 2\n*Vector v\n*Vertices 2\n0.5\n0.5\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_alike(read, edges, form):
    assert edges(read(FORMS[form]), weighted=True) == {("a", "b"): 2}


def test_pajek_lists_and_vertices_without_a_line(read, edges):
    graph = read('*Vertices 4\n2 "b"\n*Edgeslist\n1 2 -3\n')
    assert graph.nodes.tolist() == ["1", "b", "3", "4"]
    assert edges(graph) == {("1", "b"): 1, ("1", "3"): 1}


@pytest.mark.parametrize(
    ("labels", "options", "nodes"),
    [
        (["a", "R&regulation", "&quot;"], {}, ["a", "R&regulation", '"']),
        (["a", "b", "a", ""], {}, ["a (0)", "b", "a (2)", "3"]),
        (["x", "y", "x", "y"], {}, ["0", "1", "2", "3"]),
        (["a", "b"], {"label": "id"}, ["0", "1"]),
        (["a", "b"], {"label": "code"}, ["c0", "c1"]),
    ],
)
def test_nodes_go_by_their_names_and_stay_distinct(read, labels, options, nodes):
    assert read(gml(labels), **options).nodes.tolist() == nodes


def test_an_id_that_is_a_name_wins(read):
    text = graphml('<node id="BRCA1"><data key="name">breast cancer 1</data></node>')
    assert read(text).nodes.tolist() == ["BRCA1"]
    with pytest.raises(InputError, match=r'label="colour".*name'):
        read(text, label="colour")


def test_xml_may_declare_its_encoding(read):
    text = '<?xml version="1.0" encoding="ISO-8859-1"?>' + graphml('<node id="é"/>')
    assert read(text.encode("latin-1")).nodes.tolist() == ["é"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (graphml(NODES + '\n<edge source="a" target="c"/>'), "line 2: no node has the id 'c'"),
        (graphml(NODES + '<edge source="a"/>'), "needs a source and a target"),
        (graphml(NODES + NODES), "two nodes have the id 'a'"),
        (graphml(NODES + '<edge source="a" target="b"/>', edges="directed"), "undirected=True"),
        (graphml("<hyperedge/>"), "hyperedge"),
        (graphml("</graph><graph>"), "several graphs"),
        (graphml(NODES)[:-9], "not valid XML"),
        (gexf('<edge source="0.0" target="1.0" type="directed"/>'), "undirected=True"),
        ("graph [ directed 1 edge [ source 1 target 2 ] ]", "undirected=True"),
        ("graph [\nnode [ id 1 ]", "line 1: the . never closes"),
        ('graph [\nnode [ label "a ] ]', "line 2: .* quotes"),
        (gml("a") * 2, "several graphs"),
        ("*Vertices 2\n*Arcs\n1 2\n", "undirected=True"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3: no node has the id '3'"),
        ("*Vertices 2\n*Matrix\n0 1 1\n", "3 numbers"),
        ("*Network a\n*Vertices 2\n" * 2, "several graphs"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text).matrix(GraphOptions())


@pytest.mark.parametrize(
    "text",
    [
        graphml('\n\n<edge source="a" target="b"><data key="weight">NaN</data></edge>'),
        gexf('\n\n<edge source="0.0" target="1.0" weight="inf"/>'),
        'graph [\n\nedge [ source 1 target 2 weight "heavy" ] ]',
        "*Vertices 2\n*Edges\n1 2 inf\n",
    ],
)
def test_a_bad_weight_names_its_line(read, edges, text):
    assert list(edges(read(text)).values()) == [1]
    with pytest.raises(InputError, match="line 3: the weight"):
        edges(read(text), weighted=True)


@pytest.mark.parametrize(
    "text",
    [graphml("<a>" * 200), "graph [ " + "a [ " * 200, "*Vertices 100000000\n"],
    ids=["XML", "GML", "Pajek"],
)
def test_depth_and_declared_sizes_are_limited(read, text):
    with pytest.raises(LimitError):
        read(text)


@pytest.mark.parametrize("declared", ['"aaaa"', 'SYSTEM "{uri}"'])
def test_no_entity_is_expanded(read, tmp_path, declared):
    (other := tmp_path / "other.txt").write_text("private")
    entity = f"<!DOCTYPE graphml [<!ENTITY e {declared.format(uri=other.as_uri())}>]>"
    with pytest.raises(InputError, match="entity 'e'"):
        read(entity + graphml('<node id="1"><data key="name">&e;</data></node>'))
