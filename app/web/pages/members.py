"""A course's members, for its owners."""

from fastapi import Request, Response

from app.access import invitations, members, people
from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.access.schemas import InvitationRequest, Membership
from app.courses.compiled import load_compiled
from app.errors import validated
from app.kit.paging import EVERYTHING
from app.students.directory import list_sections
from app.web.rendering import course_url, redirect, render
from app.web.rights import chosen_sections, site_of
from app.web.routing import WholeForm, page_router

router = page_router("/courses/{course}")
# A key must not let in people who would outlast it.
OWNER = allow("owner", people_only=True)


@router.get("/members", openapi_extra=OWNER)
def members_page(
    request: Request, course: str, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> Response:
    with database.read() as connection:
        listed = members.list_members(connection, course, page=EVERYTHING).members
        everyone = people.list_people(connection, page=EVERYTHING).people if caller.role == "admin" else []
        present = {member.id for member in listed}
        return render(
            request,
            "people/members.html",
            compiled=load_compiled(connection, course_pk),
            members=listed,
            others=[person for person in everyone if person.id not in present],
            invited=invitations.list_invitations(connection, course=course, page=EVERYTHING).invitations,
            sections=list_sections(connection, course_pk),
        )


@router.post("/invitations", openapi_extra=OWNER)
def invite(request: Request, course: str, form: WholeForm, database: Db, caller: CurrentCaller) -> Response:
    membership = {"course": course, "role": form.get("role"), "sections": chosen_sections(form)}
    wanted = validated(InvitationRequest, {"email": form.get("email"), "membership": membership})
    made = database.write(lambda c: invitations.invite(c, caller, wanted, site=site_of(request)))
    back = course_url(request, "members")
    return render(
        request,
        "outcomes/link.html",
        status=201,
        made=made,
        title=f"The invitation for {wanted.email}",
        back=back,
    )


@router.post("/invitations/{invitation}/withdrawal", openapi_extra=OWNER)
def withdraw(request: Request, course: str, invitation: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: invitations.withdraw(connection, caller, invitation, course=course))
    return redirect(request, course_url(request, "members", done="withdrawn"))


@router.post("/members", openapi_extra=OWNER)
def set_member(
    request: Request, course: str, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    person = str(form.get("person", ""))
    membership = validated(Membership, {"role": form.get("role"), "sections": chosen_sections(form)})
    database.write(lambda connection: members.change_member(connection, caller, course, person, membership))
    stepped_down = person == caller.person_id and caller.role == "owner" and membership.role != "owner"
    return redirect(request, course_url(request, *([] if stepped_down else ["members"]), done="changed"))


@router.post("/members/{person}/removal", openapi_extra=OWNER)
def remove_member(
    request: Request, course: str, person: str, database: Db, caller: CurrentCaller
) -> Response:
    database.write(lambda connection: members.remove_member(connection, caller, course, person))
    has_left = person == caller.person_id and caller.role == "owner"
    return redirect(request, "/" if has_left else course_url(request, "members", done="removed"))
