"""A teacher's sheet of items and prerequisites, and its special case, the edge list."""

import re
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
from app.formats.sheets.cells import is_email
from app.formats.sheets.grid import find_column, header_key
from app.formats.sheets.headings import columns_meaning
from app.formats.sheets.own_sheets import unescaped, write_sheet
from app.formats.sheets.sheet import TAB, Sheet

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
_OTHER_SHEETS = ("student", "email", "first name", "last name", "number", "role", "question")
_OF_A_CLASS = (
    "class",
    "form",
    "gender",
    "sex",
    "dob",
    "date of birth",
    "username",
    "student name",
    "full name",
)
_PERSON = re.compile(r"[^\W\d_][^\W\d_A-Z'’]*(['’]?[A-Z][^\W\d_]+)?")

TEMPLATE = (
    OutlineItem("compare-fractions", "Compare fractions", (), "Fractions"),
    OutlineItem("common-denominator", "Find a common denominator", (), "Fractions"),
    OutlineItem("add-fractions", "Add fractions", ("compare-fractions", "common-denominator"), "Fractions"),
    OutlineItem("decimals", "Write fractions as decimals", ("compare-fractions",), "Decimals"),
)


@dataclass(frozen=True)
class _Row:
    number: int
    item: OutlineItem
    prerequisite_cells: tuple[str, ...]


def read_course_sheet(sheet: Sheet, listed: list[_Row]) -> Outline:
    """`listed` are the rows of a second sheet, which gives an edge list its titles and its lone items."""
    rows = read_rows(sheet)
    items = _distinct_items([*listed, *rows])
    is_edge_list = _is_edge_list(sheet, rows, items)
    if is_edge_list:
        spellings = set(map(loosely, items))
        for name in (unescaped(cell) for row in rows for cell in row.prerequisite_cells):
            if not means_nothing(name) and loosely(name) not in spellings:
                spellings.add(loosely(name))
                items[name] = OutlineItem(name)
    check_item_count(len(items))

    if sheet.having("prerequisite"):
        names = ItemNames((item.id, item.title) for item in items.values())
        needs: dict[str, dict[str, None]] = {item: {} for item in items}
        for row in (*listed, *rows):
            for cell in row.prerequisite_cells:
                needs[row.item.id].update(dict.fromkeys(names.in_cell(cell, row=row.number)))
        items = {key: replace(item, prerequisites=tuple(needs[key])) for key, item in items.items()}
    notes = () if sheet.having("prerequisite") else ("The sheet has no `prerequisites` column.",)
    return Outline("edge-list" if is_edge_list else "course-sheet", tuple(items.values()), notes=notes)


def write_course_sheet(items: Iterable[OutlineItem]) -> bytes:
    rows = ((item.id, item.title, "; ".join(item.prerequisites or ()), item.chapter) for item in items)
    return write_sheet(("item", "title", "prerequisites", "chapter"), rows)


def is_header(row: list[str]) -> bool:
    names = (*_IDS, *_NAMES, *_TITLES)
    return (
        bool(_edge_ends(row))
        or find_column([cell for cell in row if not cell.endswith(":")], *names) is not None
    )


def _edge_ends(header: list[str]) -> tuple[int, int] | None:
    pairs = ((find_column(header, before), find_column(header, after)) for before, after in _EDGE_ENDS)
    return next(
        ((before, after) for before, after in pairs if before is not None and after is not None), None
    )


