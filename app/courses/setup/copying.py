"""Copying a course for next term."""

from sqlalchemy import Connection, insert, literal, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import load_compiled
from app.courses.parameters import activate_parameters, add_parameters, visible_report
from app.courses.questions import store_questions, stored_questions
from app.courses.schemas import CourseDocument
from app.courses.setup.creating import Created, create_course, put_new_course
from app.courses.setup.schemas import CopyRequest
from app.courses.tables import courses, parameter_versions, question_banks
from app.courses.versions import Course, find_course, renew_version
from app.errors import validated


def copy_course(connection: Connection, caller: Caller, course_pk: int, request: CopyRequest) -> int:
    """Copy the items, the question map and the parameters in use, but no student. Gives the copy's pk."""
    source = load_compiled(connection, course_pk)
    document = CourseDocument(
        title=request.title or source.title,
        items=list(source.items.values()),
        external_ids=request.external_ids,
    )
    put_new_course(connection, caller, request.id, document)
    return _copy_contents(connection, caller, source.course, find_course(connection, request.id))


def copy_under_title(connection: Connection, caller: Caller, course_pk: int, title: str | None) -> Created:
    """Copy a course under an id that is made from the title. A second request gives the same copy."""
    source = load_compiled(connection, course_pk)
    document = validated(CourseDocument, {"title": title, "items": list(source.items.values())})
    created = create_course(connection, caller, document, besides_pk=course_pk)
    if not created.is_repeat:
        _copy_contents(connection, caller, source.course, find_course(connection, created.course_id))
    return created


def _copy_contents(connection: Connection, caller: Caller, source: Course, copy: Course) -> int:
    course_pk = source.pk
    store_questions(connection, copy.pk, stored_questions(connection, course_pk))
    bank = select(literal(copy.pk), question_banks.c.questions).where(question_banks.c.course_pk == course_pk)
    connection.execute(insert(question_banks).from_select(["course_pk", "questions"], bank))
    settings = connection.execute(
        select(*courses.c["calibration", "renamed"]).where(courses.c.id == course_pk)
    )
    connection.execute(update(courses).where(courses.c.id == copy.pk).values(settings.one()._asdict()))
    renew_version(connection, copy)

    in_use = select(parameter_versions).where(
        parameter_versions.c.course_pk == course_pk, parameter_versions.c.active
    )
    if fitted := connection.execute(in_use).first():
        report = visible_report(connection, fitted.report)
        number = add_parameters(connection, copy.pk, parameters=fitted.parameters, report=report)
        activate_parameters(connection, caller, copy.pk, number=number)
    audit.record(connection, caller, "course.copy", course=copy.id, detail=f"from {source.id}")
    return copy.pk
