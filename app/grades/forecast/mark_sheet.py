"""A sheet of students and their final marks, matched to a course's students."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.versions import hold_course
from app.formats.errors import FormatError, quoted
from app.formats.sheets.cells import student_id
from app.formats.sheets.people import Known, KnownStudents, counts_rows, find_people, in_name_order, joined
from app.formats.sheets.sheet import Layout, Sheet, read_sheet
from app.grades.forecast import marks
from app.grades.forecast.schemas import FinalMarksReport, MatchedRow, UnusedRow
from app.grades.markbook import MarkBook, find_target, kind_of_sheet
from app.grades.options import FinalMarkOptions
from app.grades.scheme import Scheme, read_scheme, target_marks
from app.kit.db.database import Database
from app.students.rosters.known import known_students

MAX_ROWS = 100_000
_ROLE_LABELS = {"student": "Student id", "name": "Name", "target": "Final mark"}
_MOST_SKIPPED_LISTED, _EXAMPLES = 1000, 5


class Uploaded(NamedTuple):
    report: FinalMarksReport
    layout: Layout


class _Matched(NamedTuple):
    marks: dict[str, marks.Mark]  # By the id in the file, or the student's own if the file has only a name.
    rows: list[MatchedRow]
    skipped: list[UnusedRow]


def upload_marks(
    database: Database, caller: Caller, course_pk: int, data: bytes, options: FinalMarkOptions
) -> Uploaded:
    """A row that names no student of the course is skipped, since a mark without quizzes teaches nothing."""
    with database.read() as connection:
        known = known_students(connection, course_pk)
    kind = kind_of_sheet(_ROLE_LABELS, expecting=[options.target or "G3"], max_rows=MAX_ROWS)
    with read_sheet(data, kind, options) as sheet:
        book = MarkBook.of(sheet, lowest_is_best=options.lowest_is_best)
        _propose_roles(sheet, book, known, target=options.target)
        scheme = read_scheme(find_target(sheet, book, options.target), options, latest=None)
        matched = _match(sheet, book, scheme, known)
        layout = sheet.layout()

    def store(connection: Connection) -> FinalMarksReport:
        hold_course(connection, course_pk)
        removed = marks.outdated_by(connection, course_pk, scheme)
        if not options.dry_run:
            marks.store_marks(connection, caller, course_pk, scheme, matched.marks)
        return FinalMarksReport(
            **marks.fitted_to_stored(connection, course_pk, scheme).describe(),
            stored=len(matched.marks),
            matched_by_name=sum(row.by_name for row in matched.rows),
            examples=sorted(matched.rows, key=lambda row: not row.by_name)[:_EXAMPLES],
            removed=removed,
            band_counts=marks.count_by_band(scheme, [each.mark for each in matched.marks.values()]),
            skipped=matched.skipped[:_MOST_SKIPPED_LISTED],
            skipped_count=len(matched.skipped),
            notes=sheet.notes,
            dry_run=options.dry_run,
        )

    return Uploaded(database.write(store), layout)


def _propose_roles(sheet: Sheet, book: MarkBook, known: KnownStudents, *, target: str | None) -> None:
    """The ids are in the column that holds most of the course's ids."""
    people, columns, named = find_people(sheet), list(book.columns.values()), sheet.find(target or "G3")
    if not sheet.having("name"):
        for at in people.names:
            sheet.propose(at, "name")
    free = [at for at in sheet.having("ignore") if at != named and not sheet.columns[at].given]
    found = {at: sum(student_id(text) in known.by_id for text in columns[at].counts) for at in free}
    best = max(free, key=lambda at: (found[at] > 0 and at in people.ids, found[at]), default=None)
    if not sheet.having("student") and best is not None and found[best]:
        # Row numbers and marks can match ids by chance.
        doubtful = columns[best].is_numeric and (
            best not in people.ids or (counts_rows(columns[best].texts) and people.names)
        )
        (sheet.doubt if doubtful else sheet.propose)(
            best, "student", "It matches the ids of this course's students."
        )
    elif not sheet.having("student", "name"):
        sheet.propose_one([at for at in free if any(map(known.named, columns[at].counts))], "name")
    rest = [
        at for at in free if sheet.columns[at].role == "ignore" and at not in people.ids + people.sections
    ]
    if named is None and not target and len(rest) == 1:
        sheet.propose_one(rest, "target")


def _match(sheet: Sheet, book: MarkBook, scheme: Scheme, known: KnownStudents) -> _Matched:
    ids, names = sheet.having("student")[:1], in_name_order(sheet, sheet.having("name"))
    skipped = [UnusedRow(row=line, reason=f"Set aside: {reason}.") for line, reason in sheet.skipped()]
    found: dict[str, marks.Mark] = {}
    first_rows: dict[Known, tuple[int, float]] = {}
    rows, values = [], target_marks(book, scheme)
    written, bands = book.columns[scheme.target].texts, scheme.bands_of(values).tolist()
    for line, row, mark, text, band in zip(
        book.row_numbers, book.rows, values.tolist(), written, bands, strict=True
    ):
        key, name = student_id(joined(row, ids)), joined(row, names)
        students = _candidates(known, key, name)
        if len(students) != 1:
            reason = "Several students have this name." if students else "It names no student of this course."
        elif known.is_someone_else(key, name):
            reason = "Its id belongs to a student with another name."
        elif np.isnan(mark):
            reason = (
                f"Its final mark is {quoted(text)}, which is no result." if text else "It has no final mark."
            )
        elif (first := first_rows.setdefault(students[0], (line, mark)))[1] != mark:
            raise FormatError(f"Rows {first[0]} and {line} give {quoted(name or key)} different final marks.")
        elif first[0] != line:
            reason = f"It repeats row {first[0]}."
        else:
            rows.append(
                MatchedRow(
                    student=students[0].id,
                    name=students[0].name,
                    row=line,
                    by_name=not key,
                    mark=mark if scheme.scale else None,
                    band=scheme.bands[band],
                )
            )
            found[key or students[0].id] = marks.Mark(mark, text[:100])
            continue
        skipped.append(UnusedRow(row=line, reason=reason))
    if not found:
        raise FormatError(
            "No row has both a final mark and a student of this course. Check the columns, and import the "
            "course's quiz results or its class list first."
        )
    return _Matched(found, rows, sorted(skipped, key=lambda each: each.row))


def _candidates(known: KnownStudents, key: str, name: str) -> list[Known]:
    """A row whose id is unknown is another student's, even if a namesake is in the course."""
    if key in known.by_id:
        return [known.by_id[key]]
    return (
        []
        if key
        else [known.by_id[name]]
        if name in known.by_id and not known.named(name)
        else known.named(name)
    )
