import re

import numpy as np
import pyagrum as gum
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.errors import FormatError
from app.formats.networks import Node, read_network, write_network
from app.formats.networks.nodes import id_of, identifier

ODD_IDS = [
    "loop-condition", "a", "A", "table", "stable1", "variable", "8.EE.A.1", "https://example.org/k?a=1&b=<2>",
    "循环 条件", "x_x2d_y", "_", "id_x_1", "hidden_x_a", 'say "hi"; /* {', "😀", "x" * 512,
]  # fmt: skip

XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="Course"><nodes>
  <cpt id="a"><state id="N"/><state id="A"/><state id="F"/><state id="E"/>
    <probabilities>0.1 0.2 0.3 0.4</probabilities></cpt>
  <cpt id="b"><state id="f"/><state id="e"/><state id="a"/><state id="n"/><parents> a </parents>
    <probabilities>
      0.1 0 0.2 0.7   0.2 0.1 0.4 0.3
      0.5 0.2 0.2 0.1 0.3 0.7 0 0
    </probabilities></cpt>
</nodes><extensions><genie><node id="b"><name>Égalité</name></node></genie></extensions></smile>"""

BIF = """// a comment
network "A probability course" { property "made; by hand"; }
variable a { type discrete[4] { N, A, F, E }; property position = (1, 2); }
variable "b" { type discrete [ 4 ] { "f" "e" "a" "n" }; }
probability ( a ) { table 0.1 0.2 0.3 0.4; } /* another */
probability ( b | a ) { (E) 0.3, 0.7, 0, 0; (N) .1, 0, .2, 7e-1;
  (A) 0.2, 0.1, 0.4, 0.3; (F) 0.5, 0.2, 0.2, 0.1; }"""

WHOLE_TABLE = BIF[: BIF.index("probability ( b")] + (
    "probability ( b a ) { table .1 .2 .5 .3  0 .1 .2 .7  .2 .4 .2 0  .7 .3 .1 0 ; }"
)


def odd_nodes():
    rng = np.random.default_rng(1)
    nodes = []
    for place, name in enumerate(ODD_IDS):
        parents = tuple(reversed(ODD_IDS[max(0, place - 2) : place]))
        table = rng.dirichlet([1] * 4, size=4 ** len(parents))
        nodes.append(
            Node(name, parents, table, title=f"Title <{place}>" if place % 2 else None, hidden=place == 6)
        )
    return nodes


def assert_same_nodes(got, expected, tolerance):
    got = {node.id: node for node in got}
    assert got.keys() == {node.id for node in expected}
    for node in expected:
        assert (got[node.id].parents, got[node.id].hidden) == (node.parents, node.hidden)
        np.testing.assert_allclose(got[node.id].table, node.table, rtol=0, atol=tolerance)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["_", "x", "2d", "-", "id", "hidden", "_x_", "é", "type"]), min_size=1),
    st.booleans(),
)
def test_every_id_has_an_identifier_of_its_own(pieces, hidden):
    name = identifier("".join(pieces), hidden=hidden)
    assert re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)
    assert id_of(name) == "".join(pieces)


@pytest.mark.parametrize("name", ["plain_name", "a__b", "pos_x_1", "a_x41_", "a_xffffff_", "id_x_"])
def test_other_peoples_names_stay_as_they_are(name):
    assert id_of(name) == name


@pytest.mark.parametrize("kind", ["xdsl", "bif"])
def test_a_round_trip_keeps_ids_and_tables(kind):
    found, nodes = read_network(write_network(odd_nodes(), name="1.variable", kind=kind))
    assert found == kind
    assert_same_nodes(nodes, odd_nodes(), 1e-15)
    if kind == "xdsl":
        assert [node.title for node in nodes] == [node.title for node in odd_nodes()]


@pytest.mark.parametrize("written", ["xdsl", "bif"])
@pytest.mark.parametrize("saved", ["xdsl", "bif"])
def test_pyagrum_reads_the_file_and_its_copy_comes_back(tmp_path, written, saved):
    (tmp_path / f"ours.{written}").write_bytes(write_network(odd_nodes(), name="c-1", kind=written))
    gum.saveBN(gum.loadBN(str(tmp_path / f"ours.{written}")), str(tmp_path / f"theirs.{saved}"))
    assert_same_nodes(read_network((tmp_path / f"theirs.{saved}").read_bytes())[1], odd_nodes(), 1e-6)


@pytest.mark.parametrize("saved", ["xdsl", "bif"])
def test_a_network_made_in_pyagrum_means_what_it_did_there(tmp_path, saved):
    gum.initRandom(1)
    theirs = gum.fastBN("a{N|A|F|E}->c{E|F|A|N}<-b{F|E|N|A}")
    gum.saveBN(theirs, str(tmp_path / f"theirs.{saved}"))
    c = next(node for node in read_network((tmp_path / f"theirs.{saved}").read_bytes())[1] if node.id == "c")
    assert c.table[1] == pytest.approx(theirs.cpt("c")[dict(zip(c.parents, "EF", strict=True))], abs=1e-6)


@pytest.mark.parametrize("text", [XDSL, BIF, WHOLE_TABLE])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("latin-1", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_states_are_read_by_name(text, encoding, newline):
    _, (a, b) = read_network(text.replace("\n", newline).encode(encoding))
    assert a.table.tolist() == [[0.4, 0.3, 0.2, 0.1]]
    assert b.table.tolist() == [
        [0.7, 0.3, 0, 0],
        [0.2, 0.5, 0.2, 0.1],
        [0.1, 0.2, 0.4, 0.3],
        [0, 0.1, 0.2, 0.7],
    ]
    assert b.title == ("Égalité" if text is XDSL else None)


REFUSED = {
    "empty": ("", "no nodes"),
    "a sheet": ("id,title\na,b", "neither XDSL nor BIF"),
    "other xml": ("<html/>", "not XDSL"),
    "cut xml": (XDSL[:300], "not well-formed"),
    "entity": ('<!DOCTYPE smile [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><smile>&b;</smile>', "entities"),
    "outside reference": ('<!DOCTYPE smile SYSTEM "other.dtd"><smile/>', "document type"),
    "equation": (XDSL.replace("</nodes>", '<equation id="c"/></nodes>'), 'Node "c" is of the type'),
    "code": (XDSL.replace("0.1 0.2 0.3", "print(1) 0.2 0.3"), "among its probabilities"),
    "code in bif": (BIF.replace("table 0.1", "table print(1)"), "has the row"),
    "states": (XDSL.replace('"N"', '"State0"'), "Name them E, F, A and N"),
    "twice": (XDSL.replace('cpt id="b"', 'cpt id="a"'), "twice"),
    "unknown parent": (BIF.replace("| a", "| z"), 'parent "z"'),
    "many parents": (BIF.replace("| a", "| a" + ", a" * 40), "41 parents"),
    "repeated row": (BIF.replace("(N)", "(E)"), "one row of four numbers"),
    "default row": (BIF.replace("(N)", "default"), "has the row"),
    "no table": (BIF[: BIF.index("probability ( b")], "needs both"),
    "open comments": ("/* " * 200_000, "no nodes"),
    "open blocks": ("variable a {" * 200_000, "neither"),
    "open properties": ("{ property " * 200_000, "neither"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(case):
    text, cause = REFUSED[case]
    with pytest.raises(FormatError, match=cause):
        read_network(text.encode())
