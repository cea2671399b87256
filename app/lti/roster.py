"""The job that keeps a course's students and teachers in line with Names and Roles."""

from functools import partial

from sqlalchemy import Connection

from app.errors import Conflict
from app.intake.lms import links
from app.intake.lms.class_list import Enrolment, apply_class_list
from app.jobs.work import Job, Result
from app.kit.outbound import Outbound
from app.lti import keys
from app.lti.contexts import linked_context
from app.lti.messages import MEMBERS_SCOPE, course_role
from app.lti.platforms import load_platform
from app.lti.services import Member, PlatformClient
from app.lti.teachers import update_teachers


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
        teaches = {user: course_role(member.roles) == "teacher" for user, member in active.items()}
        staff = update_teachers(connection, course_pk, teaches)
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
