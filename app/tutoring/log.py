"""Narrow readings of the evidence log. Fetching a class's every record is what would make advice slow."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, String, bindparam, cast, func

from app.courses.content import Content
from app.database import chunks
from app.evidence.reading import TRAIL_ROWS, to_trails
from app.evidence.tables import evidence
from app.learner.advice.links import on_items, spell_out
from app.learner.advice.standing import Flags
from app.learner.records import Records, blank_records
from app.students.directory import OWNER


def _as_list(column: ColumnElement[Any]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(column, String), " ")


# One row for a student's questions, and one for each item that their records name directly.
_TOUCHED = (
    TRAIL_ROWS.with_only_columns(OWNER, evidence.c.item, _as_list(evidence.c.question_id))
    .where(evidence.c.at >= bindparam("since"))
    .group_by(OWNER, evidence.c.item)
)
# Three lists for each student. Parsing them takes a fraction of the time of fetching a row for each answer.
_ANSWERS = (
    TRAIL_ROWS.with_only_columns(
        _as_list(evidence.c.question_id), _as_list(evidence.c.at), _as_list(evidence.c.score)
    )
    .where(evidence.c.question_id.is_not(None), evidence.c.score.is_not(None))
    .group_by(OWNER)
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


def all_answers(connection: Connection, content: Content, student_ids: Sequence[int]) -> Iterator[Records]:
    """The answers to questions of each student who has any, in no order."""
    index = content.question_index
    for some in chunks(student_ids, 200):
        for questions, moments, scores in connection.execute(_ANSWERS, {"owners": some}):
            rows = np.fromstring(questions, np.int64, sep=" ").tolist()
            records = blank_records(len(rows))
            records["question"] = [index.get(row, -1) for row in rows]
            records["at"] = np.fromstring(moments, np.int64, sep=" ")
            records["score"] = np.fromstring(scores, sep=" ")
            yield records


def records_about(connection: Connection, content: Content, items: Mapping[int, Flags]) -> Iterator[Records]:
    """For each student id in turn, at least their records on the marked items, in time order."""
    rows = np.array([content.question_rows[name] for name in content.model.questions], np.int64)
    for student_id, marked in items.items():
        listed = rows[on_items(content.model, marked, np.logical_or)].tolist()
        query = _ON_QUESTIONS if len(listed) <= _MOST_LISTED else TRAIL_ROWS
        found = connection.execute(query, {"owners": [student_id], "questions": listed}).all()
        yield to_trails(content, found, [student_id])[0].records
