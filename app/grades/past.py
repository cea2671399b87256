"""Reads a table of past students into what a classifier learns from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.bayes import Table
from app.bayes.grading import MarkedTable
from app.bayes.table import Floats, Ints
from app.formats.errors import FormatError, quoted
from app.grades import steps
from app.grades.attributes import Attribute
from app.grades.options import TableOptions
from app.grades.roles import LEFT_OUT, ColumnRole, RoleFinder, named_grades
from app.grades.scheme import Scheme, read_scheme, target_marks
from app.grades.sensitive import sensitive_topic
from app.grades.sheet import Sheet, number_in, read_sheet

MIN_ROWS = 20
MAX_ROWS = 500_000


@dataclass(frozen=True)
class PastStudents:
    """A row of `table` is a student or, from a long table, a step to one student's next assessment."""

    sheet: Sheet  # The file's row for each row of `table`.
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

    @property
    def bands(self) -> Ints:
        return self.scheme.band_of_class[self.labels]

    @property
    def sensitive(self) -> list[str]:
        """The sensitive columns, whether they are used or not."""
        names = [n for n, given in self.roles.items() if given.role in ("sensitive", "attribute", "excluded")]
        return [name for name in names if sensitive_topic(self.sheet.columns[name])]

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
    """With `find_series`, a long table is known by its columns' names even if `options` names none."""
    sheet = read_sheet(data, expecting=[options.target], max_rows=MAX_ROWS).students_only()
    target = sheet.require(options.target, option="target")
    grades = named_grades(sheet, options, target=target)
    series = _series_columns(sheet, options, find=find_series and not grades)
    scheme = read_scheme(
        target, options, latest=grades[-1].numbers if grades and grades[-1].is_numeric else None
    )
    marks = target_marks(sheet, scheme)

    notes = []
    if scheme.pass_mark is None:
        notes.append("No risk of failing can be given. List the labels in `bands`, best first, to get one.")
    if len(blank := np.flatnonzero(np.isnan(marks))):
        notes.append(f"{_rows(sheet, blank)} no {quoted(target.name)}, and so took no part.")
        sheet, marks = sheet.only(np.flatnonzero(np.isfinite(marks))), marks[np.isfinite(marks)]
    _check_enough(scheme.classify(marks), scheme)

    settled = {target.name: ColumnRole("target")}
    names = None if grades is None else [cells.name for cells in grades]
    if series:
        settled |= {series[0]: ColumnRole("student"), series[1]: ColumnRole("time")}
        names = []
    finder = RoleFinder(sheet, scheme, marks, options)
    roles, earlier = finder.assign(settled=settled, grades=names)
    others = [name for name, given in roles.items() if given.role == "attribute"]
    attributes = [finder.attribute(sheet.columns[n], is_grade=n in earlier) for n in others + earlier]
    notes += [note for attribute in attributes if (note := _non_number_note(sheet, attribute))]
    unused = {
        name: finder.attribute(sheet.columns[name], is_grade=False)
        for name, given in roles.items()
        if given.role == "sensitive"
    }

    if not attributes and not series:
        reasons = "; ".join(f"{quoted(name)}: {v.role}" for name, v in list(roles.items())[:20])
        raise FormatError(f"No column is left to predict from ({reasons}).")
    past = PastStudents(
        sheet=sheet,
        scheme=scheme,
        roles=roles,
        attributes=attributes,
        earlier_grades=earlier,
        table=_marked(training_table(sheet, attributes), marks, scheme),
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
    sheet, scheme = observed.sheet, observed.scheme
    student, time = (sheet.columns[name] for name in observed.series or ())
    students, times = steps.read_series(sheet, student=student, time=time)
    history = steps.after_each(marks, observed.table, series=students, times=times, scheme=scheme)
    rows = np.flatnonzero(history.following >= 0)
    rows = rows[np.argsort(times[rows], kind="stable")]
    next_marks = marks[history.following[rows]]
    _check_enough(scheme.classify(next_marks), scheme, unit="steps from one assessment to a student's next")
    levels = [] if scheme.scale else scheme.bands[::-1]
    return replace(
        observed,
        sheet=sheet.only(rows),
        attributes=[
            Attribute(scheme.target, "grade", levels, scheme.scale, has_band=True),
            *observed.attributes,
        ],
        earlier_grades=[f"{scheme.target} mean", scheme.target],
        table=_marked(history.table[rows], next_marks, scheme),
        labels=scheme.classify(next_marks),
        students=students[rows],
    )


def training_table(sheet: Sheet, attributes: list[Attribute]) -> Table:
    """A slip in a column of numbers counts as missing, and the notes say where."""
    columns = [
        cells.convert(attribute.value) if attribute.levels else cells.numbers
        for attribute in attributes
        for cells in [sheet.columns[attribute.name]]
    ]
    values = np.column_stack(columns) if columns else np.empty((len(sheet.rows), 0))
    return Table(tuple(attribute.column for attribute in attributes), values)


def _series_columns(sheet: Sheet, options: TableOptions, *, find: bool) -> list[str] | None:
    if options.student_column is None and options.time_column is None:
        found = steps.find_series(sheet) if find else None
        return [cells.name for cells in found] if found else None
    if options.student_column is None or options.time_column is None or options.earlier_grades:
        raise FormatError("A long table needs `student_column` and `time_column`, and no `earlier_grades`.")
    names = [
        sheet.require(options.student_column, option="student_column").name,
        sheet.require(options.time_column, option="time_column").name,
    ]
    if len({*names, sheet.require(options.target, option="target").name}) < 3:
        raise FormatError("`student_column`, `time_column` and `target` must be three different columns.")
    return names


def _check_enough(classes: Ints, scheme: Scheme, *, unit: str = "rows with a result") -> None:
    if len(classes) < MIN_ROWS:
        raise FormatError(f"Training needs at least {MIN_ROWS} {unit}, and the file has {len(classes)}.")
    if len(bands := np.unique(scheme.band_of_class[classes])) < 2:
        raise FormatError(
            f"Every student is in the band {quoted(scheme.bands[bands[0]])}, so there is nothing to tell "
            "apart. Check `bands`."
        )


def _rows(sheet: Sheet, rows: Any) -> str:
    if len(rows) == 1:
        return f"Row {sheet.row_numbers[rows[0]]} has"
    return f"{len(rows):,} rows, from row {sheet.row_numbers[rows[0]]} on, have"


def _non_number_note(sheet: Sheet, attribute: Attribute) -> str | None:
    cells = sheet.columns[attribute.name]
    if attribute.levels or not any(text and number_in(text) is None for text in cells.counts):
        return None
    rows = [row for row in np.flatnonzero(np.isnan(cells.numbers)).tolist() if cells.texts[row]]
    return f"{_rows(sheet, rows)} text in place of a number for {quoted(cells.name)}, read as missing."
