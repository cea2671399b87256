"""An admin's word on the LMS courses that `undecided.py` holds back, and what follows from it."""

from functools import partial

from sqlalchemy import Connection, delete, exists, func, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.external_ids import tie
from app.courses.tables import courses, external_ids
from app.courses.versions import lock_course
from app.errors import NotFound
from app.intake.xapi.receiving import deliver
from app.intake.xapi.routing import Place
from app.intake.xapi.schemas import Decision, MetLmsCourse, MetLmsCourses
from app.intake.xapi.tables import met_lms_courses as met
from app.intake.xapi.tables import waiting_answers as waiting
from app.intake.xapi.undecided import DISCARDED, FOLLOWED, WAITING, stop_following, to_answer
from app.kit.db.database import Database

_FEED = Caller(None, "xAPI feed", "admin")
_AT_ONCE = 1000
_OWN_ANSWERS = (waiting.c.course_pk == met.c.course_pk) & (waiting.c.lms_course == met.c.lms_course)
_FOLLOWED_YET_TIED = select(met.c.course_pk).where(
    met.c.state == FOLLOWED, exists().where(external_ids.c.course_pk == met.c.course_pk)
)
_TIED_SOMEWHERE = select(met.c.course_pk, met.c.lms_course).where(
    met.c.state == WAITING,
    exists().where(external_ids.c.external_id == met.c.lms_course),
    exists().where(_OWN_ANSWERS),
)


def list_undecided(connection: Connection) -> MetLmsCourses:
    """Every course that has answers waiting, with the LMS course that it follows."""
    counts = (
        select(
            courses.c.name,
            met.c.lms_course,
            met.c.state,
            func.count(waiting.c.id),
            func.count(waiting.c.student.distinct()),
        )
        .select_from(met.join(courses).outerjoin(waiting, _OWN_ANSWERS))
        .where(~courses.c.deleted, met.c.state != DISCARDED)
        .group_by(courses.c.name, met.c.lms_course, met.c.state)
        .order_by(courses.c.name, met.c.state, met.c.lms_course)
    )
    found = [
        MetLmsCourse(
            course=course,
            lms_course=lms_course,
            followed=state == FOLLOWED,
            answers=answers,
            students=students,
        )
        for course, lms_course, state, answers, students in connection.execute(counts)
    ]
    open_courses = {entry.course for entry in found if entry.answers}
    return MetLmsCourses(
        lms_courses=[e for e in found if e.course in open_courses and (e.answers or e.followed)]
    )


def decide(database: Database, caller: Caller, course_pk: int, decision: Decision) -> None:
    def change(connection: Connection) -> None:
        course = lock_course(connection, course_pk)
        for lms_course in decision.discard:
            own = (
                (met.c.course_pk == course_pk) & (met.c.lms_course == lms_course) & (met.c.state != FOLLOWED)
            )
            if not connection.execute(update(met).where(own).values(state=DISCARDED)).rowcount:
                raise NotFound(f"No answers from {lms_course!r} are waiting in this course.")
            connection.execute(
                delete(waiting).where(waiting.c.course_pk == course_pk, waiting.c.lms_course == lms_course)
            )
            audit.record(connection, caller, "feed.discard", course=course.id, detail=lms_course)
        for lms_course in decision.tie:
            tie(connection, caller, course_pk, lms_course)

    database.write(change)
    follow_ties(database)


def follow_ties(database: Database) -> None:
    """Act on the ties that have been made, in whatever way, since answers were held back."""
    with database.read() as connection:
        tied = connection.scalars(_FOLLOWED_YET_TIED).all()
    for course_pk in tied:
        database.write(partial(stop_following, course_pk=course_pk))
    with database.read() as connection:
        ready = connection.execute(_TIED_SOMEWHERE).all()
    for course_pk, lms_course in ready:
        while database.write(partial(_release, course_pk=course_pk, lms_course=lms_course)):
            pass


def _release(connection: Connection, *, course_pk: int, lms_course: str) -> bool:
    """Deliver some waiting answers to the courses tied to their LMS course. Tells whether more may wait."""
    query = select(external_ids.c.course_pk).where(external_ids.c.external_id == lms_course)
    targets = set(connection.scalars(query))
    for locked in sorted({course_pk, *targets}):
        lock_course(connection, locked)
    own = select(waiting).where(waiting.c.course_pk == course_pk, waiting.c.lms_course == lms_course)
    rows = connection.execute(own.order_by(waiting.c.id).limit(_AT_ONCE)).all() if targets else []
    for target in sorted(targets) if rows else ():
        deliver(
            connection, _FEED, target, [(Place(0, n), to_answer(row.answer)) for n, row in enumerate(rows)]
        )
    connection.execute(delete(waiting).where(waiting.c.id.in_([row.id for row in rows])))
    return len(rows) == _AT_ONCE
