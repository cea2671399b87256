"""Reads a table of past students into what a classifier learns from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.bayes import Table
from app.bayes.grading import MarkedTable
from app.bayes.table import Floats, Ints
from app.formats.errors import FormatError, quoted
from app.formats.sheets.sheet import Layout, Sheet, read_sheet
from app.grades import steps
from app.grades.attributes import Attribute
from app.grades.markbook import Cells, MarkBook, doubt_twins, find_target, kind_of_sheet, notes_on
from app.grades.options import TableOptions
from app.grades.roles import LEFT_OUT, ColumnRole, RoleFinder, named_grades
from app.grades.scheme import Scheme, read_scheme, target_marks
from app.grades.screening import names_a_person
from app.grades.sensitive import sensitive_topic

MIN_ROWS = 20
MAX_ROWS = 500_000
ROLE_LABELS = {
    "target": "Final mark",
    "earlier_grade": "Earlier grade",
    "attribute": "Predictor",
    "name": "Name or id",
    "student": "Student, in a long table",
    "time": "Time, in a long table",
}


@dataclass(frozen=True)
class PastStudents:
    """A row of `table` is a student or, from a long table, a step to one student's next assessment."""

    book: MarkBook  # The file's row for each row of `table`.
    scheme: Scheme
    roles: dict[str, ColumnRole]
    attributes: list[Attribute]
    earlier_grades: list[str]  # Columns of `table`, oldest first.
    table: Table
    labels: Ints  # The scheme's classes.
    students: Ints
    series: list[str] | None  # A long table's student and time columns.
    notes: list[str]
    unused: dict[str, Attribute]  # The sensitive columns, as they would be used.
    layout: Layout | None = None  # The sheet as a page shows it. It names students, so it is never stored.

    @property
    def bands(self) -> Ints:
        return self.scheme.band_of_class[self.labels]

    @property
    def sensitive(self) -> list[str]:
        """The sensitive columns, whether they are used or not."""
        names = [n for n, given in self.roles.items() if given.role in ("sensitive", "attribute", "excluded")]
        return [name for name in names if sensitive_topic(self.book.columns[name])]

    def describe(self) -> dict[str, Any]:
        counts = np.bincount(self.bands, minlength=len(self.scheme.bands))
        columns = [{"column": name, **given._asdict()} for name, given in self.roles.items()]
        return self.scheme.describe() | {
            "rows": len(self.labels),
            "band_counts": dict(zip(self.scheme.bands, counts.tolist(), strict=True)),
            "earlier_grades": [] if self.series else self.earlier_grades,
            "attributes": [attribute.name for attribute in self.attributes],
            "columns": columns,
            "left_out": [column for column in columns if column["role"] in LEFT_OUT],
            "notes": self.notes,
        }


def read_past_students(data: bytes, options: TableOptions, *, find_series: bool = False) -> PastStudents:
    """With `find_series`, a table that looks like a long one is read as one. Otherwise that is asked."""
    kind = kind_of_sheet(ROLE_LABELS, expecting=[options.target or "G3"], max_rows=MAX_ROWS)
    with read_sheet(data, kind, options) as sheet:
        for at, heading in enumerate(sheet.header):
            sheet.propose(at, "name" if names_a_person(heading) else "attribute")
        past = _read(sheet, options, find_series=find_series)
        for at, (role, reason) in enumerate(past.roles.values()):
            sheet.propose(
                at, "name" if role == "id" else "ignore" if role in LEFT_OUT else role, reason or ""
            )
        for at in sheet.having("earlier_grade"):
            doubt_twins(sheet, at)
        return replace(past, layout=sheet.layout())


def _read(sheet: Sheet, options: TableOptions, *, find_series: bool) -> PastStudents:
    book = MarkBook.of(sheet, lowest_is_best=options.lowest_is_best)
    chosen = {column.name: column.role for column in sheet.columns if column.given}
    target = find_target(sheet, book, options.target)
    grades = named_grades(book, options, target=target, chosen=chosen)
    series = _series_columns(sheet, book, options, has_grades=bool(grades), find=find_series)
    scheme = read_scheme(
        target, options, latest=grades[-1].numbers if grades and grades[-1].is_numeric else None
    )
    marks = target_marks(book, scheme)

    notes = notes_on(sheet)
    if scheme.pass_mark is None:
        notes.append("No risk of failing can be given. List the labels in `bands`, best first, to get one.")
    if len(blank := np.flatnonzero(np.isnan(marks))):
        notes.append(f"{_rows(book, blank)} no {quoted(target.name)}, and so took no part.")
        book, marks = book.only(np.flatnonzero(np.isfinite(marks))), marks[np.isfinite(marks)]
    _check_enough(scheme.classify(marks), scheme)

    settled = {target.name: ColumnRole("target")}
    names = None if grades is None else [cells.name for cells in grades]
    if series:
        settled |= {series[0]: ColumnRole("student"), series[1]: ColumnRole("time")}
        names = []
    finder = RoleFinder(book, scheme, marks, options, chosen)
    roles, earlier = finder.assign(settled=settled, grades=names)
    others = [name for name, given in roles.items() if given.role == "attribute"]
    attributes = [finder.attribute(book.columns[n], is_grade=n in earlier) for n in others + earlier]
    notes += [note for attribute in attributes for note in _notes_on_numbers(book, attribute)]
    unused = {
        name: finder.attribute(book.columns[name], is_grade=False)
        for name, given in roles.items()
        if given.role == "sensitive"
    }

    if not attributes and not series:
        reasons = "; ".join(f"{quoted(name)}: {v.role}" for name, v in list(roles.items())[:20])
        raise FormatError(f"No column is left to predict from ({reasons}).")
    past = PastStudents(
        book=book,
        scheme=scheme,
        roles=roles,
        attributes=attributes,
        earlier_grades=earlier,
        table=_marked(training_table(book, attributes), marks, scheme),
        labels=scheme.classify(marks),
        students=np.arange(len(marks)),
        series=series,
        notes=notes,
        unused=unused,
    )
    return _as_steps(past, marks) if series else past


