"""A class's evidence, read as a few lists for each student: a row for each record takes twice as long."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, String, bindparam, cast, func

from app.courses.compiled import CompiledCourse
from app.evidence.reading import TRAIL_ROWS
from app.evidence.tables import evidence
from app.kit.db.database import chunks
from app.learner.advice.links import spell_out
from app.learner.advice.standing import Flags
from app.learner.records import Records, blank_records, time_order
from app.students.directory import OWNER


def _as_list(column: ColumnElement[Any]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(column, String), " ")


# One row for a student's questions, and one for each item that their records name directly.
_GROUPS = TRAIL_ROWS.with_only_columns(OWNER, evidence.c.item, _as_list(evidence.c.question_pk)).group_by(
    OWNER, evidence.c.item
)
_TOUCHED = _GROUPS.where(evidence.c.at >= bindparam("since"))
_ANSWERS = _GROUPS.add_columns(_as_list(evidence.c.at), _as_list(evidence.c.score)).where(
    evidence.c.score.is_not(None)
)


def touched_since(
    connection: Connection, compiled: CompiledCourse, student_pks: Sequence[int], since: int
) -> Flags:
    """(students, items): whether there is a record from that time on."""
    model, index = compiled.model, compiled.question_index
    places = {student_pk: place for place, student_pk in enumerate(student_pks)}
    touched = np.zeros((len(places), len(model.items)), np.bool_)
    for some in chunks(student_pks, 200):
        for owner, item, rows in connection.execute(_TOUCHED, {"owners": some, "since": since}):
            if item is None:
                asked = [index[row] for row in map(int, set(rows.split())) if row in index]
                touched[places[owner], spell_out(model, np.array(asked, np.int64))[1]] = True
            elif item in model.item_index:
                touched[places[owner], model.item_index[item]] = True
    return touched


def read_answers(
    connection: Connection, compiled: CompiledCourse, student_pks: Sequence[int]
) -> Iterator[Records]:
    """Each student's scored records, in time order."""
    index = compiled.question_index
    for some in chunks(student_pks, 200):
        parts = {student_pk: [blank_records(0)] for student_pk in some}
        for owner, item, rows, moments, scores in connection.execute(_ANSWERS, {"owners": some}):
            at = np.fromstring(moments, np.int64, sep=" ")
            records = blank_records(len(at))
            records["at"], records["score"] = at, np.fromstring(scores, sep=" ")
            if item is None:
                records["question"] = [index.get(row, -1) for row in map(int, rows.split())]
            else:
                records["item"] = compiled.model.item_index.get(item, -1)
            parts[owner].append(records)
        for records in map(np.concatenate, parts.values()):
            yield records.take(time_order(records))
