"""A course's questions, and the items that each one tests."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence, Set
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, Stated, compiled_version
from app.courses.schemas import QuestionDocument, QuestionPage
from app.courses.tables import questions
from app.courses.versions import lock_course, renew_version
from app.errors import Forbidden, Invalid, name_some
from app.kit.db.database import chunks, upsert
from app.kit.paging import Page, read_page

_MAX_LABELS = 50


class Description(NamedTuple):
    """What an LMS tells of a question. A mapping on `parent` covers it while it has none of its own."""

    text: str | None = None
    parent: str | None = None
    labels: Sequence[str] | None = None  # its tags, categories or competencies


class StoredQuestion(NamedTuple):
    """A row of `questions`."""

    items: list[str] | None = None  # as last declared, removed items included; None if it was only seen
    position: int | None = None
    text: str | None = None
    parent: str | None = None
    labels: list[str] | None = None
    difficulty: float | None = None
    guess: float | None = None

    def items_in(self, course_items: Container[str]) -> list[str]:
        return [item for item in self.items or () if item in course_items]

    def document(self, question_id: str, items: Iterable[str]) -> QuestionDocument:
        optional: dict[str, Any] = {
            "text": self.text or None,
            "difficulty": self.difficulty,
            "guess": self.guess,
        }
        given = {field: value for field, value in optional.items() if value is not None}
        return QuestionDocument(id=question_id, items=list(items), **given)


_OF_COURSE = questions.c.course_pk == bindparam("course")
_AMONG = questions.c.name.in_(bindparam("ids", expanding=True))
_STORED = select(questions.c.name, *questions.c[StoredQuestion._fields]).where(_OF_COURSE)
_ALL, _SOME = _STORED.order_by(questions.c.position, questions.c.name), _STORED.where(_AMONG)
_PKS = select(questions.c.name, questions.c.id).where(_OF_COURSE, _AMONG)


def stored_questions(
    connection: Connection, course_pk: int, ids: Iterable[str] | None = None
) -> dict[str, StoredQuestion]:
    """Those of `ids` that the course has declared or seen, or else all, in the document's order."""
    if ids is None:
        rows = list(connection.execute(_ALL, {"course": course_pk}))
    else:
        parts = (connection.execute(_SOME, {"course": course_pk, "ids": some}) for some in chunks(list(ids)))
        rows = [row for part in parts for row in part]
    return {row.name: StoredQuestion(*row[1:]) for row in rows}


def store_questions(connection: Connection, course_pk: int, changed: Mapping[str, StoredQuestion]) -> None:
    """Insert or overwrite questions of a locked course."""
    if changed:
        statement = upsert(connection, questions)
        values = {column: statement.excluded[column] for column in StoredQuestion._fields}
        connection.execute(
            statement.on_conflict_do_update(index_elements=questions.c["course_pk", "name"], set_=values),
            [{"course_pk": course_pk, "name": key, **row._asdict()} for key, row in changed.items()],
        )


def check_questions(listed: Sequence[QuestionDocument], *, items: Container[str]) -> None:
    if repeated := [key for key, times in Counter(question.id for question in listed).items() if times > 1]:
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
    """Add or change questions, leaving all others alone, and so too the fields that a question omits."""
    course = lock_course(connection, course_pk)
    compiled = compiled_version(connection, course)
    check_questions(listed, items=compiled.items)
    known = stored_questions(connection, course.pk, (question.id for question in listed))
    last = connection.scalar(select(func.max(questions.c.position)).where(_OF_COURSE), {"course": course.pk})
    rows, changed = {}, []
    for position, question in enumerate(listed, 0 if last is None else last + 1):
        before = known.get(question.id, StoredQuestion())
        after = rows[question.id] = before._replace(
            items=_with_removed_items(question.items, before, compiled.items),
            position=position if before.position is None else before.position,
            text=before.text if question.text is None else question.text,
            **question.model_dump(include=set(Stated._fields), exclude_unset=True),
        )
        remapped = set(question.items) != set(compiled.questions.get(question.id, ()))
        if remapped or (after.difficulty, after.guess) != (before.difficulty, before.guess):
            changed.append(question.id)
    if caller.role == "lms" and (mapped := [key for key in changed if key in compiled.questions]):
        raise Forbidden(f"An lms key may add questions, but not change {name_some(mapped)}.")
    store_questions(connection, course.pk, rows)
    # An LMS may send its questions before every quiz, and that should not rebuild the whole class.
    if changed:
        renew_version(connection, course)
        audit.record(
            connection, caller, "course.map_questions", course=course.id, detail=f"{len(changed)} questions"
        )


