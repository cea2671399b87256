"""Exports that are easily taken by mistake, each with the one to take instead."""

import re

from app.formats.errors import FormatError
from app.formats.results.reading import matching
from app.formats.sheets.sheet import Sheet

_CANVAS = "In the quiz, open Quiz Statistics (in New Quizzes, Reports) and download Student Analysis."
_MOODLE = (
    "This is Moodle's gradebook, which has only totals. In the quiz, open Results > Grades and download "
    "that table."
)
# The patterns of their headings. One after "=" is for the cells below the heading before it.
_ADVICE = {
    (
        "student",
        "id",
        "section",
        "sis login id|current score",
    ): f"This is Canvas's gradebook, which has only totals. {_CANVAS}",
    (
        "question id",
        "question title",
        "answered student count",
    ): f"This is Canvas's Item Analysis, which has no marks for each student. {_CANVAS}",
    (r"last downloaded from this course|.+:.+\((real|percentage|letter)\)",): _MOODLE,
    # In any language, its columns name the activity and the way it is shown, and the last is a Unix time.
    (r"[^:]+:.+\(\D+\)", r"\D{12,60}=1\d{9}"): _MOODLE,
    (
        "anon student id",
        "outcome",
    ): "This is DataShop's transaction export. Under Export, choose By Student-Step instead.",
    (
        "timestamp",
        r"(total )?score=[\d.,]+ / \d+",
    ): "This is a Google Forms spreadsheet, which has only each student's total. "
    "In the form itself, open Responses, then the menu with three dots, then Download responses (.csv).",
}


def refuse(sheet: Sheet) -> None:
    """Unless the sender has said where the marks are, or the sheet has a row for each answer."""

    def has(sign: str) -> bool:
        heading, _, cells = sign.partition("=")
        found = matching(heading, sheet.header)
        return any(not cells or any(re.fullmatch(cells, cell) for cell in sheet.sample(at)) for at in found)

    if not sheet.having("mark") and not has("question|item"):
        for signs, advice in _ADVICE.items():
            if all(map(has, signs)):
                raise FormatError(advice)
