"""Copying a course for next term."""

from sqlalchemy import Connection, insert, literal, select

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import load_compiled
from app.courses.documents import put_course
from app.courses.parameters import activate_parameters, add_parameters
from app.courses.schemas import CourseDocument
from app.courses.setup.schemas import CopyRequest
from app.courses.tables import parameter_versions, questions
from app.courses.versions import find_course, renew_version
from app.errors import Conflict


def copy_course(connection: Connection, caller: Caller, course_pk: int, request: CopyRequest) -> int:
    """Copy the items, the question map and the parameters in use, but no student. Gives the copy's pk."""
    source = load_compiled(connection, course_pk)
    document = CourseDocument(
        title=request.title or source.title,
        items=list(source.items.values()),
        external_ids=request.external_ids,
    )
    # Raising rolls back the replacement that `put_course` has made.
    if not put_course(connection, caller, request.id, document):
        raise Conflict(f"There is a course {request.id!r} already. Choose another id for the copy.")
    copy = find_course(connection, request.id)

    columns = ("name", "items", "position", "text", "parent")
    rows = select(literal(copy.pk), *questions.c[columns]).where(questions.c.course_pk == course_pk)
    connection.execute(insert(questions).from_select(["course_pk", *columns], rows))
    renew_version(connection, copy)

    in_use = select(parameter_versions).where(
        parameter_versions.c.course_pk == course_pk, parameter_versions.c.active
    )
    if fitted := connection.execute(in_use).first():
        number = add_parameters(connection, copy.pk, parameters=fitted.parameters, report=fitted.report)
        activate_parameters(connection, caller, copy.pk, number=number)
    audit.record(connection, caller, "course.copy", course=copy.id, detail=f"from {source.course.id}")
    return copy.pk
