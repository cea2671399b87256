"""Clearing what the list of imports may tell of a student who has been erased."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select, update

from app.courses.tables import questions
from app.evidence.imported import sample_claims
from app.evidence.reading import used_questions
from app.intake.files.tables import imports
from app.kit.db.database import chunks


def forget_student(
    connection: Connection, course_pk: int, their_imports: Collection[int], words: Collection[str]
) -> None:
    """`words` are those of the student's ids and name. Their claims must have been deleted."""

    def names_them(text: str | None) -> bool:
        return any(word in (text or "").casefold() for word in words)

    query = select(*imports.c["id", "status", "file_name", "quiz"]).where(imports.c.course_pk == course_pk)
    entries = connection.execute(query).all()
    # Nothing shows any more whom an undone import had.
    telling = [
        e.id for e in entries if e.id in their_imports or e.status != "done" or names_them(e.file_name)
    ]
    for some in chunks(telling):
        connection.execute(update(imports).where(imports.c.id.in_(some)).values(file_name=None, report=None))
    # A quiz is often named after its file, and a resit after the one student who sat it.
    for entry in entries:
        if names_them(entry.quiz) and not sample_claims(connection, entry.id, limit=1):
            connection.execute(update(imports).where(imports.c.id == entry.id).values(quiz=None, report=None))
            _drop_unanswered(connection, course_pk, f"{entry.quiz}/")


def _drop_unanswered(connection: Connection, course_pk: int, prefix: str) -> None:
    named = (questions.c.course_pk == course_pk) & questions.c.name.startswith(prefix, autoescape=True)
    unanswered = set(connection.scalars(select(questions.c.id).where(named))) - used_questions(
        connection, course_pk
    )
    for some in chunks(list(unanswered)):
        connection.execute(delete(questions).where(questions.c.id.in_(some)))
