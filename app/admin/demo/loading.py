"""Storing the demo, through the functions that serve any other course."""

from sqlalchemy import Connection

from app.access.callers import COMMAND_LINE
from app.admin.demo.simulated_class import PROFILES, simulate_class
from app.courses.compiled import compile_course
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


def load_demo(database: Database) -> None:
    """Store the course and its class, unless a course of that id is there: it may be a real one."""
    with database.read() as connection:
        if _is_there(connection):
            return
    document = read_demo_course()
    check_course(document)
    questions = {question.id: tuple(question.items) for question in document.questions or ()}
    records = simulate_class(compile_course(document.items, questions), now=times.now())

    def store(connection: Connection) -> None:
        if _is_there(connection) or not put_course(connection, COMMAND_LINE, DEMO_COURSE, document):
            return
        course_pk = find_course(connection, DEMO_COURSE).pk
        for student, profile in PROFILES.items():
            save_profile(connection, COMMAND_LINE, course_pk, student, profile)
        add_evidence(connection, Submission(COMMAND_LINE, course_pk, records))

    database.write(store)


def _is_there(connection: Connection) -> bool:
    try:
        find_course(connection, DEMO_COURSE)
    except NotFound:
        return False
    return True
