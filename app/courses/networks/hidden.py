"""Turning a file's nodes back into items, which the hidden nodes of an exported course are not."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from app.courses.compiled import compile_course
from app.courses.schemas import ItemDocument
from app.errors import validated
from app.formats.networks import Node

if TYPE_CHECKING:
    from app.learner.model import StudentModel

# An item with more prerequisites than this would need a table of over 4,096 rows.
_MOST_FOLDED = 6
# Editors save as few as six digits.
_UNEDITED = 1e-4
_ATTEMPTS = 3


class _Tree(NamedTuple):
    """An item, then the hidden nodes that lead to it; and the items that those combine."""

    nodes: list[Node]
    leaves: list[str]

    @property
    def is_foldable(self) -> bool:
        return max(len(self.nodes), len(self.leaves)) <= _MOST_FOLDED


def items_of(nodes: Sequence[Node]) -> list[ItemDocument]:
    """Items whose network has the file's marginals, whatever the evidence.

    Hidden nodes are summed into their item's table. If that table would be too large, or the course is
    too wide to be exact, an item whose tables are the derived ones goes back to having none, which gives
    the very same network. Hidden nodes that neither way can remove become items.
    """
    items = [_item(node) for node in nodes]
    # Two nodes with one id are for the course's own check to name.
    trees = list(_trees(nodes)) if len({node.id for node in nodes}) == len(nodes) else []
    if not trees:
        return items
    derived = [tree for tree in trees if not tree.is_foldable]
    if not compile_course(_without_hidden(items, trees, derived), {}).exact:
        derived = trees
    # A derived table depends on the tables before it, so one edit can rule out others in turn.
    for _ in range(_ATTEMPTS):
        result = _without_hidden(items, trees, derived)
        model = compile_course(result, {})
        index = {name: place for place, name in enumerate(model.node_names)}
        unedited = [tree for tree in derived if all(_is_in(model, index, node) for node in tree.nodes)]
        if len(unedited) == len(derived):
            return result
        derived = unedited
    return _without_hidden(items, trees, [])


def _trees(nodes: Sequence[Node]) -> Iterator[_Tree]:
    children = Counter(parent for node in nodes for parent in node.parents)
    hidden = {node.id: node for node in nodes if node.hidden and children[node.id] == 1}
    for node in nodes:
        if node.id not in hidden and any(parent in hidden for parent in node.parents):
            tree = [node]
            for member in tree:
                tree.extend(hidden[parent] for parent in member.parents if parent in hidden)
            leaves = (parent for member in tree for parent in member.parents if parent not in hidden)
            yield _Tree(tree, list(dict.fromkeys(leaves)))


def _without_hidden(
    items: Sequence[ItemDocument], trees: Sequence[_Tree], derived: Collection[_Tree]
) -> list[ItemDocument]:
    result = {item.id: item for item in items}
    tableless = {tree.nodes[0].id for tree in derived}
    for tree in trees:
        top, *hidden = tree.nodes
        if top.id in tableless:
            result[top.id] = _item(top._replace(parents=tuple(tree.leaves), table=np.empty(0)))
        elif tree.is_foldable:
            result[top.id] = _item(_folded(tree))
        else:
            continue
        for node in hidden:
            del result[node.id]
    return list(result.values())


def _item(node: Node) -> ItemDocument:
    fields = {"title": node.title, "prerequisites": list(node.parents), "table": node.table.tolist()}
    return validated(ItemDocument, {"id": node.id} | {key: value for key, value in fields.items() if value})


def _is_in(model: "StudentModel", index: dict[str, int], node: Node) -> bool:
    """Whether the model has this node, with these parents and this table."""
    if node.id not in index:
        return False
    network, place = model.network.network, index[node.id]
    parents = [model.node_names[parent] for parent in network.parents[place]]
    if sorted(parents) != sorted(node.parents):
        return False
    axes = [*map(parents.index, node.parents), len(parents)]
    table = network.tables[place].reshape([4] * len(axes)).transpose(axes).reshape(-1, 4)
    return np.allclose(table, node.table, rtol=0, atol=_UNEDITED)


def _folded(tree: _Tree) -> Node:
    """The item, with the leaves as its parents."""
    names = dict.fromkeys([*tree.leaves, *(node.id for node in tree.nodes)])
    axis = {name: place for place, name in enumerate(names)}
    operands: list[Any] = []
    for node in tree.nodes:
        axes = [axis[name] for name in (*node.parents, node.id)]
        operands += [node.table.reshape([4] * len(axes)), axes]
    operands.append(list(range(len(tree.leaves) + 1)))
    table = np.einsum(*operands, optimize=True)
    return tree.nodes[0]._replace(parents=tuple(tree.leaves), table=table.reshape(-1, 4))
