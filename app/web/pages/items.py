"""The course's map as a class stands on it, and one item's page."""

from fastapi import Request, Response

from app.access.dependencies import CoursePk, Db
from app.access.guard import allow
from app.tutoring.classes import lists
from app.tutoring.classes.reteach import ranked_items
from app.tutoring.classes.view import read_class
from app.tutoring.questions import question_quality
from app.web.class_filters import Chosen, class_values
from app.web.layout import draw
from app.web.outline import choose_part, neighbourhood
from app.web.rendering import render
from app.web.routing import page_router
from app.web.windows import window

router = page_router("/courses/{course}/items")
_PER_PAGE = 100


@router.get("", openapi_extra=allow("teacher"))
def items_page(request: Request, course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    with database.read() as connection:
        view = read_class(connection, course_pk, filters.selection())
        values = class_values(connection, view.compiled, filters)
    of_interest = next((view.compiled.model.items[place] for place in ranked_items(view)), None)
    part = choose_part(view.compiled, filters.show, of_interest=of_interest)
    items = [item for chapter in values["chapters"].values() for item in chapter]
    listed = window(items, number=filters.page, size=_PER_PAGE)
    return render(
        request,
        "items.html",
        **values,
        class_size=len(view.students),
        coverage=lists.coverage(view),
        listed=listed,
        distributions=lists.describe_items(view, [*part.items, *(item.id for item in listed.entries)]),
        drawing=draw(view.compiled, part),
    )


@router.get("/{item}", openapi_extra=allow("teacher"))
def item_page(request: Request, item: str, course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    with database.read() as connection:
        view = read_class(connection, course_pk, filters.selection())
        values = class_values(connection, view.compiled, filters)
        quality = question_quality(connection, course_pk, item=item)
    part = neighbourhood(view.compiled, item)
    return render(
        request,
        "item.html",
        **values,
        item=view.compiled.items[item],
        students=lists.students_on(view, item),
        quality=quality,
        distributions=lists.describe_items(view, part.items),
        drawing=draw(view.compiled, part),
    )
