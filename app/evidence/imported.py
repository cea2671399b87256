"""An import's claims. They come into force, and leave it, in one short commit, however many they are."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, exists, select

from app.courses.versions import Course, renew_version
from app.evidence.claims import Claim
from app.evidence.history import CLAIMS, to_claim
from app.evidence.tables import evidence, withheld_imports
from app.kit.db.database import upsert
from app.students.tables import students


def withhold(connection: Connection, course: Course, import_id: int) -> None:
    """Keep an import's claims out of force. If they were in force, renew the course's version."""
    statement = upsert(connection, withheld_imports).on_conflict_do_nothing()
    connection.execute(statement, {"import_id": import_id, "course_pk": course.pk})


def release(connection: Connection, course: Course, import_id: int) -> None:
    """Put in force whatever claims an import has, which outdates every overlay of the locked course."""
    connection.execute(delete(withheld_imports).where(withheld_imports.c.import_id == import_id))
    renew_version(connection, course)


def withheld(connection: Connection) -> list[int]:
    return list(connection.scalars(select(withheld_imports.c.import_id)))


def delete_claims(connection: Connection, import_id: int, *, limit: int) -> list[tuple[int, int | None]]:
    """Delete some of a withheld import's claims. Gives the rows of each one's student id and question."""
    some = connection.scalars(
        select(evidence.c.id).where(evidence.c.import_id == import_id).limit(limit)
    ).all()
    deleted = (
        delete(evidence).where(evidence.c.id.in_(some)).returning(*evidence.c["student_pk", "question_pk"])
    )
    return [(student_pk, question_pk) for student_pk, question_pk in connection.execute(deleted)]


def imports_with(connection: Connection, id_pks: Collection[int]) -> set[int]:
    """The imports that have a claim under any of these student ids."""
    query = select(evidence.c.import_id).where(evidence.c.student_pk.in_(id_pks)).distinct()
    return set(filter(None, connection.scalars(query)))


def without_claims(connection: Connection, id_pks: Collection[int]) -> list[int]:
    unused = ~exists().where(evidence.c.student_pk == students.c.id)
    return list(connection.scalars(select(students.c.id).where(students.c.id.in_(id_pks), unused)))


def sample_claims(connection: Connection, import_id: int, *, limit: int) -> list[Claim]:
    return list(
        map(to_claim, connection.execute(CLAIMS.where(evidence.c.import_id == import_id).limit(limit)))
    )
