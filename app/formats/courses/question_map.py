"""The sheet that says which items each question tests."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.formats.courses.outline import ItemNames
from app.formats.errors import FormatError
from app.formats.sheets.grid import Grid, data_rows, find_column, find_header, header_key
from app.formats.sheets.own_sheets import unescaped, write_sheet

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


def read_question_map(grid: Grid, *, names: ItemNames) -> list[MapRow]:
    """One entry for each question. A question on several rows gets the items of them all."""
    start = find_header(grid, lambda row: find_column(row, *_QUESTIONS) is not None and _item_columns(row))
    if start is None or (question_column := find_column(grid[start], *_QUESTIONS)) is None:
        raise FormatError("No header row was found. A question map needs the columns `question` and `items`.")
    if len(grid) > MAX_ROWS:
        raise FormatError(f"A question map may have at most {MAX_ROWS:,} rows.")
    header = grid[start]
    columns = _item_columns(header)
    # A list typed with bare commas runs on into columns that have no name.
    if not any(header[columns[-1] + 1 :]):
        columns += range(columns[-1] + 1, len(header))
    text_column = find_column(
        ["" if i == question_column else cell for i, cell in enumerate(header)], *_TEXTS
    )

    found: dict[str, MapRow] = {}
    items: dict[str, dict[str, None]] = {}
    for number, row in data_rows(grid, start):
        question, cells = unescaped(row[question_column]), [row[column] for column in columns if row[column]]
        if row == header or not (question or cells):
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
