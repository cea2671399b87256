"""Files of quiz results, from an LMS or a teacher's own hand, recognised by their content."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

from app.formats.errors import Choice, FormatError, Need, OptionsNeeded, quoted
from app.formats.results import canvas, datashop, google_forms, moodle, other_exports, own_sheet
from app.formats.results.model import Answer, CourseNames, Options, Results, Skip
from app.formats.results.moodle import QuestionTexts, read_question_texts
from app.formats.results.own_columns import read_mark
from app.formats.results.reading import Reading
from app.formats.sheets.grid import HEADER_SEARCH_ROWS, Grid, data_rows, first_full_row, read_sheets

__all__ = [
    "Answer",
    "CourseNames",
    "Options",
    "QuestionTexts",
    "Results",
    "Skip",
    "read_question_texts",
    "read_results",
]


class _Format(NamedTuple):
    name: str
    matches: Callable[[list[str], list[list[str]]], object]  # given a header and some rows below it
    read: Callable[[Reading], None]


def _refuse(reading: Reading) -> None:
    raise FormatError(other_exports.advice(reading.header, [row for _, row in reading.rows[:_SAMPLE_ROWS]]))


_SAMPLE_ROWS = 100
_WIDE = _Format("wide-sheet", own_sheet.is_wide, own_sheet.read_wide)
# The most particular first, since nearly any table passes for a teacher's own.
_FORMATS = (
    _Format("datashop-step", datashop.is_student_step, datashop.read_student_step),
    _Format("canvas-new-quizzes", canvas.is_new_quizzes, canvas.read_new_quizzes),
    _Format("google-forms", google_forms.is_download, google_forms.read_download),
    _Format("canvas-classic", canvas.is_classic, canvas.read_classic),
    _Format("moodle-grades", moodle.is_report, moodle.read_grades),
    _Format("other", other_exports.advice, _refuse),
    _Format("long-sheet", own_sheet.is_long, own_sheet.read_long),
    _WIDE,
)


def read_results(data: bytes, options: Options | None = None, course: CourseNames | None = None) -> Results:
    """The answers in a file. Raises OptionsNeeded for what it leaves open, else FormatError."""
    options = options or Options()
    keep = functools.partial(datashop.needed_columns, student_column=options.student_column)
    grid = _choose_sheet(read_sheets(data, keep=keep), options.sheet)
    found, header = _recognise(grid) or _as_wide_sheet(grid)
    reading = Reading(found.name, grid, header, options, course or CourseNames())
    del grid  # so that `take_rows` can free the rows
    if not reading.rows:
        raise FormatError("The file has no rows of results below its header.")
    found.read(reading)
    return reading.finish()


def _recognise(grid: Grid) -> tuple[_Format, int] | None:
    top = list(itertools.islice(data_rows(grid, -1), HEADER_SEARCH_ROWS + _SAMPLE_ROWS))
    rows = [row for _, row in top]
    for candidate in _FORMATS:
        for index, (number, row) in enumerate(top[:HEADER_SEARCH_ROWS]):
            if candidate.matches(row, rows[index + 1 : index + 1 + _SAMPLE_ROWS]):
                return candidate, number - 1
    return None


def _as_wide_sheet(grid: Grid) -> tuple[_Format, int]:
    """A table of marks under headings that we do not know. Its reader asks where the students are."""
    header = first_full_row(grid)
    below = itertools.islice(data_rows(grid, header), _SAMPLE_ROWS)
    if len(grid[0]) < 2 or not any(read_mark(cell) for _, row in below for cell in row):
        raise FormatError(
            "The file is not a table of marks. Send a quiz report from Moodle, Canvas, Google Forms or "
            "DataShop, or a sheet with the columns Student, Question and Score."
        )
    return _WIDE, header


def _choose_sheet(sheets: dict[str, Grid], wanted: str | None) -> Grid:
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    if wanted in sheets:
        return sheets[wanted]
    names = [name for name, grid in sheets.items() if _recognise(grid)]
    if len(names) == 1 and not wanted:
        return sheets[names[0]]
    prompt = f"There is no sheet {quoted(wanted)}. " if wanted else ""
    prompt += "Which sheet of the workbook should be imported?"
    raise OptionsNeeded(Need("sheet", "choice", prompt, tuple(Choice(name, name) for name in sheets)))
