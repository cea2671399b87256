"""The rows that the log holds for a record id, and what a newly sent record means beside them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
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
    *evidence.c["item", "score", "state", "likelihood", "at", "record_id"],
).select_from(evidence.outerjoin(students).outerjoin(questions, questions.c.id == evidence.c.question_pk))

_VERSIONS = RECORDS.add_columns(*evidence.c["id", "kind", "at_sent", "import_id"]).where(
    in_course(bindparam("course")), evidence.c.record_id.in_(bindparam("ids", expanding=True))
)


class Version(NamedTuple):
    """A row of the log. `record.at` is always set, and `at_sent` tells whether the sender set it."""

    record: Record
    kind: int
    at_sent: bool
    import_id: int | None


def to_record(row: Row[*tuple[Any, ...]]) -> Record:
    student, question, item, score, state, likelihood, at, record_id = row[:8]
    return Record(student, question, item, score, state, likelihood and tuple(likelihood), at, record_id)


def read_versions(connection: Connection, course_pk: int, ids: Collection[str]) -> dict[str, list[Version]]:
    """The rows of each record id that is known, oldest first."""
    versions = defaultdict(list)
    for some in chunks(list(ids)):
        rows = connection.execute(_VERSIONS, {"course": course_pk, "ids": some})
        for row in sorted(rows, key=lambda row: row[8]):
            versions[row[7]].append(Version(to_record(row), *row[9:]))
    return dict(versions)


def is_voided(versions: Sequence[Version]) -> bool:
    return any(version.kind == VOID for version in versions)


def was_sent(record: Record, versions: Sequence[Version]) -> bool:
    """Whether some version came with this very content, so that sending it again must undo nothing."""
    return any(
        version.record[:6] == record[:6] and record.at == (version.record.at if version.at_sent else None)
        for version in versions
    )


def regrade(record: Record, versions: Sequence[Version]) -> Record | None:
    """What a file's record makes of a stored one that is in force, or None if it brings nothing new.

    A mark that the log has seen before comes from an older file, and leaves later marks alone. A time
    that differs from the last file's comes from a corrected time zone, and moves the record.
    """
    current = versions[-1].record
    imported = next(
        (version for version in reversed(versions) if version.import_id is not None), versions[-1]
    )
    at = current.at if record.at in (None, imported.record.at) else record.at
    seen = any(version.record[:6] == record[:6] for version in versions)
    revised = (current if seen else record)._replace(at=at)
    return None if revised == current else revised
