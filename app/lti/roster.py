"""The job that keeps a course's students and teachers in line with Names and Roles."""

from collections.abc import Mapping
from functools import partial

from sqlalchemy import Connection, delete, select, update

from app.access import members
from app.courses.versions import lock_course
from app.errors import Conflict
from app.intake.lms import links
from app.intake.lms.class_list import Enrolment, apply_class_list
from app.jobs.work import Job, Result
from app.kit.outbound import Outbound
from app.lti import keys
from app.lti.contexts import Context, linked_context, membership
from app.lti.messages import MEMBERS_SCOPE, course_role
from app.lti.platforms import load_platform
from app.lti.services import Member, PlatformClient
from app.lti.tables import teachers


def run(job: Job) -> Result:
    assert job.course_pk is not None
    return links.run_and_record(job, job.course_pk, "lti-roster", partial(_run, job, job.course_pk))


async def _run(job: Job, course_pk: int) -> Result:
    with job.database.read() as connection:
        link = links.require_link(connection, course_pk, "lti-roster")
        context = linked_context(connection, course_pk)
        platform = load_platform(connection, context.platform_id)
    if not context.members_url:
        raise Conflict(
            "The LMS does not share its class list, so students appear only as they open the activity. Ask "
            "the LMS's admin to turn on Names and Role Provisioning for this tool, then open the "
            "activity again."
        )
    async with Outbound(platform.origins) as outbound:
        client = PlatformClient(outbound, platform, keys.signing_key(job.database), [MEMBERS_SCOPE])
        listed = await client.members(context.members_url)
    active = {member.user_id: member for member in listed if member.status in (None, "Active")}

    def store(connection: Connection) -> Result:
        links.hold_link(connection, course_pk, "lti-roster", link)
        staff = _update_teachers(connection, course_pk, context, active)
        sync = links.find_link(connection, course_pk, "moodle-sync")
        # Moodle's web services know groups, and tell a non-editing teacher from a student.
        if sync and sync.succeeded_at and not sync.problem:
            return {"from_sync": True}
        learners = [
            m for m in active.values() if course_role(m.roles) == "student" and m.user_id not in staff
        ]
        return apply_class_list(
            connection, course_pk, platform.issuer, list(map(_enrolment, learners))
        ).counts()

    return job.write(store)


def _update_teachers(
    connection: Connection, course_pk: int, context: Context, active: Mapping[str, Member]
) -> set[str]:
    """End the roles that launches gave to those who no longer teach. Gives the subjects who still do."""
    course, staff = lock_course(connection, course_pk), set()
    for teacher in connection.execute(select(teachers).where(teachers.c.context_id == context.id)).all():
        own_row = (teachers.c.context_id == context.id) & (teachers.c.subject == teacher.subject)
        member = active.get(teacher.subject)
        teaches = member is not None and course_role(member.roles) == "teacher"
        if teaches or (member and not teacher.listed):
            staff.add(teacher.subject)
            connection.execute(update(teachers).where(own_row).values(listed=teaches))
            continue
        connection.execute(delete(teachers).where(own_row))
        held = membership(connection, teacher.person_id, course.id)
        if teacher.granted and held and held.role != "owner":
            members.remove_member(connection, links.SCHEDULE, course.id, teacher.person_id)
    return staff


def _enrolment(member: Member) -> Enrolment:
    custom = member.custom
    return Enrolment(
        member.user_id,
        member.full_name,
        member.email,
        member.ext_user_username,
        custom.aliases,
        custom.sections,
    )
