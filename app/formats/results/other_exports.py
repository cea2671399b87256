"""Exports that are easily taken by mistake, each with the one to take instead."""

import re

from app.formats.sheets.grid import header_key

_GRADEBOOK_COLUMN = re.compile(r".+\((real|percentage|letter)\)", re.IGNORECASE)
_FORMS_TOTAL = re.compile(r"[\d.,]{1,20} / \d+")
_CANVAS = "In the quiz, open Quiz Statistics (in New Quizzes, Reports) and download Student Analysis."
_FORMS = "In the form itself, open Responses, then the menu with three dots, then Download responses (.csv)."


def advice(header: list[str], below: list[list[str]]) -> str | None:
    keys = [header_key(title) for title in header]
    has = set(keys).issuperset
    if has({"student", "id", "section"}) and (has({"sisloginid"}) or has({"currentscore"})):
        return f"This is Canvas's gradebook, which has only totals. {_CANVAS}"
    if has({"questionid", "questiontitle", "answeredstudentcount"}):
        return f"This is Canvas's Item Analysis, which has no marks for each student. {_CANVAS}"
    if has({"lastdownloadedfromthiscourse"}) or any(
        _GRADEBOOK_COLUMN.fullmatch(title) and ":" in title for title in header
    ):
        return (
            "This is Moodle's gradebook, which has only totals. In the quiz, open Results > Grades and "
            "download that table."
        )
    if has({"anonstudentid", "outcome"}):
        return "This is DataShop's transaction export. Under Export, choose By Student-Step instead."
    if keys[0] == "timestamp" and not has({"question"}) and not has({"item"}):
        totals = [column for column, key in enumerate(keys[:4]) if key in ("score", "totalscore")]
        if any(_FORMS_TOTAL.fullmatch(row[column]) for column in totals for row in below):
            return f"This is a Google Forms spreadsheet, which has only each student's total. {_FORMS}"
    return None
