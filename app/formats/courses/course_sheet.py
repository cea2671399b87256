"""A teacher's sheet of items and prerequisites, and its special case, the edge list."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from app.formats.courses.outline import (
    ItemNames,
    Outline,
    OutlineItem,
    check_item_count,
    loosely,
    means_nothing,
)
from app.formats.errors import FormatError, quoted
from app.formats.sheets.grid import Grid, data_rows, find_column, find_header, header_key
from app.formats.sheets.own_sheets import unescaped, write_sheet

_IDS = ("item id", "id", "code", "item code", "skill id", "topic id", "identifier")
_NAMES = (
    *("item", "knowledge item", "topic", "skill", "concept", "competency", "objective", "learning objective"),
    *("outcome", "standard", "node", "lesson", "items", "topics", "skills", "concepts", "thema", "tema"),
)
_TITLES = ("title", "name", "item title", "item name", "topic name", "skill name", "label", "titel", "titre")
_CHAPTERS = ("chapter", "unit", "module", "strand", "domain", "section", "kapitel", "chapitre", "unidad")
_PREREQUISITES = (
    *("prereq", "require", "dependson", "dependenc", "needs", "buildson", "comesafter", "priorknowledge"),
    *("voraussetzung", "prerrequisito", "requisito"),
)
_EDGE_ENDS = (("from", "to"), ("source", "target"), ("before", "after"))
# Loading a class list or a question map as a course would remove all the course's items.
_OTHER_SHEETS = ("student", "student id", "email", "email address", "first name", "username", "question")
_MAX_EDGES = 200_000

TEMPLATE = (
    OutlineItem("compare-fractions", "Compare fractions", (), "Fractions"),
    OutlineItem("common-denominator", "Find a common denominator", (), "Fractions"),
    OutlineItem("add-fractions", "Add fractions", ("compare-fractions", "common-denominator"), "Fractions"),
    OutlineItem("decimals", "Write fractions as decimals", ("compare-fractions",), "Decimals"),
)


@dataclass(frozen=True)
class _Columns:
    item: int
    title: int | None = None
    chapter: int | None = None
    prerequisites: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Row:
    number: int
    item: OutlineItem
    prerequisite_cells: tuple[str, ...]


def read_course_sheet(grid: Grid, *, nodes: Grid | None = None) -> Outline:
    """`nodes` is a second sheet, which gives an edge list its titles and its lone items."""
    columns, rows = _read_rows(grid)
    listed = _read_rows(nodes)[1] if nodes else []
    items = _distinct_items([*listed, *rows])
    is_edge_list = _is_edge_list(columns, rows, items)
    if is_edge_list:
        spellings = set(map(loosely, items))
        for name in (unescaped(cell) for row in rows for cell in row.prerequisite_cells):
            if not means_nothing(name) and loosely(name) not in spellings:
                spellings.add(loosely(name))
                items[name] = OutlineItem(name)
    check_item_count(len(items))

    if columns.prerequisites:
        names = ItemNames((item.id, item.title) for item in items.values())
        needs: dict[str, dict[str, None]] = {item: {} for item in items}
        for row in (*listed, *rows):
            for cell in row.prerequisite_cells:
                needs[row.item.id].update(dict.fromkeys(names.in_cell(cell, row=row.number)))
        items = {key: replace(item, prerequisites=tuple(needs[key])) for key, item in items.items()}
    notes = () if columns.prerequisites else ("The sheet has no `prerequisites` column.",)
    return Outline("edge-list" if is_edge_list else "course-sheet", tuple(items.values()), notes=notes)


def write_course_sheet(items: Iterable[OutlineItem]) -> bytes:
    rows = ((item.id, item.title, "; ".join(item.prerequisites or ()), item.chapter) for item in items)
    return write_sheet(("item", "title", "prerequisites", "chapter"), rows)


def _columns(header: list[str]) -> _Columns | None:
    for ends in _EDGE_ENDS:
        before, after = (find_column(header, end) for end in ends)
        if before is not None and after is not None:
            return _Columns(after, prerequisites=(before,))
    item = find_column(header, *_IDS, *_NAMES, *_TITLES)
    if item is None:
        return None
    others = ["" if index == item else cell for index, cell in enumerate(header)]
    needs = [index for index, cell in enumerate(others) if header_key(cell).startswith(_PREREQUISITES)]
    for index in needs:
        # "Prerequisite for" and "Required by" point the other way.
        if header_key(header[index]).endswith(("for", "of", "by")):
            raise FormatError(
                f"The column {quoted(header[index])} lists what comes after each item. List what comes "
                "before it instead, in a column named `prerequisites`."
            )
    title = find_column(others, *_TITLES, *_NAMES, "description")
    return _Columns(item, title, find_column(others, *_CHAPTERS), tuple(needs))


def _read_rows(grid: Grid) -> tuple[_Columns, list[_Row]]:
    # A line above the header, such as "Title: Year 7", can pass for one; the real header has more to it.
    header = find_header(grid, lambda row: (found := _columns(row)) and found.prerequisites)
    if header is None:
        header = find_header(grid, _columns)
    if header is None or (columns := _columns(grid[header])) is None:
        raise FormatError(
            "No header row was found. A course sheet needs a column named `item`, and may have `title`, "
            "`prerequisites` and `chapter`."
        )
    if not columns.prerequisites and (other := find_column(grid[header], *_OTHER_SHEETS)) is not None:
        raise FormatError(
            f"The column {quoted(grid[header][other])} marks this as a roster, a question map or results, "
            "not a list of a course's items."
        )
    if len(grid) > _MAX_EDGES:
        raise FormatError(f"A course sheet may have at most {_MAX_EDGES:,} rows.")
    return columns, list(_rows(grid, header, columns))


def _rows(grid: Grid, header: int, columns: _Columns) -> Iterator[_Row]:
    heading = ""
    last_named = max(index for index, cell in enumerate(grid[header]) if cell)
    for number, row in data_rows(grid, header):
        if row == grid[header]:
            continue
        title, chapter = (
            None if column is None else unescaped(row[column]) for column in (columns.title, columns.chapter)
        )
        cells = [row[column] for column in columns.prerequisites]
        if spilled := [cell for cell in row[last_named + 1 :] if cell]:
            # A list typed with bare commas runs on into columns that have no name.
            if last_named not in columns.prerequisites:
                raise FormatError(
                    f"Row {number} has more cells than the header, from {quoted(spilled[0])} on. Put quotes "
                    "around a cell that holds a comma."
                )
            cells += spilled
        item = " ".join(unescaped(row[columns.item]).splitlines()) or title
        if item:
            chapter = None if chapter is None else chapter or heading
            yield _Row(number, OutlineItem(item, title, None, chapter), tuple(filter(None, cells)))
        elif any(cells):
            raise FormatError(f"Row {number} has prerequisites but no item.")
        elif chapter:
            heading = chapter


def _distinct_items(rows: list[_Row]) -> dict[str, OutlineItem]:
    """An item may take several rows, one for each prerequisite, as long as they agree on its title."""
    items: dict[str, OutlineItem] = {}
    for row in rows:
        first = items.setdefault(row.item.id, row.item)
        if first is row.item:
            continue
        if first.title and row.item.title and first.title != row.item.title:
            raise FormatError(
                f"Row {row.number} uses the id {quoted(first.id)} again, with another title. Give each "
                "item its own id."
            )
        items[first.id] = replace(
            first, title=first.title or row.item.title, chapter=first.chapter or row.item.chapter
        )
    return items


def _is_edge_list(columns: _Columns, rows: list[_Row], items: dict[str, OutlineItem]) -> bool:
    """In an edge list a first item has no row of its own; in a sheet, such a name is a typing error."""
    if len(columns.prerequisites) != 1 or columns.title is not None or columns.chapter is not None:
        return False
    cells = [cell for row in rows for cell in row.prerequisite_cells if not means_nothing(cell)]
    comes_first = columns.prerequisites[0] < columns.item
    for cell in (cell for cell in cells if cell not in items):
        known = [part.strip() in items for part in cell.split(",")]
        # An edge has one prerequisite, so a cell that lists several marks a sheet.
        if ";" in cell or all(known) or (any(known) and not comes_first):
            return False
    return comes_first or len(cells) == len(rows)
