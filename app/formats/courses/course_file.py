"""Any file that describes a course, recognised by its content."""

import json
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from app.formats.courses import course_sheet, frameworks
from app.formats.courses.outline import Outline
from app.formats.errors import FormatError
from app.formats.sheets.choices import Choices
from app.formats.sheets.own_sheets import check_size
from app.formats.sheets.sheet import Kind, read_sheet

# A byte order mark and the zero bytes of UTF-16 may stand before the brace.
_JSON_START = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*(\{|\[[\0\s]*[{\]])")
_ROLES = {
    "item": "Item",
    "title": "Title",
    "prerequisite": "Prerequisites",
    "chapter": "Chapter",
    "parent": "Part of",
}
_TESTS = {
    "canvas-outcomes": frameworks.is_canvas_outcomes,
    "moodle-competencies": frameworks.is_moodle_competencies,
}
COURSE = Kind(_ROLES, course_sheet.is_header, _TESTS, of_people=False, max_rows=200_000)


def read_course_file(
    data: bytes,
    *,
    nodes: bytes | None = None,
    choices: Choices | None = None,
    stored_ids: Collection[str] = (),
) -> Outline | dict[str, Any]:
    """An outline or, from our own JSON, the course document, which is still to be validated."""
    check_size(data)
    check_size(nodes or b"")
    if _JSON_START.match(data) and nodes is None:
        return _read_json(data, stored_ids)
    listed = []
    if nodes is not None:
        with read_sheet(nodes, COURSE) as sheet:
            listed = course_sheet.read_rows(sheet)
    with read_sheet(data, COURSE, choices) as sheet:
        if not sheet.format:
            outline = course_sheet.read_course_sheet(sheet, listed)
        elif nodes is None:
            read = (
                frameworks.read_canvas_outcomes
                if sheet.format == "canvas-outcomes"
                else frameworks.read_moodle_competencies
            )
            outline = frameworks.framework_outline(read(sheet))
        else:
            raise FormatError("A file of nodes goes only with an edge list.")
    return replace(outline, notes=(*sheet.notes, *outline.notes), layout=sheet.layout())


def _read_json(data: bytes, stored_ids: Collection[str]) -> Outline | dict[str, Any]:
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        raise FormatError(
            f"The JSON breaks at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except (ValueError, RecursionError):
        raise FormatError("The file cannot be read as JSON. Save it as UTF-8.") from None
    if isinstance(document, dict) and "CFDocument" in document:
        return frameworks.framework_outline(frameworks.read_case(document), stored_ids)
    if isinstance(document, dict) and "items" in document:
        return document
    raise FormatError("The JSON is neither a course, with `items`, nor a CASE package, with `CFDocument`.")
