"""An admin's pages: people and their courses, and the audit log."""

from fastapi import Request, Response

from app.access import account_links, audit, invitations, keys, people, school_accounts
from app.access.dependencies import CurrentCaller, Db
from app.access.schemas import InvitationRequest, PersonChange
from app.errors import validated
from app.kit.fields import Id, Text
from app.kit.paging import EVERYTHING, Page
from app.web.rendering import redirect, render, url
from app.web.rights import course_titles, site_of
from app.web.routing import Fields, page_router

router = page_router()
_ENTRIES_PER_PAGE = 100


@router.get("/people")
def people_page(request: Request, database: Db) -> Response:
    with database.read() as connection:
        return render(
            request,
            "people/people.html",
            people=people.list_people(connection, page=EVERYTHING).people,
            invited=invitations.list_invitations(connection, page=EVERYTHING).invitations,
            titles=course_titles(connection),
            provider=school_accounts.provider_name(),
        )


@router.post("/invitations")
def invite(request: Request, fields: Fields, database: Db, caller: CurrentCaller) -> Response:
    wanted = validated(InvitationRequest, fields)
    made = database.write(lambda c: invitations.invite(c, caller, wanted, site=site_of(request)))
    title = f"The invitation for {wanted.email}"
    return render(request, "outcomes/link.html", status=201, made=made, title=title, back="/people")


@router.post("/invitations/{invitation}/withdrawal")
def withdraw(request: Request, invitation: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: invitations.withdraw(connection, caller, invitation))
    return redirect(request, url("people", done="withdrawn"))


@router.get("/people/{person}")
def person_page(request: Request, person: str, database: Db) -> Response:
    with database.read() as connection:
        found, titles = people.read_person(connection, person), course_titles(connection)
    return render(request, "people/person.html", person=found, titles=titles)


@router.post("/people/{person}")
def change_person(
    request: Request, person: str, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    change = validated(PersonChange, fields)
    database.write(lambda connection: people.change_person(connection, caller, person, change))
    return redirect(request, url("people", person, done="changed"))


@router.post("/people/{person}/password-reset")
def reset_password(request: Request, person: str, database: Db, caller: CurrentCaller) -> Response:
    made = database.write(lambda c: account_links.reset_password(c, caller, person, site=site_of(request)))
    back = url("people", person)
    return render(
        request, "outcomes/link.html", status=201, made=made, title="The link to a new password", back=back
    )


@router.post("/people/{person}/removal")
def remove_person(request: Request, person: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: people.remove_person(connection, caller, person))
    return redirect(request, url("people", done="removed"))


@router.get("/audit")
def audit_page(
    request: Request, database: Db, by: Text = "", course: Text = "", after: Id | None = None
) -> Response:
    with database.read() as connection:
        page = Page(_ENTRIES_PER_PAGE, after)
        return render(
            request,
            "people/audit.html",
            listed=audit.list_entries(connection, course=course or None, by=by or None, page=page),
            people=people.list_people(connection, page=EVERYTHING).people,
            keys=keys.list_keys(connection, page=EVERYTHING).keys,
            titles=course_titles(connection),
            by=by,
            course=course,
        )
