"""A record's rows in the log, and the rules for a record that is sent again."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, select

from app.courses.tables import questions
from app.evidence.records import Record
from app.evidence.tables import VOID, evidence, in_course
from app.kit.db.database import chunks
from app.students.tables import students

# The columns that `to_record` reads, in the order of a Record.
RECORDS = select(
    students.c.name.label("student"),
    questions.c.name.label("question"),
    *evidence.c["item", "score", "state", "likelihood", "at", "record_id", "attempt", "points", "hints"],
).select_from(evidence.outerjoin(students).outerjoin(questions, questions.c.id == evidence.c.question_pk))

_HISTORY = RECORDS.add_columns(*evidence.c["id", "kind", "at_sent", "import_id"]).where(
    in_course(bindparam("course")), evidence.c.record_id.in_(bindparam("ids", expanding=True))
)
_CONTENT = attrgetter("student", "question", "item", "score", "state", "likelihood")


class LogRow(NamedTuple):
    """A row of the log. `record.at` is always set, and `at_sent` tells whether the sender set it."""

    record: Record
    kind: int
    at_sent: bool
    import_id: int | None


def to_record(row: Row[*tuple[Any, ...]]) -> Record:
    student, question, item, score, state, likelihood, *rest = row[:11]
    return Record(student, question, item, score, state, likelihood and tuple(likelihood), *rest)


def read_history(connection: Connection, course_pk: int, ids: Collection[str]) -> dict[str, list[LogRow]]:
    """The rows of each record id that is known, oldest first."""
    history = defaultdict(list)
    for some in chunks(list(ids)):
        rows = connection.execute(_HISTORY, {"course": course_pk, "ids": some})
        for row in sorted(rows, key=lambda row: row[11]):
            history[row[7]].append(LogRow(to_record(row), *row[12:]))
    return dict(history)


def is_voided(history: Sequence[LogRow]) -> bool:
    return any(entry.kind == VOID for entry in history)


def same_answer(one: Record, other: Record) -> bool:
    """Whether two records agree on who answered what, and how well."""
    return _CONTENT(one) == _CONTENT(other)


def was_sent(record: Record, history: Sequence[LogRow]) -> bool:
    """Whether the record is a resend: an earlier row came with the same content and time."""
    return any(
        same_answer(entry.record, record) and record.at == (entry.record.at if entry.at_sent else None)
        for entry in history
    )


def regrade(record: Record, history: Sequence[LogRow]) -> Record | None:
    """The stored record as a file's record changes it, or None if nothing changes.

    A mark that the record has had before is taken to come from an older file, and is ignored. A time
    that differs from the last file's is taken to come from a corrected time zone, and moves the record.
    """
    current = history[-1].record
    imported = next((entry for entry in reversed(history) if entry.import_id is not None), history[-1])
    at = current.at if record.at in (None, imported.record.at) else record.at
    seen = any(same_answer(entry.record, record) for entry in history)
    revised = (current if seen else record)._replace(at=at)
    return None if revised == current else revised