def _propose(sheet: Sheet) -> int:
    """Gives the column of items."""
    header = sheet.header

    def headed(*names: str) -> list[int]:
        return [at for name in names if (at := find_column(header, name)) is not None]

    if ends := _edge_ends(header):
        sheet.propose(ends[0], "prerequisite")
    item = sheet.propose_one(ends[1:] if ends else headed(*_IDS, *_NAMES, *_TITLES), "item")
    for at, key in enumerate(map(header_key, header)):
        if key.startswith(_PREREQUISITES) and not sheet.columns[at].given and at != item:
            # "Prerequisite for" and "Required by" point the other way.
            if key.endswith(("for", "of", "by")):
                raise FormatError(
                    f"The column {quoted(header[at])} lists what comes after each item. List what comes "
                    "before it instead, in a column named `prerequisites`."
                )
            sheet.propose(at, "prerequisite")
    if not ends:
        sheet.propose_one(headed(*_TITLES, *_NAMES, "description"), "title")
        sheet.propose_one(headed(*_CHAPTERS) + [len(header) - 1] * (header[-1] == TAB), "chapter")
    if not sheet.having("prerequisite") and (item is None or not sheet.columns[item].given):
        _check_for_people(sheet, item)
    if item is None:
        raise FormatError(
            "No header row was found. A course sheet needs a column named `item`, and may have `title`, "
            "`prerequisites` and `chapter`."
        )
    return item


def _check_for_people(sheet: Sheet, item: int | None) -> None:
    header = sheet.header
    addresses = (at for at in range(len(header)) if any(map(is_email, sheet.sample(at))))
    is_topical = find_column(header, *_NAMES, *_IDS[2:]) is not None
    of_a_class = None if is_topical else find_column(header, *_OF_A_CLASS)
    for at in (*columns_meaning(header, *_OTHER_SHEETS), of_a_class, *addresses):
        if at is not None:
            raise FormatError(
                f"The column {quoted(header[at])} marks this as a roster, a question map or results, "
                "not a list of a course's items."
            )
    if item is not None and not is_topical and (at := find_column(header, "name")) is not None:
        names = [cell.replace(",", " ").replace("-", " ").split() for cell in sheet.sample(at)]
        personal = sum(
            len(name) <= 4 and all(w[0].isupper() and _PERSON.fullmatch(w) for w in name) for name in names
        )
        if names and personal >= 0.7 * len(names):
            sheet.doubt(
                item,
                "item",
                "The names could be people's. If this is a class list, add it as a roster instead.",
            )


def read_rows(sheet: Sheet) -> list[_Row]:
    item = _propose(sheet)
    sheet.settle()
    return list(_rows(sheet, item))


def _rows(sheet: Sheet, item_column: int) -> Iterator[_Row]:
    heading, needs, described = (
        "",
        sheet.having("prerequisite"),
        (sheet.first("title"), sheet.first("chapter")),
    )
    spellings: dict[str, str] = {}
    end = len(sheet.header) - (sheet.header[-1] == TAB)
    last_named = max(at for at in range(end) if sheet.header[at] or sheet.columns[at].given)
    for number, row in sheet.rows:
        title, chapter = (None if at is None else unescaped(row[at]) for at in described)
        cells = [row[at] for at in needs]
        if spilled := [cell for cell in row[last_named + 1 : end] if cell]:
            # A list typed with bare commas runs on into columns that have no name.
            if last_named not in needs:
                raise FormatError(
                    f"Row {number} has more cells than the header, from {quoted(spilled[0])} on. Put quotes "
                    "around a cell that holds a comma."
                )
            cells += spilled
        item = " ".join(unescaped(row[item_column]).splitlines()) or title
        if item:
            if chapter is not None:
                chapter = spellings.setdefault(loosely(chapter or heading), chapter or heading)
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


def _is_edge_list(sheet: Sheet, rows: list[_Row], items: dict[str, OutlineItem]) -> bool:
    """In an edge list a first item has no row of its own; in a sheet, such a name is a typing error."""
    if len(sheet.having("prerequisite")) != 1 or sheet.having("title", "chapter"):
        return False
    cells = [cell for row in rows for cell in row.prerequisite_cells if not means_nothing(cell)]
    comes_first = sheet.having("prerequisite") < sheet.having("item")
    for cell in (cell for cell in cells if cell not in items):
        known = [part.strip() in items for part in cell.split(",")]
        # An edge has one prerequisite, so a cell that lists several marks a sheet.
        if ";" in cell or all(known) or (any(known) and not comes_first):
            return False
    return comes_first or len(cells) == len(rows)
