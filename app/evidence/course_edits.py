"""Changes to a course that depend on its evidence: renaming an item, and deleting an unused question."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from app.access import audit
from app.access.callers import Caller
from app.access.limits import lifted
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.items import rename_in_course
from app.courses.questions import stored_questions
from app.courses.schemas import RemovedItem
from app.courses.tables import questions
from app.courses.versions import lock_course, renew_version
from app.errors import Conflict, NotFound
from app.evidence.log import move_item
from app.evidence.reading import count_by_item, count_by_question, used_questions


def removed_items(connection: Connection, compiled: CompiledCourse) -> list[RemovedItem]:
    """The items that the course no longer has, but that records or mappings still name. Most held first."""
    course_pk = compiled.course.pk
    held = Counter(
        {k: count for k, count in count_by_item(connection, course_pk).items() if k not in compiled.items}
    )
    mapped = [
        (key, item)
        for key, question in stored_questions(connection, course_pk).items()
        for item in question.items or ()
        if item not in compiled.items
    ]
    answers = count_by_question(connection, course_pk) if mapped else {}
    for key, item in mapped:
        held[item] += 0 if key in compiled.questions else answers.get(key, 0)
    mappings = Counter(item for _, item in mapped)
    return [RemovedItem(id=item, held=count, questions=mappings[item]) for item, count in held.most_common()]


def rename_item(connection: Connection, caller: Caller, course_pk: int, old: str, new: str) -> None:
    """Give an item a new id, or move a removed item's records and mappings onto the item `new`."""
    compiled = compiled_version(connection, lock_course(connection, course_pk))
    if new in compiled.items and new in (old, compiled.renamed.get(old)):
        return
    with lifted(connection):
        if old not in compiled.items and old not in (item.id for item in removed_items(connection, compiled)):
            raise NotFound(f"This course has no item {old!r}.")
        rename_in_course(connection, caller, course_pk, old, new)
        move_item(connection, course_pk, old, new)


def unused_questions(connection: Connection, course_pk: int, ids: Collection[str]) -> set[str]:
    """Those of `ids` that have no record, not even a voided one, and no parts."""
    own = questions.c.course_pk == course_pk
    parents = select(questions.c.parent).where(own, questions.c.parent.is_not(None))
    query = select(questions.c.name, questions.c.id).where(
        own, questions.c.name.in_(ids), questions.c.name.not_in(parents)
    )
    with lifted(connection):
        used = used_questions(connection, course_pk)
    return {row.name for row in connection.execute(query) if row.id not in used}


def delete_question(connection: Connection, caller: Caller, course_pk: int, question_id: str) -> None:
    course = lock_course(connection, course_pk)
    if not stored_questions(connection, course_pk, [question_id]):
        raise NotFound(f"This course has no question {question_id!r}.")
    if not unused_questions(connection, course_pk, [question_id]):
        raise Conflict(
            f"{question_id!r} has answers or parts, so it stays. Without items, it does not count."
        )
    connection.execute(
        delete(questions).where(questions.c.course_pk == course_pk, questions.c.name == question_id)
    )
    renew_version(connection, course)
    audit.record(connection, caller, "course.delete_question", course=course.id)
