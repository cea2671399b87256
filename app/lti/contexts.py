"""An LMS course as launches describe it, and its link to one of our courses."""

import secrets
from typing import NamedTuple

import httpx
from sqlalchemy import ColumnElement, Connection, select, update

from app.access import members
from app.access.callers import Caller, in_course, reaches
from app.access.schemas import Membership
from app.access.secrets import digest
from app.courses.documents import list_courses
from app.courses.schemas import CourseSummary
from app.courses.versions import find_course
from app.errors import Conflict, NotFound
from app.intake.lms import links
from app.kit import times
from app.kit.db.database import upsert
from app.kit.fields import as_id
from app.kit.paging import EVERYTHING
from app.lti.messages import Launch
from app.lti.platforms import load_platform
from app.lti.schemas import Platform
from app.lti.tables import contexts, teachers
from app.lti.teachers import release_course

TICKET_SECONDS = 3600


class Context(NamedTuple):
    id: str
    platform_id: str
    deployment_id: str
    context_id: str
    title: str
    members_url: str | None
    line_items_url: str | None
    scopes: list[str]
    course_pk: int | None


def find_context(connection: Connection, platform: Platform, launch: Launch) -> Context | None:
    # A context's id is unique only within its deployment.
    named = (contexts.c.deployment_id == launch.deployment_id) & (contexts.c.context_id == launch.context.id)
    return _find(connection, (contexts.c.platform_id == platform.id) & named)


def save_context(connection: Connection, platform: Platform, launch: Launch) -> Context:
    """Keep what a teacher's launch says of its course and services."""
    members_url = launch.members and launch.members.context_memberships_url
    if members_url and launch.custom.aliases:
        # Canvas gives each member's custom parameters only when asked about one link.
        members_url = str(httpx.URL(members_url).copy_set_param("rlid", launch.resource_link.id))
    news = {
        "title": as_id(launch.context.title or launch.context.label or launch.context.id),
        "members_url": members_url,
        "line_items_url": launch.grades and launch.grades.lineitems,
        "scopes": launch.grades.scope if launch.grades else [],
    }
    key = {"platform_id": platform.id, "deployment_id": launch.deployment_id, "context_id": launch.context.id}
    statement = upsert(connection, contexts).values(id=secrets.token_hex(8), **key, **news)
    saved = statement.on_conflict_do_update(index_elements=list(key), set_=news).returning(contexts)
    return Context._make(connection.execute(saved).one())


def linked_context(connection: Connection, course_pk: int) -> Context:
    if found := _find(connection, contexts.c.course_pk == course_pk):
        return found
    raise NotFound("This course is not linked to an LMS activity.")


def offered_context(connection: Connection, context_id: str, ticket: str) -> tuple[Context, str]:
    """The context that this browser launched, and the person who did. They may have signed in again since."""
    recent = teachers.c.launched_at > times.now() - TICKET_SECONDS * times.SECOND
    own = (teachers.c.context_id == context_id) & (teachers.c.ticket == digest(ticket))
    person_id = connection.scalar(select(teachers.c.person_id).where(own, recent))
    if person_id is None or not (context := _find(connection, contexts.c.id == context_id)):
        raise NotFound("This page lasts for an hour after a launch. Open the activity in your LMS again.")
    return context, person_id


def courses_to_choose(connection: Connection, caller: Caller) -> list[CourseSummary]:
    owned = list_courses(connection, caller, page=EVERYTHING).courses
    return [course for course in owned if reaches(connection, caller, course.id, "owner")]


def link_course(
    connection: Connection, caller: Caller, context_id: str, ticket: str, course_id: str
) -> Platform:
    """Only an owner may, since the LMS course's teachers and students are let in by it."""
    context, person_id = offered_context(connection, context_id, ticket)
    owner = in_course(connection, caller, course_id, "owner")
    course_pk = find_course(connection, course_id).pk
    platform = load_platform(connection, context.platform_id)
    lms_course = links.LmsCourse(platform.issuer, context.context_id, context.title)
    links.link(connection, owner, course_pk, "lti-roster", lms_course, is_moodle=platform.is_moodle)
    # The same LMS course may have been linked through an earlier registration.
    release_course(connection, course_pk)
    free = (contexts.c.id == context.id) & contexts.c.course_pk.is_(None)
    if not connection.execute(update(contexts).where(free).values(course_pk=course_pk)).rowcount:
        raise Conflict("A colleague has just chosen a course. Open the activity in your LMS again.")
    members.set_member(connection, owner, course_id, person_id, Membership(role="owner"))
    connection.execute(
        update(teachers).where(teachers.c.context_id == context.id).values(ticket=None, granted=False)
    )
    links.start(connection, owner, course_pk, "lti-roster")
    return platform


def unlink_course(connection: Connection, caller: Caller, course_pk: int) -> None:
    """The next teacher to launch chooses a course again. Its owners and its evidence stay."""
    links.unlink(connection, caller, course_pk, "lti-roster")
    release_course(connection, course_pk)


def _find(connection: Connection, condition: ColumnElement[bool]) -> Context | None:
    row = connection.execute(select(contexts).where(condition)).first()
    return Context._make(row) if row else None
