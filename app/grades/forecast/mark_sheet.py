"""A sheet of students and their final marks, matched to a course's students."""

import numpy as np
from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.versions import lock_course
from app.formats.errors import FormatError, quoted
from app.grades.forecast import marks
from app.grades.forecast.schemas import FinalMarksReport, SkippedRow
from app.grades.options import FinalMarkOptions
from app.grades.past import MAX_ROWS
from app.grades.scheme import read_scheme, target_marks
from app.grades.sheet import read_sheet
from app.kit.db.database import Database
from app.students.directory import find_students


def upload_marks(
    database: Database, caller: Caller, course_pk: int, data: bytes, options: FinalMarkOptions
) -> FinalMarksReport:
    sheet = read_sheet(data, expecting=[options.target], max_rows=MAX_ROWS).students_only()
    target = sheet.require(options.target, option="target")
    scheme = read_scheme(target, options, latest=None)
    values = target_marks(sheet, scheme)

    def store(connection: Connection) -> FinalMarksReport:
        lock_course(connection, course_pk)
        ids = next(cells.texts for cells in sheet.columns.values() if cells is not target)
        known = find_students(connection, course_pk, set(ids))
        rows = [row for row, key in enumerate(ids) if key in known and np.isfinite(values[row])]
        if not rows:
            raise FormatError(f"No row names a student of this course. The first is {quoted(ids[0])}.")
        found = {ids[row]: marks.Mark(values[row], target.texts[row]) for row in rows}
        left = sorted(set(range(len(ids))) - set(rows))
        skipped = [
            SkippedRow(row=sheet.row_numbers[row], reason="No such student, or no mark.") for row in left
        ]
        removed = marks.outdated_by(connection, course_pk, scheme)
        if not options.dry_run:
            marks.store_marks(connection, caller, course_pk, scheme, found)
        return FinalMarksReport(
            **scheme.describe(),
            stored=len(found),
            removed=removed,
            band_counts=marks.count_by_band(scheme, [each.mark for each in found.values()]),
            skipped=skipped[:1000],
            skipped_count=len(skipped),
            dry_run=options.dry_run,
        )

    return database.write(store)
