"""Storing the demo, through the functions that serve any other course."""

from collections.abc import Callable

from sqlalchemy import Connection

from app.access.callers import COMMAND_LINE
from app.admin.demo import years
from app.admin.demo.simulated_class import PROFILES, simulate_class
from app.admin.demo.years import LAST_YEAR, THIS_YEAR
from app.courses.compiled import load_compiled
from app.courses.documents import check_course, put_course
from app.courses.schemas import CourseDocument
from app.courses.versions import find_course
from app.errors import NotFound
from app.evidence.log import Submission, add_evidence
from app.kit import times
from app.kit.db.database import Database
from app.kit.db.migrate import SEED_DATA
from app.students.directory import save_profile

DEMO_COURSE = "cpp"


def read_demo_course() -> CourseDocument:
    return CourseDocument.model_validate_json((SEED_DATA / "demo_course.json").read_bytes())


def load_demo(database: Database) -> list[str]:
    """Store the demo's courses, and give their ids. A real course of the same id is left out of both."""
    courses = {
        LAST_YEAR: (years.document("last year"), years.fill_last_year),
        THIS_YEAR: (years.document("this year"), years.fill_this_year),
        DEMO_COURSE: (read_demo_course(), _fill_class),
    }
    loaded = [course_id for course_id, parts in courses.items() if _load(database, course_id, *parts)]
    return sorted(loaded, key=lambda course_id: course_id != THIS_YEAR)


def _load(
    database: Database, course_id: str, document: CourseDocument, fill: Callable[[Connection, int], None]
) -> bool:
    from app.mastery.calibration.refit import refit

    with database.read() as connection:
        if _is_there(connection, course_id):
            return load_compiled(connection, find_course(connection, course_id).pk).title == document.title
    check_course(document)

    def store(connection: Connection) -> int | None:
        if _is_there(connection, course_id) or not put_course(connection, COMMAND_LINE, course_id, document):
            return None
        fill(connection, course_pk := find_course(connection, course_id).pk)
        return course_pk

    if course_pk := database.write(store):
        refit(database, course_pk)
    return course_pk is not None


def _fill_class(connection: Connection, course_pk: int) -> None:
    records = simulate_class(load_compiled(connection, course_pk).model, now=times.now())
    for student, profile in PROFILES.items():
        save_profile(connection, COMMAND_LINE, course_pk, student, profile)
    add_evidence(connection, Submission(COMMAND_LINE, course_pk, records))


def _is_there(connection: Connection, course_id: str) -> bool:
    try:
        find_course(connection, course_id)
    except NotFound:
        return False
    return True
