from typing import Annotated

from fastapi import Path, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.courses import deletion, documents, questions
from app.courses.compiled import load_compiled
from app.courses.schemas import CourseDocument, CoursePage, ItemName, QuestionPage, Questions, RemovedItems
from app.courses.versions import find_course
from app.evidence import course_edits
from app.intake.xapi.deciding import follow_ties
from app.kit.fields import COURSE_ID_PATTERN, Id

router = api_router("/v1/courses", "Courses")


@router.get("", openapi_extra=allow("teacher", "lms"))
def list_courses(database: Db, caller: CurrentCaller, page: Paging) -> CoursePage:
    """The courses that this key reaches."""
    with database.read() as connection:
        return documents.list_courses(connection, caller, page=page)


@router.put(
    "/{course}",
    openapi_extra=allow("teacher", creates=True),
    response_model_exclude_unset=True,
    responses={201: {"model": CourseDocument, "description": "Created"}},
)
def put_course(
    course: Annotated[str, Path(pattern=COURSE_ID_PATTERN, examples=["cpp"])],
    document: CourseDocument,
    response: Response,
    database: Db,
    caller: CurrentCaller,
) -> CourseDocument:
    """Create a course or replace it. A replacement keeps all evidence; that on a removed item is held."""
    if documents.save_course(database, caller, course, document):
        response.status_code = 201
    if document.external_ids:
        follow_ties(database)
    with database.read() as connection:
        return documents.read_course(connection, find_course(connection, course).pk)


@router.get("/{course}", openapi_extra=allow("teacher", "lms"), response_model_exclude_unset=True)
def read_course(course_pk: CoursePk, database: Db) -> CourseDocument:
    with database.read() as connection:
        return documents.read_course(connection, course_pk)


@router.delete("/{course}", status_code=204, openapi_extra=allow("owner"))
def delete_course(course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Delete a course with its students and all their evidence. It cannot be undone."""
    # A proxy commonly gives up on a reply after 60 seconds.
    deletion.delete_course(database, caller, course_pk, wait=50)


@router.post("/{course}/questions", status_code=204, openapi_extra=allow("teacher", "lms"))
def add_questions(body: Questions, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Add questions, or as a teacher change their items. Held evidence on them counts at once."""
    database.write(lambda connection: questions.map_questions(connection, caller, course_pk, body.questions))


@router.get("/{course}/questions", openapi_extra=allow("teacher", "lms"))
def list_questions(course_pk: CoursePk, database: Db, page: Paging) -> QuestionPage:
    """Every question declared or seen in evidence. One that waits for a mapping has no items."""
    with database.read() as connection:
        return questions.list_questions(connection, load_compiled(connection, course_pk), page=page)


@router.delete("/{course}/questions/{question}", status_code=204, openapi_extra=allow("teacher"))
def delete_question(question: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Delete a question that has no records and no parts. Any other is 409."""
    database.write(lambda connection: course_edits.delete_question(connection, caller, course_pk, question))


@router.post("/{course}/items/{item}/rename", status_code=204, openapi_extra=allow("teacher"))
def rename_item(item: Id, body: ItemName, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Change an item's id. Its records, mappings and calibration follow, as do records sent under the old id.

    For a removed item, name an item that the course has: the held records and the mappings move onto it.
    """
    database.write(lambda connection: course_edits.rename_item(connection, caller, course_pk, item, body.id))


@router.get("/{course}/removed-items", openapi_extra=allow("teacher"))
def list_removed_items(course_pk: CoursePk, database: Db) -> RemovedItems:
    """The items that the course no longer has, with the records that are held on each."""
    with database.read() as connection:
        return RemovedItems(
            items=course_edits.removed_items(connection, load_compiled(connection, course_pk))
        )
