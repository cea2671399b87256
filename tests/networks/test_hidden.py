import numpy as np
import pytest

from app.courses.content import compile_course
from app.courses.schemas import ItemDocument
from app.formats.networks import Node
from app.networks.hidden import items_of


def exported(prerequisites):
    basics = [f"basic-{number}" for number in range(prerequisites)]
    model = compile_course(
        [*(ItemDocument(id=item) for item in basics), ItemDocument(id="top", prerequisites=basics)], {}
    )
    network, names = model.network.network, model.node_names
    nodes = [
        Node(name, tuple(names[parent] for parent in parents), table, hidden=name not in model.items)
        for name, parents, table in zip(names, network.parents, network.tables, strict=True)
    ]
    return model, nodes


def marginals(model, items):
    likelihoods = np.ones((len(model.node_names), 4))
    likelihoods[model.item_index["top"]] = [0.9, 0.5, 0.2, 0.1]
    likelihoods[model.item_index["basic-1"]] = [0.1, 0.5, 0.2, 0.7]
    return model.network.marginals(likelihoods)[[model.item_index[item] for item in items]]


@pytest.mark.parametrize("prerequisites", [3, 4, 6, 7, 40])
def test_hidden_nodes_do_not_become_items(prerequisites):
    model, nodes = exported(prerequisites)
    imported = compile_course(items_of(nodes), {})
    assert imported.items == model.items
    np.testing.assert_allclose(marginals(imported, model.items), marginals(model, model.items), atol=1e-6)


def test_an_edit_that_no_table_can_hold_is_kept_by_making_items():
    _, nodes = exported(12)
    nodes[-1] = nodes[-1]._replace(table=nodes[-1].table[::-1])
    items = {item.id: item for item in items_of(nodes)}
    assert {name: item.table for name, item in items.items()} == {
        node.id: node.table.tolist() for node in nodes
    }
