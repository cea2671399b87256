"""Competency frameworks: Moodle's, Canvas outcomes and CASE packages.

Each is a tree of what contains what, which says nothing of what must be learned first. So leaves
become items and their containers become chapters. Only CASE's `precedes` gives prerequisites.
"""

from dataclasses import dataclass
from typing import Any

from app.formats.courses.outline import Outline, OutlineItem, check_item_count
from app.formats.errors import FormatError, quoted
from app.formats.sheets.grid import Grid, data_rows, find_column, find_header, header_key, parse_number

_MOODLE_LABELS = ("Parent ID number", "ID number", "Short name", "Is framework")
# Moodle's own importer goes by position, as the labels are translated and have changed between versions.
_MOODLE_POSITIONS = (0, 1, 2, 12)


@dataclass(frozen=True)
class Node:
    id: str
    title: str
    parents: tuple[str, ...] = ()
    is_group: bool = False


@dataclass(frozen=True)
class Framework:
    format: str
    nodes: tuple[Node, ...]
    title: str | None = None
    precedes: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()


def read_moodle_competencies(grid: Grid) -> Framework | None:
    """None if the grid is something else."""
    header = find_header(grid, lambda row: len(row) - row.count("") > _MOODLE_POSITIONS[-1])
    if header is None:
        return None
    columns = [column for label in _MOODLE_LABELS if (column := find_column(grid[header], label)) is not None]
    if len(columns) < len(_MOODLE_LABELS):
        if not any('"scaleid"' in cell for row in grid for cell in row):
            return None
        columns = list(_MOODLE_POSITIONS)
    rows = [
        (number, [row[c] for c in columns]) for number, row in data_rows(grid, header) if row != grid[header]
    ]
    known = {competency for _, (_, competency, _, _) in rows}
    nodes, title = [], None
    for number, (parent, competency, name, is_framework) in rows:
        if parse_number(is_framework) == 1:
            title = name
        elif not competency:
            raise FormatError(f"Row {number} has no ID number. Give the competency one in Moodle.")
        elif parent and parent not in known:
            raise FormatError(f"Row {number} has the parent {quoted(parent)}, which is no row's ID number.")
        else:
            nodes.append(Node(competency, name, (parent,) if parent else ()))
    return Framework("moodle-competencies", tuple(nodes), title)


def read_canvas_outcomes(grid: Grid) -> Framework | None:
    """None if the grid is something else."""
    header = find_header(grid, lambda row: find_column(row, "vendor_guid") is not None)
    if header is None:
        return None
    names = ("vendor_guid", "object_type", "title", "parent_guids", "workflow_state")
    columns = [find_column(grid[header], name) for name in names]
    if None in columns[:3]:
        raise FormatError("Canvas outcomes need the columns vendor_guid, object_type and title.")
    nodes, deleted = [], 0
    for number, row in data_rows(grid, header):
        guid, kind, title, parents, state = ("" if column is None else row[column] for column in columns)
        if header_key(state) == "deleted":
            deleted += 1
        elif guid and header_key(kind) in ("outcome", "group"):
            nodes.append(Node(guid, title, tuple(parents.split()), header_key(kind) == "group"))
        elif row != grid[header]:
            raise FormatError(f"Row {number} needs a vendor_guid, and an object_type of outcome or group.")
    notes = (f"Left out as deleted in Canvas: {deleted}.",) if deleted else ()
    return Framework("canvas-outcomes", tuple(nodes), notes=notes)


def read_case(package: dict[str, Any]) -> Framework:
    titles = {}
    for index, item in enumerate(_objects(package, "CFItems")):
        identifier = _text(item, "identifier")
        if not identifier or identifier in titles:
            raise FormatError(f"CFItems[{index}] needs an identifier of its own.")
        titles[identifier] = _text(item, "fullStatement") or _text(item, "humanCodingScheme")
    parents: dict[str, list[str]] = {identifier: [] for identifier in titles}
    precedes, outside = [], 0
    for association in _objects(package, "CFAssociations"):
        kind = header_key(_text(association, "associationType"))
        ends = (association.get("originNodeURI"), association.get("destinationNodeURI"))
        origin, destination = (_text(end, "identifier") for end in ends)
        if origin not in titles or destination not in titles:
            outside += kind == "precedes"
        elif kind == "ischildof":
            parents[origin].append(destination)
        elif kind == "precedes":
            precedes.append((origin, destination))
    nodes = tuple(Node(identifier, title, tuple(parents[identifier])) for identifier, title in titles.items())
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


def framework_outline(framework: Framework) -> Outline:
    check_item_count(len(framework.nodes))
    nodes: dict[str, Node] = {}
    for node in framework.nodes:
        if nodes.setdefault(node.id, node) != node:
            raise FormatError(f"The framework uses the id {quoted(node.id)} twice.")
    needs: dict[str, dict[str, None]] = {}
    for before, after in framework.precedes:
        needs.setdefault(after, {})[before] = None
    containers = {parent for node in nodes.values() for parent in node.parents}
    # A container that takes part in an order stays an item, or the order would be lost.
    containers.difference_update(*framework.precedes)
    items = tuple(
        OutlineItem(
            node.id,
            node.title,
            tuple(needs.get(node.id, ())) if needs else None,
            next((nodes[parent].title or parent for parent in node.parents if parent in nodes), ""),
        )
        for node in nodes.values()
        if not node.is_group and node.id not in containers
    )
    notes = list(framework.notes)
    if len(items) < len(nodes):
        notes.append(f"Groups that became chapters, not items: {len(nodes) - len(items)}.")
    if not needs:
        notes.append("The framework states no prerequisites. Add them in the course's sheet.")
    return Outline(framework.format, items, framework.title, tuple(notes))
