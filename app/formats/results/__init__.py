"""Files of quiz results, from an LMS or a teacher's own hand, recognised by their content."""

from app.formats.errors import FormatError
from app.formats.results import by_hand, exports, other_exports
from app.formats.results.answers import read_answers
from app.formats.results.model import Answer, CourseNames, Options, Results, Skip
from app.formats.results.moodle import QuestionTexts, read_question_texts
from app.formats.results.reading import ROLES, Reading
from app.formats.sheets.grid import Source
from app.formats.sheets.sheet import Kind, read_sheet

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

_TESTS = {name: export.matches for name, export in exports.EXPORTS.items()}
_RESULTS = Kind(ROLES, by_hand.is_header, _TESTS, keep=exports.datashop_columns)
_REMEMBERED = {"timezone", "student_column", "max_points", "words", "date_order", "language", "max_row"}
_REMEMBERED |= {"kc_model", "match_names"}


def read_results(
    source: Source,
    options: Options | None = None,
    course: CourseNames | None = None,
    *,
    first_cells: int | None = None,
) -> Results:
    """The answers in a file. Raises OptionsNeeded for what it leaves open, else FormatError."""
    options, course = options or Options(), course or CourseNames()
    with read_sheet(source, _RESULTS, options, memories=course.layouts, first_cells=first_cells) as sheet:
        reading = Reading(sheet, exports.EXPORTS.get(sheet.format), options, course)
        if reading.by_hand:
            other_exports.refuse(sheet)
        if not sheet.rows:
            raise FormatError("The file has no rows of results below its header.")
        reading.follow_description()
        if propose := by_hand.propose if reading.by_hand else reading.export.propose:
            propose(reading)
        results = read_answers(reading)
    answers = options.model_dump(include=_REMEMBERED)
    answers["random_questions"] = "no" if options.random_questions == "no" else None
    results.columns, results.layout, results.memory = (
        sheet.roles(),
        sheet.layout(),
        sheet.to_remember(**answers),
    )
    return results
