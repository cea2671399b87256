"""Creating, replacing, reading and deleting a course as a whole document."""

from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from app.access import audit, keys
from app.access.callers import Caller, no_such_course, reaches, within_reach
from app.access.tables import key_courses
from app.courses import questions
from app.courses.compiled import CompiledCourse, compile_course, compiled_version, load_compiled
from app.courses.schemas import CourseDocument, CoursePage, CourseSummary
from app.courses.tables import courses, external_ids
from app.courses.versions import find_course, lock_course, new_version, renew_version
from app.errors import Invalid, NotFound
from app.kit.db.database import Database, upsert
from app.kit.fields import is_course_id
from app.kit.paging import Page, read_page


def save_course(database: Database, caller: Caller, name: str, document: CourseDocument) -> bool:
    """Check a course and store it. Gives True if it is new."""
    check_course(document)
    return database.write(lambda connection: put_course(connection, caller, name, document))


def course_to_replace(database: Database, caller: Caller, name: str) -> CompiledCourse | None:
    """What saving under this id would replace, if anything."""
    if not is_course_id(name):
        raise Invalid("A course's id is a letter or digit, then up to 63 of those or of '.', '_' and '-'.")
    with database.read() as connection:
        try:
            course = find_course(connection, name)
        except NotFound:
            return None
        if not reaches(connection, caller, name):
            raise no_such_course(name)
        return compiled_version(connection, course)


def check_course(document: CourseDocument) -> None:
    """Compile the course, which refuses a bad one. That can take seconds, so it precedes the write."""
    questions.check_questions(document.questions or [], items={item.id for item in document.items})
    compile_course(document.items, {})


def put_course(connection: Connection, caller: Caller, name: str, document: CourseDocument) -> bool:
    """Store a document that `check_course` has passed. Gives True if the course is new."""
    values = {
        "title": document.title,
        "items": [item.model_dump(exclude_unset=True) for item in document.items],
    }
    creation = upsert(connection, courses).values(name=name, version=new_version(), clock=0, **values)
    created = (
        connection.execute(creation.on_conflict_do_nothing().returning(courses.c.id)).first() is not None
    )
    course = lock_course(connection, find_course(connection, name).pk)
    if not created:
        if not reaches(connection, caller, name):
            raise no_such_course(name)
        connection.execute(update(courses).where(courses.c.id == course.pk).values(values))
    elif caller.role != "admin" and caller.key_id is not None:
        keys.grant(connection, key_id=caller.key_id, course=name)
    if document.questions is not None:
        questions.replace_questions(connection, course, document.questions)
    if document.external_ids is not None:
        connection.execute(delete(external_ids).where(external_ids.c.course_pk == course.pk))
        for position, external_id in enumerate(document.external_ids):
            row = {"course_pk": course.pk, "position": position, "external_id": external_id}
            connection.execute(insert(external_ids), row)
    renew_version(connection, course)
    action = "course.create" if created else "course.replace"
    audit.record(connection, caller, action, course=name, detail=f"{len(document.items)} items")
    return created


def read_course(connection: Connection, course_pk: int) -> CourseDocument:
    """Dump it with `exclude_unset`, and it reads as it was sent."""
    compiled = load_compiled(connection, course_pk)
    external = select(external_ids.c.external_id).where(external_ids.c.course_pk == course_pk)
    optional: dict[str, Any] = {
        "title": compiled.title,
        "questions": questions.declared_questions(connection, compiled) or None,
        "external_ids": list(connection.scalars(external.order_by(external_ids.c.position))) or None,
    }
    given = {field: value for field, value in optional.items() if value is not None}
    return CourseDocument.model_construct(items=list(compiled.items.values()), **given)


def list_courses(connection: Connection, caller: Caller, *, page: Page) -> CoursePage:
    query = select(courses.c.name, courses.c.title).where(within_reach(caller, courses.c.name))
    rows, cursor = read_page(connection, query, by=courses.c.name, page=page)
    return CoursePage(courses=[CourseSummary(id=name, title=title) for name, title in rows], next=cursor)


def delete_course(connection: Connection, caller: Caller, course_pk: int) -> None:
    """Everything in the course goes with it, and so does every key's right to a course of that id."""
    course = lock_course(connection, course_pk)
    connection.execute(delete(courses).where(courses.c.id == course.pk))
    connection.execute(delete(key_courses).where(key_courses.c.course == course.id))
    audit.record(connection, caller, "course.delete", course=course.id)
