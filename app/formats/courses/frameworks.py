"""Competency frameworks: Moodle's, Canvas outcomes and CASE packages.

Each is a tree of what contains what, which says nothing of what must be learned first. So leaves
become items and their containers become chapters. Only CASE's `precedes` gives prerequisites.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from app.formats.courses.outline import Outline, OutlineItem, check_item_count
from app.formats.errors import FormatError, quoted
from app.formats.sheets.cells import numbered
from app.formats.sheets.grid import find_column, header_key, parse_number
from app.formats.sheets.sheet import Sheet

_MOODLE_LABELS = ("Parent ID number", "ID number", "Short name", "Is framework", "Exported ID (optional)")
# Moodle's own importer goes by position, as the labels are translated and have changed between versions.
_MOODLE_POSITIONS = (0, 1, 2, 12, 11)


@dataclass(frozen=True)
class Node:
    id: str
    title: str
    parents: tuple[str, ...] = ()
    is_group: bool = False
    code: str = ""  # what people call it, where its id is a UUID
    place: float = 0  # among the children of its parent
    is_retired: bool = False


@dataclass(frozen=True)
class Framework:
    format: str
    nodes: tuple[Node, ...]
    title: str | None = None
    precedes: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()


def is_moodle_competencies(header: list[str], below: list[list[str]]) -> bool:
    is_wide = len(header) - header.count("") > max(_MOODLE_POSITIONS)
    is_labelled = find_column(header, _MOODLE_LABELS[0], _MOODLE_LABELS[3]) is not None
    return is_labelled or (is_wide and any('"scaleid"' in cell for row in below for cell in row))


def read_moodle_competencies(sheet: Sheet) -> Framework:
    found = [find_column(sheet.header, label) for label in _MOODLE_LABELS]
    if None in found[:4] and len(sheet.header) < 14:
        raise FormatError("Moodle's competency file has 14 columns, and this has fewer. Export it again.")
    columns = _with_roles(
        sheet, list(_MOODLE_POSITIONS) if None in found[:4] else found, "parent", "item", "title"
    )
    rows = [(number, ["" if at is None else row[at] for at in columns]) for number, row in sheet.rows]
    known = {cells[1] for _, cells in rows}
    nodes, title = [], None
    for number, (parent, competency, name, is_framework, made) in rows:
        if parse_number(is_framework) == 1:
            title = name
        elif not competency:
            raise FormatError(f"Row {number} has no ID number. Give the competency one in Moodle.")
        elif parent and parent not in known:
            raise FormatError(f"Row {number} has the parent {quoted(parent)}, which is no row's ID number.")
        else:
            # The file has lost Moodle's order, and the order in which they were made comes nearest to it.
            nodes.append(Node(competency, name, (parent,) if parent else (), place=parse_number(made) or 0))
    return Framework("moodle-competencies", tuple(nodes), title)


def _with_roles(sheet: Sheet, columns: list[int | None], *roles: str) -> list[int | None]:
    """The same columns, but that the first of them have these roles, which the sender may have moved."""
    chosen = [
        sheet.propose_one([] if at is None else [at], role) for at, role in zip(columns, roles, strict=False)
    ]
    return chosen + columns[len(roles) :]


def is_canvas_outcomes(header: list[str], below: list[list[str]]) -> bool:
    return find_column(header, "vendor_guid") is not None


def read_canvas_outcomes(sheet: Sheet) -> Framework:
    names = ("vendor_guid", "title", "parent_guids", "object_type", "workflow_state")
    columns = _with_roles(
        sheet, [find_column(sheet.header, name) for name in names], "item", "title", "parent"
    )
    if None in (columns[0], columns[1], columns[3]):
        raise FormatError("Canvas outcomes need the columns vendor_guid, object_type and title.")
    nodes, deleted = [], 0
    for number, row in sheet.rows:
        guid, title, parents, kind, state = ("" if column is None else row[column] for column in columns)
        if header_key(state) in ("deleted", "archived", "retired"):
            deleted += 1
        elif guid and header_key(kind) in ("outcome", "group"):
            nodes.append(Node(guid, title, tuple(parents.split()), header_key(kind) == "group"))
        else:
            raise FormatError(f"Row {number} needs a vendor_guid, and an object_type of outcome or group.")
    notes = (f"Left out as deleted in Canvas: {deleted}.",) if deleted else ()
    return Framework("canvas-outcomes", tuple(nodes), notes=notes)


def read_case(package: dict[str, Any]) -> Framework:
    items: dict[str, Any] = {}
    for index, item in enumerate(_objects(package, "CFItems")):
        identifier = _text(item, "identifier")
        if not identifier or identifier in items:
            raise FormatError(f"CFItems[{index}] needs an identifier of its own.")
        items[identifier] = item
    parents: dict[str, list[str]] = {identifier: [] for identifier in items}
    places: dict[str, float] = {}
    precedes, outside = [], 0
    for association in _objects(package, "CFAssociations"):
        kind = header_key(_text(association, "associationType"))
        ends = (association.get("originNodeURI"), association.get("destinationNodeURI"))
        origin, destination = (_text(end, "identifier") for end in ends)
        if kind == "ischildof":
            places.setdefault(origin, parse_number(str(association.get("sequenceNumber"))) or 0)
        if origin not in items or destination not in items:
            outside += kind == "precedes"
        elif kind == "ischildof":
            parents[origin].append(destination)
        elif kind == "precedes":
            precedes.append((origin, destination))
    today = datetime.now(UTC).date().isoformat()
    nodes = tuple(
        Node(
            identifier,
            _text(item, "fullStatement") or _text(item, "humanCodingScheme"),
            tuple(parents[identifier]),
            code=_text(item, "humanCodingScheme"),
            place=places.get(identifier) or parse_number(_text(item, "listEnumeration")) or 0,
            is_retired="" < _text(item, "statusEndDate")[:10] <= today,
        )
        for identifier, item in items.items()
    )
    notes = (
        (f"`precedes` links left out because they lead outside the package: {outside}.",) if outside else ()
    )
    return Framework("case", nodes, _text(package["CFDocument"], "title") or None, tuple(precedes), notes)


def _objects(package: dict[str, Any], name: str) -> list[Any]:
    entries = package.get(name) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise FormatError(f"{name} must be a list of objects.")
    return entries


def _text(holder: object, name: str) -> str:
    value = holder.get(name) if isinstance(holder, dict) else None
    return " ".join(value.split()) if isinstance(value, str) else ""


def framework_outline(framework: Framework, stored_ids: Collection[str] = ()) -> Outline:
    """An item is named by its code, unless another has that code or the course has it under its own id."""
    check_item_count(len(framework.nodes))
    listed: dict[str, Node] = {}
    for node in framework.nodes:
        if listed.setdefault(node.id, node) != node:
            raise FormatError(f"The framework uses the id {quoted(node.id)} twice.")
    nodes = _in_order(listed)
    codes = Counter(node.code for node in nodes.values())
    ids = {
        key: key
        if key in stored_ids or not node.code or codes[node.code] > 1 or node.code in listed
        else node.code
        for key, node in nodes.items()
    }
    precedes = [pair for pair in framework.precedes if nodes.keys() >= set(pair)]
    needs = defaultdict(list)
    for before, after in dict.fromkeys(precedes):
        needs[after].append(ids[before])
    containers = {parent for node in listed.values() for parent in node.parents}
    # A container that takes part in an order stays an item, or the order would be lost.
    containers.difference_update(*precedes)
    leaves = {
        node: next((parent for parent in node.parents if parent in nodes), "")
        for node in nodes.values()
        if not node.is_group and node.id not in containers
    }
    chapters = _chapters([nodes[parent] for parent in dict.fromkeys(leaves.values()) if parent], nodes)
    items = tuple(
        OutlineItem(
            ids[node.id], node.title, tuple(needs[node.id]) if precedes else None, chapters.get(parent, "")
        )
        for node, parent in leaves.items()
    )
    notes = list(framework.notes)
    if len(nodes) < len(listed):
        notes.append(f"Left out as retired: {len(listed) - len(nodes)}.")
    if len(items) < len(nodes):
        notes.append(f"Groups that became chapters, not items: {len(nodes) - len(items)}.")
    if not precedes:
        notes.append("The framework states no prerequisites. Add them in the course's sheet.")
    return Outline(framework.format, items, framework.title, tuple(notes))


def _in_order(nodes: dict[str, Node]) -> dict[str, Node]:
    """As the framework's own tree lists them, without what is retired or lies only within that."""
    children = defaultdict(list)
    for node in sorted(nodes.values(), key=lambda node: node.place):
        for parent in [parent for parent in node.parents if parent in nodes] or [""]:
            children[parent].append(node)
    ordered, waiting = {}, children[""][::-1]
    while waiting:
        if (node := waiting.pop()).id not in ordered and not node.is_retired:
            ordered[node.id] = node
            waiting += children[node.id][::-1]
    if len(ordered) < len(nodes) and not any(node.is_retired for node in nodes.values()):
        raise FormatError(
            f"{quoted(next(key for key in nodes if key not in ordered))} is part of a group that is "
            "part of itself."
        )
    return ordered


def _chapters(groups: list[Node], nodes: dict[str, Node]) -> dict[str, str]:
    """Groups with one title are told apart by the group above, or else by their codes."""
    titles = Counter(group.title for group in groups)
    names = []
    for group in groups:
        above = next(
            (nodes[parent].title for parent in group.parents if parent in nodes), group.code or group.id
        )
        names.append(f"{above[:80]}: {group.title}" if titles[group.title] > 1 else group.title or group.id)
    return dict(zip((group.id for group in groups), numbered(names), strict=True))
