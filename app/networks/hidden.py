"""Turning a file's nodes back into items, which the hidden nodes of an exported course are not."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from app.courses.content import compile_course
from app.courses.schemas import ItemDocument
from app.formats.networks import Node

# An item with more prerequisites than this would need a table of over 4,096 rows.
_MOST_FOLDED = 6
# Editors save as few as six digits.
_UNEDITED = 1e-4


def items_of(nodes: Sequence[Node]) -> list[ItemDocument]:
    """Items whose network has the file's marginals, whatever the evidence.

    Hidden nodes are summed into their item's table. If that would be too large, and their tables are
    those that the service derives, the item goes back to having none. Failing both, they become items.
    """
    children = Counter(parent for node in nodes for parent in node.parents)
    hidden = {node.id: node for node in nodes if node.hidden and children[node.id] == 1}
    items = {node.id: _item(node) for node in nodes}
    if len(items) < len(nodes):
        return [_item(node) for node in nodes]  # Checking the course names the id that two nodes share.
    wide: dict[str, list[Node]] = {}
    derived = dict(items)
    for node in nodes:
        if node.id in hidden or not any(parent in hidden for parent in node.parents):
            continue
        tree = [node]
        for member in tree:
            tree.extend(hidden[parent] for parent in member.parents if parent in hidden)
        leaves = list(dict.fromkeys(p for member in tree for p in member.parents if p not in hidden))
        foldable = len(leaves) <= _MOST_FOLDED and len(tree) <= _MOST_FOLDED
        if foldable:
            items[node.id] = derived[node.id] = _item(_folded(tree, leaves))
        else:
            wide[node.id] = tree
            derived[node.id] = items[node.id].model_copy(update={"prerequisites": leaves, "table": None})
        for member in tree[1:]:
            del derived[member.id]
            if foldable:
                del items[member.id]
    if wide:
        model = compile_course(derived.values(), {})
        network, names = model.network.network, model.node_names
        own = {
            name: (tuple(names[parent] for parent in parents), table)
            for name, parents, table in zip(names, network.parents, network.tables, strict=True)
        }
        for item, tree in wide.items():
            if all(_is_unedited(member, own) for member in tree):
                items[item] = derived[item]
                for member in tree[1:]:
                    del items[member.id]
    return list(items.values())


def _item(node: Node) -> ItemDocument:
    fields = {"title": node.title, "prerequisites": list(node.parents), "table": node.table.tolist()}
    return ItemDocument.model_validate(
        {"id": node.id} | {key: value for key, value in fields.items() if value}
    )


def _is_unedited(node: Node, own: dict[str, tuple[tuple[str, ...], np.ndarray]]) -> bool:
    if node.id not in own or sorted(node.parents) != sorted(own[node.id][0]):
        return False
    parents, table = own[node.id]
    axes = [*map(parents.index, node.parents), len(parents)]
    return np.allclose(
        table.reshape([4] * len(axes)).transpose(axes).reshape(-1, 4), node.table, 0, _UNEDITED
    )


def _folded(tree: Sequence[Node], leaves: Sequence[str]) -> Node:
    """The top of the tree, with the leaves as its parents."""
    axis = {name: place for place, name in enumerate(dict.fromkeys([*leaves, *(node.id for node in tree)]))}
    operands: list[object] = []
    for node in tree:
        axes = [axis[name] for name in (*node.parents, node.id)]
        operands += [node.table.reshape([4] * len(axes)), axes]
    table = np.einsum(*operands, list(range(len(axis)))[: len(leaves) + 1], optimize=True)  # type: ignore[call-overload]
    return tree[0]._replace(parents=tuple(leaves), table=table.reshape(-1, 4))
