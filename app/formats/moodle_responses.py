"""Question wording from Moodle's Responses report, which has no marks. Answers are never read."""

import re

from app.formats.errors import FormatError
from app.formats.grid import Grid, data_rows, find_header, header_key
from app.formats.xapi import MAX_TEXT

_QUESTION = re.compile(r"(?:question|frage|pregunta|questao|pergunta|domanda|vraag|pytanie|вопрос)(\d{1,4})")
_TOTAL = re.compile(r"\S/\d+([.,]\d+)?$")


def read_wording(grid: Grid) -> dict[str, str | None] | None:
    """The text of Q1, Q2 and so on, or None for a position whose text differs between students.

    None if the grid is something else.
    """
    start = find_header(grid, lambda row: len(row) > 6 and any(_TOTAL.search(cell) for cell in row))
    if start is None:
        return None
    positions = {
        column: f"Q{int(match[1])}"
        for column, cell in enumerate(grid[start])
        if (match := _QUESTION.fullmatch(header_key(cell)))
    }
    if not positions:
        raise FormatError(
            "This Moodle report has no question text. Take the quiz's Responses report, and under "
            '"Show the" tick "question text" before you download it.'
        )
    texts: dict[str, set[str]] = {question: set() for question in positions.values()}
    for _, row in data_rows(grid, start):
        for column, question in positions.items():
            if row[column] not in ("", "-", "'-", grid[start][column]):
                texts[question].add(_stem(row[column]))
    return {question: found.pop() if len(found) == 1 else None for question, found in texts.items() if found}


def _stem(summary: str) -> str:
    """Moodle appends the choices after a colon or in braces, shuffled anew for each student."""
    stem = re.split(r"\n ?: |\s\{", summary, maxsplit=1)[0]
    if stem == summary and "; " in summary.rpartition(": ")[2]:
        stem = summary.rpartition(": ")[0] or summary
    return " ".join(stem.split())[:MAX_TEXT]