def replace_questions(
    connection: Connection, course_pk: int, listed: Sequence[QuestionDocument], *, lasting: Set[str]
) -> None:
    """Make `listed` the whole map. `lasting` are the items that the course has both before and after.

    A document cannot name a removed item, so mappings to one are kept for the day that it returns.
    The rows of questions that are not listed stay, since evidence refers to them.
    """
    known = stored_questions(connection, course_pk)
    rows, sent = {}, {question.id for question in listed}
    for key, before in known.items():
        if key not in sent and before.items is not None and (before.items_in(lasting) or not before.items):
            rows[key] = before._replace(items=None, position=None, difficulty=None, guess=None)
    kept = {question.position for key, question in known.items() if key not in sent and key not in rows}
    free = (position for position in count() if position not in kept)
    for question, position in zip(listed, free, strict=False):
        before = known.get(question.id, StoredQuestion())
        rows[question.id] = before._replace(
            items=_with_removed_items(question.items, before, lasting),
            position=position,
            text=before.text if question.text is None else question.text,
            difficulty=question.difficulty,
            guess=question.guess,
        )
    store_questions(connection, course_pk, {key: row for key, row in rows.items() if row != known.get(key)})


def _with_removed_items(sent: list[str], before: StoredQuestion, present: Container[str]) -> list[str]:
    """A mapping that is sent back as it was shown keeps the removed items that could not be shown."""
    return before.items if before.items and sent and sent == before.items_in(present) else sent


def declared_questions(connection: Connection, compiled: CompiledCourse) -> list[QuestionDocument]:
    """The questions of the course document, without the items that have since been removed."""
    return [
        question.document(key, items)
        for key, question in stored_questions(connection, compiled.course.pk).items()
        if (items := question.items_in(compiled.items)) or question.items == []
    ]


def list_questions(connection: Connection, compiled: CompiledCourse, *, page: Page) -> QuestionPage:
    """Every question declared or seen, with the items it counts on: none while it is unmapped."""
    query = _STORED.params(course=compiled.course.pk)
    rows, cursor = read_page(connection, query, by=questions.c.name, page=page)
    listed = [
        StoredQuestion(*row[1:]).document(row.name, compiled.questions.get(row.name, ())) for row in rows
    ]
    return QuestionPage(questions=listed, next=cursor)


def question_rows(connection: Connection, compiled: CompiledCourse, ids: Collection[str]) -> dict[str, int]:
    """The primary key of each question of a locked course. Its row is made if the question is new."""
    rows = {key: compiled.question_rows[key] for key in ids if key in compiled.question_rows}
    for some in chunks([key for key in ids if key not in rows]):
        found = connection.execute(_PKS, {"course": compiled.course.pk, "ids": some})
        rows.update((row.name, row.id) for row in found)
    if new := [{"course_pk": compiled.course.pk, "name": key} for key in ids if key not in rows]:
        made = connection.execute(insert(questions).returning(questions.c.name, questions.c.id), new)
        rows.update((key, row) for key, row in made)
    return rows


def describe_questions(
    connection: Connection, course_pk: int, descriptions: Mapping[str, Description]
) -> None:
    """Note what an LMS tells of questions, making those that are new. None leaves a field as it is."""
    course = lock_course(connection, course_pk)
    known = stored_questions(connection, course.pk, descriptions)
    rows, reparented = {}, False
    for key, told in descriptions.items():
        before = known.get(key, StoredQuestion())
        labels = before.labels if told.labels is None else [_storable(label, 200) for label in told.labels]
        after = before._replace(
            text=_storable(told.text or "", 10_000) or before.text,
            parent=told.parent or before.parent,
            labels=labels and labels[:_MAX_LABELS],
        )
        if after != known.get(key):
            rows[key] = after
            reparented |= after.parent != before.parent
    store_questions(connection, course.pk, rows)
    if reparented:
        renew_version(connection, course)


def _storable(text: str, length: int) -> str:
    return text.replace("\x00", "")[:length]
