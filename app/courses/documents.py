"""Creating, replacing, reading and deleting a course as a whole document."""

from typing import Any

from sqlalchemy import Connection, select, update

from app.access import audit, members
from app.access.callers import Caller, no_such_course, reaches, within_reach
from app.courses import questions
from app.courses.compiled import CompiledCourse, compile_course, compiled_version, load_compiled
from app.courses.external_ids import read_ties, replace_ties
from app.courses.schemas import CourseDocument, CoursePage, CourseSummary
from app.courses.tables import courses
from app.courses.versions import find_course, lock_course, new_version, renew_version
from app.errors import Invalid
from app.kit.db.database import Database, upsert
from app.kit.fields import is_course_id
from app.kit.paging import Page, read_page

COURSE_ID_RULE = (
    "A course's id is up to 64 letters (a to z), digits, dots, hyphens or underscores, "
    "and begins with a letter or digit."
)


def save_course(database: Database, caller: Caller, course_id: str, document: CourseDocument) -> bool:
    """Check a course and store it. Gives True if it is new."""
    check_course(document)
    return database.write(lambda connection: put_course(connection, caller, course_id, document))


def course_to_replace(database: Database, caller: Caller, course_id: str) -> CompiledCourse | None:
    """What saving under this id would replace, if anything."""
    if not is_course_id(course_id):
        raise Invalid(COURSE_ID_RULE)
    with database.read() as connection:
        course_pk = connection.scalar(select(courses.c.id).where(courses.c.name == course_id))
        if course_pk and not reaches(connection, caller, course_id):
            raise no_such_course(course_id)
        return load_compiled(connection, course_pk) if course_pk else None


def check_course(document: CourseDocument) -> None:
    """Compile the course, which refuses a bad one. That can take seconds, so it precedes the write."""
    questions.check_questions(document.questions or [], items={item.id for item in document.items})
    compile_course(document.items, {})


def put_course(connection: Connection, caller: Caller, course_id: str, document: CourseDocument) -> bool:
    """Store a document that `check_course` has passed. Gives True if the course is new."""
    values: dict[str, Any] = {
        "title": document.title,
        "items": [item.model_dump(exclude_unset=True) for item in document.items],
    }
    if document.calibration is not None:
        values["calibration"] = document.calibration
    creation = upsert(connection, courses).values(name=course_id, version=new_version(), clock=0, **values)
    created = (
        connection.execute(creation.on_conflict_do_nothing().returning(courses.c.id)).first() is not None
    )
    course = lock_course(connection, find_course(connection, course_id).pk)
    ids = lasting = {item.id for item in document.items}
    if not created:
        if not reaches(connection, caller, course_id):
            raise no_such_course(course_id)
        before = compiled_version(connection, course)
        lasting = ids & before.items.keys()
        values["renamed"] = {old: new for old, new in before.renamed.items() if old not in ids} or None
        connection.execute(update(courses).where(courses.c.id == course.pk).values(values))
    else:
        members.course_created(connection, caller, course_id)
    if document.questions is not None:
        questions.replace_questions(connection, course.pk, document.questions, lasting=lasting)
    if document.external_ids is not None:
        replace_ties(connection, caller, course.pk, document.external_ids)
    renew_version(connection, course)
    action = "course.create" if created else "course.replace"
    audit.record(connection, caller, action, course=course_id, detail=f"{len(document.items)} items")
    return created


def read_course(connection: Connection, course_pk: int) -> CourseDocument:
    """Dumped with `exclude_unset`, the result equals the document that was sent."""
    compiled = load_compiled(connection, course_pk)
    optional: dict[str, Any] = {
        "title": compiled.title,
        "questions": questions.declared_questions(connection, compiled) or None,
        "calibration": connection.scalar(select(courses.c.calibration).where(courses.c.id == course_pk)),
        "external_ids": read_ties(connection, course_pk) or None,
    }
    given = {field: value for field, value in optional.items() if value is not None}
    return CourseDocument.model_construct(items=list(compiled.items.values()), **given)


def list_courses(connection: Connection, caller: Caller, *, page: Page) -> CoursePage:
    query = select(courses.c.name, courses.c.title).where(
        within_reach(caller, courses.c.name), ~courses.c.deleted
    )
    rows, cursor = read_page(connection, query, by=courses.c.name, page=page)
    return CoursePage(courses=[CourseSummary(id=row.name, title=row.title) for row in rows], next=cursor)


def set_title(connection: Connection, caller: Caller, course_pk: int, title: str | None) -> None:
    course = renew_version(connection, lock_course(connection, course_pk))
    connection.execute(update(courses).where(courses.c.id == course.pk).values(title=title))
    audit.record(connection, caller, "course.replace", course=course.id, detail="title")
