"""Narrow readings of the evidence log. Fetching a class's every record is what would make advice slow."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, String, bindparam, cast, func

from app.courses.content import Content
from app.database import chunks
from app.evidence.reading import TRAIL_ROWS, to_trails
from app.evidence.tables import evidence
from app.learner.advice.links import on_items, spell_out
from app.learner.advice.standing import Flags
from app.learner.records import Records
from app.students.directory import OWNER

# One row for a student's questions, and one for each item that their records name directly.
_TOUCHED = (
    TRAIL_ROWS.with_only_columns(
        OWNER, evidence.c.item, func.aggregate_strings(cast(evidence.c.question_id, String), " ")
    )
    .where(evidence.c.at >= bindparam("since"))
    .group_by(OWNER, evidence.c.item)
)
_ON_QUESTIONS = TRAIL_ROWS.where(
    evidence.c.item.is_not(None) | evidence.c.question_id.in_(bindparam("questions", expanding=True))
)
# Past this many questions, listing them costs more than it saves.
_MOST_LISTED = 1000


def touched_since(connection: Connection, content: Content, student_ids: Sequence[int], since: int) -> Flags:
    """(students, items): whether there is a record from that time on."""
    model, index = content.model, content.question_index
    places = {student_id: place for place, student_id in enumerate(student_ids)}
    touched = np.zeros((len(places), len(model.items)), np.bool_)
    for some in chunks(student_ids, 200):
        for owner, item, rows in connection.execute(_TOUCHED, {"owners": some, "since": since}):
            if item is None:
                asked = [index[row] for row in map(int, set(rows.split())) if row in index]
                touched[places[owner], spell_out(model, np.array(asked, np.int64))[1]] = True
            elif item in model.item_index:
                touched[places[owner], model.item_index[item]] = True
    return touched


def records_about(connection: Connection, content: Content, items: Mapping[int, Flags]) -> Iterator[Records]:
    """For each student id in turn, at least their records on the marked items, in time order."""
    rows = np.array([content.question_rows[name] for name in content.model.questions], np.int64)
    for student_id, marked in items.items():
        listed = rows[on_items(content.model, marked, np.logical_or)].tolist()
        query = _ON_QUESTIONS if len(listed) <= _MOST_LISTED else TRAIL_ROWS
        found = connection.execute(query, {"owners": [student_id], "questions": listed}).all()
        yield to_trails(content, found, [student_id])[0].records
