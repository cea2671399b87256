import numpy as np
import pytest

from app.courses.compiled import compile_course
from app.courses.networks.hidden import items_of
from app.courses.schemas import ItemDocument
from app.formats.networks import Node
from tests.data import curriculum
from tests.inference.networks import random_likelihoods


def fan(prerequisites):
    basics = [f"basic-{number}" for number in range(prerequisites)]
    return {basic: [] for basic in basics} | {"top": basics}


def exported(course):
    model = compile_course(
        [ItemDocument(id=item, prerequisites=before) for item, before in course.items()], {}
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
    model, nodes = exported(fan(prerequisites))
    imported = compile_course(items_of(nodes), {})
    assert imported.items == model.items
    np.testing.assert_allclose(marginals(imported, model.items), marginals(model, model.items), atol=1e-6)


def test_an_edit_that_no_table_can_hold_is_kept_by_making_items():
    _, nodes = exported(fan(12))
    nodes[-1] = nodes[-1]._replace(table=nodes[-1].table[::-1])
    items = {item.id: item for item in items_of(nodes)}
    assert {name: item.table for name, item in items.items()} == {
        node.id: node.table.tolist() for node in nodes
    }


def test_a_wide_course_comes_back_with_the_same_approximation():
    model, nodes = exported(curriculum("common-core-k5"))
    imported = compile_course(items_of(nodes), {})
    assert (imported.exact, imported.node_names) == (False, model.node_names)
    likelihoods = random_likelihoods(np.random.default_rng(0), len(model.node_names))
    np.testing.assert_allclose(
        imported.network.marginals(likelihoods), model.network.marginals(likelihoods), rtol=0, atol=1e-5
    )
