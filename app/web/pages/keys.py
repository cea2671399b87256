"""An admin's pages of keys."""

from fastapi import Request, Response

from app.access import keys
from app.access.dependencies import CurrentCaller, Db
from app.access.schemas import KeyChange, KeyRequest
from app.errors import validated
from app.kit.paging import EVERYTHING
from app.students.directory import all_section_names
from app.web.rendering import redirect, render, url
from app.web.rights import chosen_sections, course_titles, ticked
from app.web.routing import WholeForm, page_router

router = page_router("/keys")


@router.get("")
def keys_page(request: Request, database: Db) -> Response:
    with database.read() as connection:
        listed, titles = keys.list_keys(connection, page=EVERYTHING).keys, course_titles(connection)
        return render(
            request, "people/keys.html", keys=listed, titles=titles, sections=all_section_names(connection)
        )


@router.post("")
def create_key(request: Request, form: WholeForm, database: Db, caller: CurrentCaller) -> Response:
    fields = {
        "name": str(form.get("name", "")).strip(),
        "role": form.get("role"),
        "sections": chosen_sections(form),
    }
    wanted = validated(
        KeyRequest,
        fields | {"courses": [] if fields["role"] in ("admin", "monitor") else ticked(form, "courses")},
    )
    made = database.write(lambda connection: keys.create_key(connection, caller, wanted))
    return render(request, "outcomes/key.html", status=201, name=wanted.name, secret=made.key)


@router.get("/{key}")
def key_page(request: Request, key: str, database: Db) -> Response:
    with database.read() as connection:
        found, titles = keys.read_key(connection, key), course_titles(connection)
        return render(
            request, "people/key.html", key=found, titles=titles, sections=all_section_names(connection)
        )


@router.post("/{key}")
def change_key(request: Request, key: str, form: WholeForm, database: Db, caller: CurrentCaller) -> Response:
    """The form also says what the page showed, so that only what this admin changed is saved."""
    before, after, sections = (
        set(ticked(form, "shown_courses")),
        set(ticked(form, "courses")),
        chosen_sections(form),
    )
    fields: dict[str, object] = {
        "add_courses": sorted(after - before),
        "remove_courses": sorted(before - after),
    }
    if set(sections or ()) != set(ticked(form, "shown_sections")):
        fields["sections"] = sections
    change = validated(KeyChange, fields)
    database.write(lambda connection: keys.change_key(connection, caller, key, change))
    return redirect(request, url("keys", done="changed"))


@router.post("/{key}/revoke")
def revoke_key(request: Request, key: str, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: keys.revoke_key(connection, caller, key))
    return redirect(request, url("keys", done="revoked"))
