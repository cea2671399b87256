"""The course's map as a class stands on it, and one item's page."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.access.dependencies import CoursePk, Db
from app.access.guard import allow
from app.kit.fields import Text
from app.tutoring import classes
from app.tutoring.questions import question_quality
from app.tutoring.views import find_item, read_class, to_figure
from app.tutoring.words import STANDINGS
from app.web.layout import draw
from app.web.outline import chapters, choose_part, neighbourhood
from app.web.pages.classroom import class_values
from app.web.rendering import render
from app.web.routing import page_router
from app.web.windows import window
from app.web.wording import name, natural_order

router = page_router("/courses/{course}/items")
_PER_PAGE = 100


@router.get("", openapi_extra=allow("teacher"))
def items_page(
    request: Request,
    course_pk: CoursePk,
    database: Db,
    show: Text = "",
    section: Text = "",
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    view = read_class(database, course_pk, section=section or None)
    grouped = chapters(view.compiled)
    of_interest = next((entry.item for entry in classes.reteach(view, limit=1).items), None)
    return render(
        request,
        "items.html",
        **class_values(database, view),
        chapters=grouped,
        listed=window([item for items in grouped.values() for item in items], number=page, size=_PER_PAGE),
        drawing=draw(view.compiled, choose_part(view.compiled, show, of_interest=of_interest)),
    )


@router.get("/{item}", openapi_extra=allow("teacher"))
def item_page(request: Request, item: str, course_pk: CoursePk, database: Db, section: Text = "") -> Response:
    view = read_class(database, course_pk, section=section or None)
    compiled, place = view.compiled, find_item(view.compiled, item)
    figures = [to_figure(compiled, view.figures.of(row), place) for row in range(len(view.students))]
    ranked = sorted(zip(view.students, figures, strict=True), key=lambda pair: natural_order(name(pair[0])))
    return render(
        request,
        "item.html",
        **class_values(database, view),
        item=compiled.items[item],
        by_standing={label: [pair for pair in ranked if pair[1].standing == label] for label in STANDINGS},
        quality=question_quality(database, course_pk, item=item),
        drawing=draw(compiled, neighbourhood(compiled, item)),
    )
