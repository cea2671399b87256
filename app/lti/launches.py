"""Turning a verified launch into a sign-in."""

import secrets
from typing import NamedTuple

from sqlalchemy import Connection

from app.access import members, people, sign_ins
from app.access.callers import Caller
from app.access.schemas import Membership
from app.access.secrets import digest
from app.courses.versions import lock_course
from app.errors import Forbidden
from app.intake.lms import links
from app.intake.lms.class_list import Enrolment, apply_class_list
from app.kit import times
from app.kit.db.database import upsert
from app.kit.fields import as_id
from app.lti import contexts
from app.lti.logins import use_nonce
from app.lti.messages import Launch, course_role
from app.lti.schemas import Platform
from app.lti.tables import teachers
from app.lti.teachers import membership

LAUNCH = Caller(None, "LMS launch", "admin")
_FRESH_ROSTER = 5 * 60 * times.SECOND


class StudentArrival(NamedTuple):
    token: str


class TeacherArrival(NamedTuple):
    token: str
    course_id: str


class FirstArrival(NamedTuple):
    """A teacher who has yet to choose the course."""

    token: str
    context_id: str
    ticket: str


Arrival = StudentArrival | TeacherArrival | FirstArrival


def arrive(connection: Connection, platform: Platform, launch: Launch) -> Arrival:
    use_nonce(connection, launch)
    role = course_role(launch.roles)
    if role is None:
        raise Forbidden(
            "masterymap is for a course's teachers and students, and your LMS lists you as neither."
        )
    context = contexts.find_context(connection, platform, launch)
    course = lock_course(connection, context.course_pk) if context and context.course_pk else None
    if role == "teacher":
        return _teacher(connection, platform, launch)
    if course is None:
        raise Forbidden("Your teacher has not set up masterymap for this course yet. Try again later.")
    custom = launch.custom
    enrolment = Enrolment(
        launch.sub, launch.full_name, launch.email, aliases=custom.aliases, groups=custom.sections
    )
    pks = apply_class_list(connection, course.pk, platform.issuer, [enrolment], whole=False).pks
    if not pks:
        raise Forbidden("masterymap keeps no record of you in this course. Your teacher can add you again.")
    return StudentArrival(sign_ins.begin(connection, student_pk=pks[launch.sub], course=course.id))


def _teacher(connection: Connection, platform: Platform, launch: Launch) -> Arrival:
    context = contexts.save_context(connection, platform, launch)
    name = as_id(launch.full_name) or "Teacher"
    person_id = people.person_for_identity(connection, issuer=platform.issuer, subject=launch.sub, name=name)
    token = sign_ins.begin(connection, person_id=person_id, launched=True)
    limit = _section_limit(launch)
    if context.course_pk is None:
        if limit:
            raise Forbidden("A teacher of the whole course must open masterymap first, to set it up.")
        ticket = secrets.token_urlsafe(32)
        _remember(connection, context, launch, person_id=person_id, ticket=digest(ticket))
        return FirstArrival(token, context.id, ticket)
    course = lock_course(connection, context.course_pk)
    held = membership(connection, person_id, course.id)
    # A role that an owner has set stands, unless the LMS itself limits the teacher.
    if held is None or (limit and held.role != "owner" and limit != held.sections):
        granted = Membership(role=held.role if held else "teacher", sections=limit)
        members.set_member(connection, LAUNCH, course.id, person_id, granted)
    _remember(connection, context, launch, person_id=person_id, **({} if held else {"granted": True}))
    ran_at = links.require_link(connection, course.pk, "lti-roster").ran_at
    if ran_at is None or times.to_microseconds(ran_at) < times.now() - _FRESH_ROSTER:
        links.start(connection, links.SCHEDULE, course.pk, "lti-roster")
    return TeacherArrival(token, course.id)


def _section_limit(launch: Launch) -> list[str] | None:
    if not launch.custom.own_sections_only:
        return None
    if sections := sorted(set(filter(None, map(as_id, launch.custom.sections or ())))):
        return sections
    raise Forbidden("Your LMS limits you to your own sections, but did not say which they are.")


def _remember(connection: Connection, context: contexts.Context, launch: Launch, **values: object) -> None:
    news = {"launched_at": times.now(), **values}
    row = {"context_id": context.id, "subject": launch.sub, "granted": False, "listed": False} | news
    statement = upsert(connection, teachers).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=teachers.primary_key, set_=news))
