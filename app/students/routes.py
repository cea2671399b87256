from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging
from app.access.guard import allow, api_router
from app.access.schemas import NewToken
from app.kit import times
from app.kit.fields import Id
from app.students import aliases, changes, directory, tokens
from app.students.schemas import Aliases, GroupChange, Profile, StudentDocument, StudentPage, TokenRequest

router = api_router("/v1/courses/{course}/students", "Students")


@router.get("", openapi_extra=allow("teacher"))
def list_students(
    course_pk: CoursePk,
    database: Db,
    page: Paging,
    section: Id | None = None,
    at: times.Time | None = None,
    leavers: bool = False,
) -> StudentPage:
    """The class now, or at the time `at`. `leavers` adds those who had left by then."""
    then = None if at is None else times.to_microseconds(at)
    with database.read() as connection:
        listed, cursor = directory.list_students(
            connection, course_pk, section=section, at=then, leavers=leavers, page=page
        )
        return StudentPage(students=directory.describe_students(connection, listed), next=cursor)


@router.patch("", status_code=204, openapi_extra=allow("teacher"))
def change_students(change: GroupChange, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Move students to a section, or let them leave or come back. Earlier views stay as they were."""
    database.write(lambda connection: changes.change_students(connection, caller, course_pk, change))


@router.get("/{student}", openapi_extra=allow("teacher"))
def read_student(student: Id, course_pk: CoursePk, database: Db) -> StudentDocument:
    """A student, found by any of their ids."""
    with database.read() as connection:
        found = directory.find_student(connection, course_pk, student)
        return directory.describe_students(connection, [found])[0]


@router.put("/{student}", openapi_extra=allow("teacher"))
def save_student(
    student: Id, profile: Profile, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> StudentDocument:
    """Set a name or a section, or let a student leave. A new id makes a student with no answers yet."""
    database.write(lambda connection: directory.save_profile(connection, caller, course_pk, student, profile))
    return read_student(student, course_pk, database)


@router.post("/{student}/aliases", openapi_extra=allow("teacher"))
def add_aliases(
    student: Id, body: Aliases, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> StudentDocument:
    """Declare other ids to be this student. Mastery then reads as if there had been one id all along."""
    database.write(lambda connection: aliases.merge(connection, caller, course_pk, student, body.aliases))
    return read_student(student, course_pk, database)


@router.delete("/{student}/aliases/{alias}", status_code=204, openapi_extra=allow("teacher"))
def remove_alias(student: Id, alias: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Undo a merge. The alias is a student again, with the evidence that came under it."""
    database.write(lambda connection: aliases.split(connection, caller, course_pk, student, alias))


@router.post("/{student}/tokens", status_code=201, openapi_extra=allow("teacher", "lms"))
def create_token(
    student: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller, body: TokenRequest | None = None
) -> NewToken:
    """A key that reads this student's figures and asks for their next question. A new id makes a student."""
    hours = (body or TokenRequest()).hours
    return database.write(
        lambda connection: tokens.give_token(connection, caller, course_pk, student, hours=hours)
    )


@router.delete("/{student}/tokens", status_code=204, openapi_extra=allow("teacher", "lms"))
def withdraw_tokens(student: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """End all of this student's tokens and links, at once."""
    database.write(lambda connection: tokens.withdraw_tokens(connection, caller, course_pk, student))
