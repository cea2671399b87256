"""The sheet that says which items each question tests."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.formats.courses.outline import ItemNames
from app.formats.errors import FormatError
from app.formats.sheets.choices import Choices
from app.formats.sheets.grid import find_column, header_key
from app.formats.sheets.own_sheets import unescaped, write_sheet
from app.formats.sheets.sheet import Kind, Layout, Sheet, read_sheet

MAX_ROWS = 100_000

_QUESTIONS = ("question id", "question", "questions", "id")
_TEXTS = ("text", "question text", "wording", "question")
_ITEMS = {"item", "itemid", "skill", "topic", "concept", "competency", "knowledgeitem", "outcome", "kc"}


class MapRow(NamedTuple):
    row: int
    question: str
    items: tuple[str, ...] | None
    """None where the cell is blank, which leaves the question as it is. Empty where it says "none"."""
    text: str | None


class SheetRow(NamedTuple):
    question: str
    text: str | None
    items: Sequence[str]
    suggested: Sequence[str] = ()
    held: int = 0
    part_of: str | None = None


def read_question_map(
    data: bytes, *, names: ItemNames, choices: Choices | None = None
) -> tuple[list[MapRow], Layout]:
    """One entry for each question. A question on several rows gets the items of them all."""
    roles = {"question": "Question", "item": "Items", "text": "Wording"}
    kind = Kind(roles, _is_header, of_people=False, max_rows=MAX_ROWS)
    with read_sheet(data, kind, choices) as sheet:
        return _read_rows(sheet, names), sheet.layout()


def _is_header(row: list[str]) -> bool:
    return find_column(row, *_QUESTIONS) is not None and bool(_item_columns(row))


def _read_rows(sheet: Sheet, names: ItemNames) -> list[MapRow]:
    header, listing = sheet.header, _item_columns(sheet.header)
    # A list typed with bare commas runs on into columns that have no name.
    if listing and not any(header[listing[-1] + 1 :]):
        listing += range(listing[-1] + 1, len(header))
    for column in listing:
        sheet.propose(column, "item")
    question_column, text_column = (
        sheet.propose_one([at for title in titles if (at := find_column(header, title)) is not None], role)
        for role, titles in (("question", _QUESTIONS), ("text", _TEXTS))
    )
    if question_column is None or not (columns := sheet.having("item")):
        raise FormatError("No header row was found. A question map needs the columns `question` and `items`.")

    found: dict[str, MapRow] = {}
    items: dict[str, dict[str, None]] = {}
    for number, row in sheet.rows:
        question, cells = unescaped(row[question_column]), [row[column] for column in columns if row[column]]
        if not (question or cells):
            continue
        if not question:
            raise FormatError(f"Row {number} has items but no question.")
        text = None if text_column is None else unescaped(row[text_column]) or None
        found.setdefault(question, MapRow(number, question, None, text))
        for cell in cells:
            items.setdefault(question, {}).update(dict.fromkeys(names.in_cell(cell, row=number)))
    if not found:
        raise FormatError("The question map lists no questions.")
    return [row._replace(items=tuple(items[key])) if key in items else row for key, row in found.items()]


def write_question_map(rows: Iterable[SheetRow]) -> bytes:
    cells = (
        (row.question, row.text, "; ".join(row.items), "; ".join(row.suggested), row.held or "", row.part_of)
        for row in rows
    )
    return write_sheet(("question", "text", "items", "suggested", "answers held", "part of"), cells)


def _item_columns(header: list[str]) -> list[int]:
    keys = (header_key(cell).rstrip("0123456789").removesuffix("s") for cell in header)
    return [index for index, key in enumerate(keys) if key in _ITEMS]
