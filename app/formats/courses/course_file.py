"""Any file that describes a course, recognised by its content."""

import json
import re
from typing import Any

from app.formats.courses.course_sheet import read_course_sheet
from app.formats.courses.frameworks import (
    framework_outline,
    read_canvas_outcomes,
    read_case,
    read_moodle_competencies,
)
from app.formats.courses.outline import Outline
from app.formats.errors import FormatError
from app.formats.sheets.grid import read_grid
from app.formats.sheets.own_sheets import check_size

# A byte order mark and the zero bytes of UTF-16 may stand before the brace.
_JSON_START = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*(\{|\[[\0\s]*[{\]])")


def read_course_file(data: bytes, *, nodes: bytes | None = None) -> Outline | dict[str, Any]:
    """An outline or, from our own JSON, the course document, which is still to be validated."""
    check_size(data)
    check_size(nodes or b"")
    if _JSON_START.match(data):
        content = _read_json(data)
    else:
        grid = read_grid(data)
        framework = read_canvas_outcomes(grid) or read_moodle_competencies(grid)
        if framework is None:
            return read_course_sheet(grid, nodes=None if nodes is None else read_grid(nodes))
        content = framework_outline(framework)
    if nodes is not None:
        raise FormatError("A file of nodes goes only with an edge list.")
    return content


def _read_json(data: bytes) -> Outline | dict[str, Any]:
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        raise FormatError(
            f"The JSON breaks at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except (ValueError, RecursionError):
        raise FormatError("The file cannot be read as JSON. Save it as UTF-8.") from None
    if isinstance(document, dict) and "CFDocument" in document:
        return framework_outline(read_case(document))
    if isinstance(document, dict) and "items" in document:
        return document
    raise FormatError("The JSON is neither a course, with `items`, nor a CASE package, with `CFDocument`.")
