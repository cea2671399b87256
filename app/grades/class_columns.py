"""Which column of a class file holds which of a model's attributes, and which name the students."""

from contextlib import suppress

import numpy as np

from app.bayes.table import Floats
from app.formats.errors import listed, quoted
from app.formats.sheets.people import find_people
from app.formats.sheets.sheet import Sheet
from app.grades import screening, steps
from app.grades.attributes import Attribute, ImpossibleValue
from app.grades.markbook import Cells, MarkBook, doubt_twins
from app.grades.model import GradeModel
from app.grades.prediction import misspelling_of


def added_columns(model: GradeModel) -> list[str]:
    """What a download adds to the file."""
    chances = [f"chance of {band}" for band in model.scheme.bands]
    return [
        "predicted band",
        "risk of failing",
        *chances,
        "moved most by",
        "not recognised",
        "model trained on",
        "predicted by",
    ]


def match_columns(model: GradeModel, book: MarkBook) -> dict[str, Cells]:
    """A column stands for an attribute in any letter case, unless it had a meaning of its own in training."""
    found = {attribute.name: book.find(attribute.name) for attribute in model.attributes}
    return {
        name: cells
        for name, cells in found.items()
        if cells and (cells.name == name or cells.name not in model.file_columns)
    }


def propose_roles(model: GradeModel, sheet: Sheet, book: MarkBook) -> None:
    for name, cells in match_columns(model, book).items():
        if (at := sheet.propose_one([book.header.index(cells.name)], name)) is not None:
            doubt_twins(sheet, at)
    people = find_people(sheet)
    if model.series:
        usual = steps.find_series(sheet, book) or (None, None)
        for role, name, fallback in zip(("student", "time"), model.series, usual, strict=True):
            if column := book.find(name) or fallback:
                sheet.propose_one([book.header.index(column.name)], role)
    sheet.propose_one(people.ids, "student")

    def free() -> list[int]:
        return [
            at for at in sheet.having("ignore") if not (sheet.columns[at].given or sheet.columns[at].doubted)
        ]

    if not sheet.having("name"):
        named = people.names or [
            at for at in free() if screening.names_a_person(book.header[at]) and at not in people.ids
        ]
        texts = [at for at in free() if _tells_students_apart(book.columns[book.header[at]])]
        for at in set(named[:2] or ([] if people.ids else texts[:1])).intersection(free()):
            sheet.propose(at, "name")

    known = {*model.file_columns, *added_columns(model)}
    for at in free():
        absent = [attribute.name for attribute in model.attributes if not sheet.having(attribute.name)]
        if book.header[at] not in known and (meant := misspelling_of(book.header[at], absent)):
            sheet.doubt(at, meant, f"It looks like the model's {quoted(meant)}, which the file lacks.")
    _doubt_renamed_grades(model, sheet, book, [at for at in free() if book.header[at] not in known])


def _tells_students_apart(cells: Cells) -> bool:
    return not cells.is_numeric and 2 * len(cells.labels) > len(cells.texts)


def _doubt_renamed_grades(model: GradeModel, sheet: Sheet, book: MarkBook, strangers: list[int]) -> None:
    """Asks about unknown columns that could hold the earlier grades that the file seems to lack."""
    grades = [attribute for attribute in model.attributes if attribute.kind == "grade"]
    present = [(grade, book.header[at]) for grade in grades for at in sheet.having(grade.name)]
    absent = [grade for grade in grades if not sheet.having(grade.name)]

    def marks(grade: Attribute, name: str) -> Floats | None:
        with suppress(ImpossibleValue):
            return book.columns[name].convert(grade.value)
        return None

    def could_be(grade: Attribute, at: int) -> bool:
        values = marks(grade, book.header[at])
        if values is None or np.isnan(values).all() or screening.counts_something(book.header[at]):
            return False
        beside = marks(*present[-1]) if present else None
        return beside is None or screening.correlation(values, beside) >= screening.GRADE_CORRELATION

    fitting = [at for at in strangers if absent and could_be(absent[-1], at)]
    reason = f"The file lacks {listed(grade.name for grade in absent)}. This may be such an earlier grade."
    for grade, at in zip(absent[::-1], fitting[::-1], strict=False):
        sheet.doubt(at, grade.name, reason)