def _marked(table: Table, marks: Floats, scheme: Scheme) -> Table:
    return MarkedTable(table.columns, table.values, marks) if scheme.ordered else table


def _as_steps(observed: PastStudents, marks: Floats) -> PastStudents:
    """Pairs each row of a long table with the student's next mark. The steps are in time order."""
    book, scheme = observed.book, observed.scheme
    student, time = (book.columns[name] for name in observed.series or ())
    students, times = steps.read_series(book, student=student, time=time)
    history = steps.after_each(marks, observed.table, series=students, times=times, scheme=scheme)
    rows = np.flatnonzero(history.following >= 0)
    rows = rows[np.argsort(times[rows], kind="stable")]
    next_marks = marks[history.following[rows]]
    _check_enough(scheme.classify(next_marks), scheme, unit="steps from one assessment to a student's next")
    levels = [] if scheme.scale else scheme.bands[::-1]
    return replace(
        observed,
        book=book.only(rows),
        attributes=[
            Attribute(scheme.target, "grade", levels, scheme.scale, has_band=True),
            *observed.attributes,
        ],
        earlier_grades=[f"{scheme.target} mean", scheme.target],
        table=_marked(history.table[rows], next_marks, scheme),
        labels=scheme.classify(next_marks),
        students=students[rows],
    )


def training_table(book: MarkBook, attributes: list[Attribute]) -> Table:
    """A slip in a column of numbers counts as missing, and the notes say where."""
    columns = [_values(book.columns[attribute.name], attribute) for attribute in attributes]
    values = np.column_stack(columns) if columns else np.empty((len(book.rows), 0))
    return Table(tuple(attribute.column for attribute in attributes), values)


def _values(cells: Cells, attribute: Attribute) -> Floats:
    if attribute.levels:
        return cells.convert(attribute.value)
    return (
        np.where(cells.numbers < attribute.scale[0], np.nan, cells.numbers)
        if attribute.scale
        else cells.numbers
    )


def _series_columns(
    sheet: Sheet, book: MarkBook, options: TableOptions, *, has_grades: bool, find: bool
) -> list[str] | None:
    """A long table's student and time columns."""
    for role, name in (("student", options.student_column), ("time", options.time_column)):
        if name and not sheet.having(role):
            at = book.header.index(book.require(name, option=f"{role}_column").name)
            if sheet.columns[at].role in ("target", "student"):
                raise FormatError(
                    "`student_column`, `time_column` and `target` must be three different columns."
                )
            sheet.propose(at, role)
    if not sheet.having("student", "time") and not has_grades and (found := steps.find_series(sheet, book)):
        places = [book.header.index(cells.name) for cells in found]
        if not any(sheet.columns[at].given or sheet.columns[at].role == "target" for at in places):
            for at, role in zip(places, ("student", "time"), strict=True):
                reason = "Students have several rows each, so this may be a long table of assessments."
                (sheet.propose if find else sheet.doubt)(at, role, reason)
            sheet.settle()
    students, times = sheet.having("student"), sheet.having("time")
    if not times and options.student_column is None:
        return None
    if len(students) != 1 or len(times) != 1 or options.earlier_grades:
        raise FormatError("A long table needs `student_column` and `time_column`, and no `earlier_grades`.")
    return [book.header[students[0]], book.header[times[0]]]


def _check_enough(classes: Ints, scheme: Scheme, *, unit: str = "rows with a result") -> None:
    if len(classes) < MIN_ROWS:
        raise FormatError(f"Training needs at least {MIN_ROWS} {unit}, and the file has {len(classes)}.")
    if len(bands := np.unique(scheme.band_of_class[classes])) < 2:
        raise FormatError(
            f"Every student is in the band {quoted(scheme.bands[bands[0]])}, so there is nothing to tell "
            "apart. Check `bands`."
        )


def _rows(book: MarkBook, rows: Any) -> str:
    if len(rows) == 1:
        return f"Row {book.row_numbers[rows[0]]} has"
    return f"{len(rows):,} rows, from row {book.row_numbers[rows[0]]} on, have"


def _notes_on_numbers(book: MarkBook, attribute: Attribute) -> Iterator[str]:
    cells, name = book.columns[attribute.name], quoted(attribute.name)
    if attribute.levels:
        return
    if cells.zeros:
        yield f"{quoted(min(cells.zeros))} in {name} counts as the lowest mark."
    if rows := [row for row in np.flatnonzero(np.isnan(cells.numbers)).tolist() if cells.texts[row]]:
        yield f"{_rows(book, rows)} text in place of a number for {name}, read as missing."
    if attribute.scale and len(below := np.flatnonzero(cells.numbers < attribute.scale[0])):
        yield f"{_rows(book, below)} a negative number for {name}, read as missing."
