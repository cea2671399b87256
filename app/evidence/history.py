"""Reading the claims in force from the log, whether or not they count."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, bindparam, literal_column, select

from app.courses.tables import questions
from app.evidence.claims import RECORD_KINDS, SOURCES, Claim
from app.evidence.records import Record
from app.evidence.tables import evidence, in_course, withheld_imports
from app.kit.db.database import chunks
from app.students.directory import OWNER
from app.students.tables import students

STUDENTS_AT_ONCE = 200
_ROW = itemgetter(17)


def numbers(values: Sequence[int]) -> list[Any]:
    """Constants for an IN list. Written into the statement, they cost nothing on each execution."""
    return [literal_column(str(value)) for value in values]


IN_FORCE = evidence.c.import_id.is_(None) | evidence.c.import_id.not_in(select(withheld_imports.c.import_id))
# Naming every source lets the index of a student's rows be searched by row too.
ANY_SOURCE = evidence.c.source.in_(numbers(SOURCES))
IS_RECORD = evidence.c.kind.in_(numbers(RECORD_KINDS))
_OWNERS = bindparam("owners", type_=students.c.id.type, expanding=True)
# Every id of the students in the parameter `owners`.
OF_OWNERS = students.c.id.in_(_OWNERS) | students.c.primary_id.in_(_OWNERS)

# What `to_claim` reads. The last column is the student's primary row.
CLAIMS = (
    select(
        students.c.name.label("student"),
        questions.c.name.label("question"),
        *evidence.c["item", "score", "state", "likelihood", "at", "record_id", "attempt", "points", "hints"],
        *evidence.c["source", "kind", "at_sent", "span", "test", "import_id", "id"],
        OWNER.label("owner"),
    )
    .select_from(evidence.outerjoin(students).outerjoin(questions, questions.c.id == evidence.c.question_pk))
    .where(IN_FORCE)
)
_BY_ID = CLAIMS.where(
    in_course(bindparam("course")), evidence.c.record_id.in_(bindparam("ids", expanding=True))
)
_BY_OWNER = CLAIMS.where(evidence.c.student_pk.in_(select(students.c.id).where(OF_OWNERS).correlate(None)))


def to_claim(row: Sequence[Any]) -> Claim:
    record = Record._make(row[:11])
    if record.likelihood:
        record = record._replace(likelihood=tuple(record.likelihood))
    return Claim(record, *row[11:18])


def claims_by_id(connection: Connection, course_pk: int, ids: Collection[str]) -> dict[str, list[Claim]]:
    """The claims under each record id that is known, oldest first."""
    found = defaultdict(list)
    for some in chunks(list(ids)):
        for row in sorted(connection.execute(_BY_ID, {"course": course_pk, "ids": some}), key=_ROW):
            found[row[7]].append(to_claim(row))
    return dict(found)


def claims_by_student(
    connection: Connection, student_pks: Collection[int]
) -> Iterator[tuple[int, list[Claim]]]:
    """Each student's claims under all their ids, oldest first."""
    for some in chunks(list(student_pks), STUDENTS_AT_ONCE):
        found: dict[int, list[Claim]] = {student_pk: [] for student_pk in some}
        for row in sorted(connection.execute(_BY_OWNER, {"owners": some}).all(), key=_ROW):
            found[row[18]].append(to_claim(row))
        yield from found.items()
