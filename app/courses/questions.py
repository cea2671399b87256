"""A course's questions, and the items that each one tests."""

from collections import Counter
from collections.abc import Collection, Container, Mapping, Sequence
from typing import NamedTuple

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

_ITEMS = questions.c["items"]
_NAMED = select(questions.c.name, questions.c.id, questions.c.text, questions.c.parent).where(
    questions.c.course_pk == bindparam("course"), questions.c.name.in_(bindparam("names", expanding=True))
)


class Description(NamedTuple):
    """What an LMS tells of a question. A mapping on `parent` covers it while it has none of its own."""

    text: str | None = None
    parent: str | None = None


def check_questions(listed: Sequence[QuestionDocument], *, items: Container[str]) -> None:
    if repeated := [name for name, count in Counter(question.id for question in listed).items() if count > 1]:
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
    if caller.role == "lms" and (remapped := [name for name in changed if name in compiled.questions]):
        raise Forbidden(f"An lms key may add questions, but not change the items of {name_some(remapped)}.")
    last = connection.scalar(select(func.max(questions.c.position)).where(questions.c.course_pk == course.pk))
    _declare(connection, course, listed, first_position=0 if last is None else last + 1)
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
    _declare(connection, course, listed, first_position=0)


def declared_questions(connection: Connection, compiled: CompiledCourse) -> list[QuestionDocument]:
    """The questions of the course document, without the items that have since been removed."""
    query = select(questions.c.name, _ITEMS, questions.c.text).where(
        questions.c.course_pk == compiled.course.pk, _ITEMS.is_not(None)
    )
    documents = []
    for name, listed, text in connection.execute(query.order_by(questions.c.position)):
        remaining = [item for item in listed if item in compiled.items]
        if remaining or not listed:
            documents.append(QuestionDocument(id=name, items=remaining, **({"text": text} if text else {})))
    return documents


def list_questions(connection: Connection, compiled: CompiledCourse, *, page: Page) -> QuestionPage:
    """Every question declared or seen, with the items it counts on: none while it is unmapped."""
    query = select(questions.c.name, questions.c.text).where(questions.c.course_pk == compiled.course.pk)
    rows, cursor = read_page(connection, query, by=questions.c.name, page=page)
    listed = [
        QuestionDocument(id=name, items=list(compiled.questions.get(name, ())), text=text)
        for name, text in rows
    ]
    return QuestionPage(questions=listed, next=cursor)


def question_rows(connection: Connection, compiled: CompiledCourse, names: Collection[str]) -> dict[str, int]:
    """The row of each question of a locked course, made if the question is new."""
    rows = {name: compiled.question_rows[name] for name in names if name in compiled.question_rows}
    for some in chunks([name for name in names if name not in rows]):
        found = connection.execute(_NAMED, {"course": compiled.course.pk, "names": some})
        rows.update((row.name, row.id) for row in found)
    if new := [{"course_pk": compiled.course.pk, "name": name} for name in names if name not in rows]:
        made = connection.execute(insert(questions).returning(questions.c.name, questions.c.id), new)
        rows.update((name, row) for name, row in made)
    return rows


def describe_questions(
    connection: Connection, course_pk: int, descriptions: Mapping[str, Description]
) -> None:
    """Note questions' text and parents, making those that are new. None leaves a field as it is."""
    course = lock_course(connection, course_pk)
    known: dict[str, Description] = {}
    for some in chunks(list(descriptions)):
        found = connection.execute(_NAMED, {"course": course.pk, "names": some})
        known.update((row.name, Description(row.text, row.parent)) for row in found)
    rows, reparented = [], False
    for name, told in descriptions.items():
        before = known.get(name, Description())
        text = (told.text or "").replace("\x00", "")[:10_000]
        after = Description(text or before.text, told.parent or before.parent)
        if after != known.get(name):
            rows.append({"course_pk": course.pk, "name": name, **after._asdict()})
            reparented |= after.parent != before.parent
    if rows:
        statement = upsert(connection, questions)
        news = {"text": statement.excluded.text, "parent": statement.excluded.parent}
        connection.execute(
            statement.on_conflict_do_update(index_elements=questions.c["course_pk", "name"], set_=news), rows
        )
    if reparented:
        renew_version(connection, course)


def _declare(
    connection: Connection, course: Course, listed: Sequence[QuestionDocument], *, first_position: int
) -> None:
    if not listed:
        return
    statement = upsert(connection, questions)
    news = {
        "items": statement.excluded["items"],
        "text": func.coalesce(statement.excluded.text, questions.c.text),
        "position": func.coalesce(questions.c.position, statement.excluded.position),
    }
    rows = [
        {"course_pk": course.pk, "name": q.id, "items": q.items, "text": q.text, "position": position}
        for position, q in enumerate(listed, first_position)
    ]
    connection.execute(
        statement.on_conflict_do_update(index_elements=questions.c["course_pk", "name"], set_=news), rows
    )
