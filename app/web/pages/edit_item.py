"""One item's name, title, chapter, prerequisites and links."""

from typing import Annotated, Any

from fastapi import Form, Request, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.items import change_item, check_new_id, find_item
from app.courses.schemas import MAX_RESOURCES, ItemDocument, ItemName, Resource
from app.errors import Invalid, validated
from app.evidence.course_edits import rename_item
from app.formats.courses.outline import ItemNames
from app.formats.errors import FormatError
from app.kit.fields import Id
from app.web.messages import about, refusal
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router

router = page_router("/courses/{course}/setup/items/{item}")
TEACHER = allow("teacher")


@router.get("", openapi_extra=TEACHER)
def edit_page(request: Request, item: str, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
    found = find_item(compiled, item)
    blanks = min(2, MAX_RESOURCES - len(found.resources))
    return render(request, "edit_item.html", compiled=compiled, item=found, blanks=blanks)


@router.post("", openapi_extra=TEACHER)
def save_item(
    request: Request, item: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
    find_item(compiled, item)
    typed = fields.get("id", item)
    new = item if typed == item else validated(ItemName, {"id": typed.strip()}).id
    changes, change = _changes(compiled, fields), None
    with about("id"):
        check_new_id(compiled, item, new)
    if changes:
        with about("prerequisites"):
            change = change_item(database, caller, compiled, item, changes)
    database.write(lambda connection: rename_item(connection, caller, course_pk, item, new))
    if change and change.notes:
        return render(request, "outcomes/course.html", change=change, course_id=compiled.course.id)
    return redirect(
        request, course_url(request, "setup", "items", new, done="changed" if new == item else "renamed")
    )


@router.post("/rename", openapi_extra=TEACHER)
def move_results(
    request: Request,
    item: str,
    course_pk: CoursePk,
    onto: Annotated[Id, Form()],
    database: Db,
    caller: CurrentCaller,
) -> Response:
    database.write(lambda connection: rename_item(connection, caller, course_pk, item, onto))
    return redirect(request, course_url(request, "setup", done="moved"))


@router.post("/remove", openapi_extra=TEACHER)
def remove(request: Request, item: str, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
    change = change_item(database, caller, compiled, item, None)
    if change.notes:
        return render(request, "outcomes/course.html", change=change, course_id=compiled.course.id)
    return redirect(request, course_url(request, "setup", done="saved"))


def _changes(compiled: CompiledCourse, fields: dict[str, str]) -> dict[str, Any]:
    """What differs from what the page showed. It sends each field's old text as `was-FIELD`."""

    def is_edited(field: str) -> bool:
        return fields.get(field, "").strip() != fields.get(f"was-{field}", "").strip()

    changes: dict[str, Any] = {
        f: fields.get(f, "").strip() or None for f in ("title", "chapter") if is_edited(f)
    }
    validated(ItemDocument, {"id": "item", **changes})
    if is_edited("prerequisites"):
        try:
            changes["prerequisites"] = ItemNames(compiled.titles.items()).in_cell(
                fields.get("prerequisites", ""), row=1
            )
        except FormatError as error:
            raise refusal("prerequisites", str(error).replace("Row 1", "This", 1)) from None
    links = [(f"link-{place}-title", f"link-{place}-url") for place in range(MAX_RESOURCES)]
    if any(is_edited(field) for link in links for field in link):
        changes["resources"] = [
            _link(fields, *link) for link in links if any(field in fields for field in link)
        ]
    return changes


def _link(fields: dict[str, str], title_field: str, url_field: str) -> dict[str, str]:
    url = fields.get(url_field, "").strip()
    try:
        return validated(
            Resource, {"title": fields.get(title_field, "").strip() or url[:300], "url": url}
        ).model_dump()
    except Invalid as error:
        fault = error.members["errors"][-1]
        raise refusal(url_field if fault["field"] == "url" else title_field, fault["detail"]) from None
