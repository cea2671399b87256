"""A course's questions, and the items that each one tests."""

from collections import Counter
from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.schemas import QuestionDocument, QuestionPage
from app.courses.tables import questions
from app.courses.versions import Course, lock_course, renew_version
from app.errors import Forbidden, Invalid, name_some
from app.kit.db.database import chunks, upsert
from app.kit.paging import Page, read_page

_BY_ID = select(questions.c.name, questions.c.id, questions.c.text, questions.c.parent).where(
    questions.c.course_pk == bindparam("course"), questions.c.name.in_(bindparam("ids", expanding=True))
)


class Description(NamedTuple):
    """What an LMS tells of a question. A mapping on `parent` covers it while it has none of its own."""

    text: str | None = None
    parent: str | None = None


class StoredQuestion(NamedTuple):
    items: Sequence[str] = ()  # its own that the course still has, without those of its parent
    declared: Sequence[str] | None = None  # as last stated, removed items included
    text: str | None = None
    parent: str | None = None


def check_questions(listed: Sequence[QuestionDocument], *, items: Container[str]) -> None:
    if repeated := [key for key, count in Counter(question.id for question in listed).items() if count > 1]:
        raise Invalid(f"These questions are listed more than once: {name_some(repeated)}.")
    for question in listed:
        if unknown := [item for item in question.items if item not in items]:
            raise Invalid(
                f"Question {question.id!r} names items that the course lacks: {name_some(unknown)}."
            )
        if len(set(question.items)) < len(question.items):
            raise Invalid(f"Question {question.id!r} names an item twice.")


def map_questions(
    connection: Connection, caller: Caller, course_pk: int, listed: Sequence[QuestionDocument]
) -> None:
    """Add questions or change their items, leaving all others alone. Held evidence on them counts at once."""
    course = lock_course(connection, course_pk)
    compiled = compiled_version(connection, course)
    check_questions(listed, items=compiled.items)
    changed = [q.id for q in listed if set(q.items) != set(compiled.questions.get(q.id, ()))]
    if caller.role == "lms" and (remapped := [key for key in changed if key in compiled.questions]):
        raise Forbidden(f"An lms key may add questions, but not change the items of {name_some(remapped)}.")
    last = connection.scalar(select(func.max(questions.c.position)).where(questions.c.course_pk == course.pk))
    _store(connection, _rows(course, listed, first_position=0 if last is None else last + 1))
    # An LMS may send its questions before every quiz, and that should not rebuild the whole class.
    if changed:
        renew_version(connection, course)
        audit.record(
            connection, caller, "course.map_questions", course=course.id, detail=f"{len(changed)} questions"
        )


def replace_questions(connection: Connection, course: Course, listed: Sequence[QuestionDocument]) -> None:
    """Make `listed` the whole map. The rows of other questions stay, since evidence refers to them."""
    connection.execute(
        update(questions).where(questions.c.course_pk == course.pk).values(items=None, position=None)
    )
    _store(connection, _rows(course, listed, first_position=0))


def stored_questions(connection: Connection, compiled: CompiledCourse) -> dict[str, StoredQuestion]:
    """Every question declared or seen, by id, the declared ones in the document's order."""
    query = select(*questions.c["name", "items", "text", "parent"]).order_by(questions.c.position)
    rows = connection.execute(query.where(questions.c.course_pk == compiled.course.pk))
    return {
        key: StoredQuestion([item for item in listed or () if item in compiled.items], listed, text, parent)
        for key, listed, text, parent in rows
    }


def declared_questions(connection: Connection, compiled: CompiledCourse) -> list[QuestionDocument]:
    """The questions of the course document, without the items that have since been removed."""
    return [
        QuestionDocument(
            id=key, items=list(question.items), **({"text": question.text} if question.text else {})
        )
        for key, question in stored_questions(connection, compiled).items()
        if question.items or question.declared == []
    ]


def list_questions(connection: Connection, compiled: CompiledCourse, *, page: Page) -> QuestionPage:
    """Every question declared or seen, with the items it counts on: none while it is unmapped."""
    query = select(questions.c.name, questions.c.text).where(questions.c.course_pk == compiled.course.pk)
    rows, cursor = read_page(connection, query, by=questions.c.name, page=page)
    listed = [
        QuestionDocument(id=key, items=list(compiled.questions.get(key, ())), text=text) for key, text in rows
    ]
    return QuestionPage(questions=listed, next=cursor)


def question_rows(connection: Connection, compiled: CompiledCourse, ids: Collection[str]) -> dict[str, int]:
    """The primary key of each question of a locked course. Its row is made if the question is new."""
    rows = {key: compiled.question_rows[key] for key in ids if key in compiled.question_rows}
    for some in chunks([key for key in ids if key not in rows]):
        found = connection.execute(_BY_ID, {"course": compiled.course.pk, "ids": some})
        rows.update((row.name, row.id) for row in found)
    if new := [{"course_pk": compiled.course.pk, "name": key} for key in ids if key not in rows]:
        made = connection.execute(insert(questions).returning(questions.c.name, questions.c.id), new)
        rows.update((key, row) for key, row in made)
    return rows


def describe_questions(
    connection: Connection, course_pk: int, descriptions: Mapping[str, Description]
) -> None:
    """Note questions' text and parents, making those that are new. None leaves a field as it is."""
    course = lock_course(connection, course_pk)
    known: dict[str, Description] = {}
    for some in chunks(list(descriptions)):
        found = connection.execute(_BY_ID, {"course": course.pk, "ids": some})
        known.update((row.name, Description(row.text, row.parent)) for row in found)
    rows, reparented = [], False
    for key, told in descriptions.items():
        before = known.get(key, Description())
        text = (told.text or "").replace("\x00", "")[:10_000]
        after = Description(text or before.text, told.parent or before.parent)
        if after != known.get(key):
            rows.append({"course_pk": course.pk, "name": key, **after._asdict()})
            reparented |= after.parent != before.parent
    _store(connection, rows)
    if reparented:
        renew_version(connection, course)


def _rows(course: Course, listed: Sequence[QuestionDocument], *, first_position: int) -> list[dict[str, Any]]:
    return [
        {"course_pk": course.pk, "name": q.id, "items": q.items, "text": q.text, "position": position}
        for position, q in enumerate(listed, first_position)
    ]


def _store(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert or update questions. A null leaves a column as it is, and a question keeps its position."""
    if rows:
        statement = upsert(connection, questions)
        new, old = statement.excluded, questions.c
        values = {column: func.coalesce(new[column], old[column]) for column in ("items", "text", "parent")}
        values["position"] = func.coalesce(old.position, new.position)
        connection.execute(
            statement.on_conflict_do_update(index_elements=old["course_pk", "name"], set_=values), rows
        )
