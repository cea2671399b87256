"""The class at a glance."""

from datetime import UTC, date, datetime, time
from itertools import chain
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, model_validator

from app.access.dependencies import CoursePk, Db
from app.access.guard import allow
from app.kit import times
from app.kit.fields import Id, Text
from app.kit.paging import EVERYTHING
from app.mastery.reports import class_csv
from app.students.directory import list_sections
from app.tutoring import classes
from app.tutoring.views import ClassView, read_class
from app.web.heat_map import choose_items, heat_map
from app.web.outline import chapters
from app.web.rendering import render
from app.web.routing import page_router
from app.web.steps import read_steps
from app.web.wording import natural_order

router = page_router("/courses/{course}")


class Filters(BaseModel):
    section: Id | None = None
    since: date | None = None
    chapter: Text = ""
    assessed: bool = False
    sort: Text = ""
    page: int = Field(1, ge=1)  # of students
    part: int = Field(1, ge=1)  # of items

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}


def class_values(database: Db, view: ClassView) -> dict[str, Any]:
    """What every page about a class shows."""
    with database.read() as connection:
        sections = sorted(list_sections(connection, view.compiled.course.pk), key=natural_order)
    overall = classes.distributions(view, page=EVERYTHING)
    values = {"compiled": view.compiled, "section": view.section, "sections": sections, "overall": overall}
    return values | {"distributions": {entry.item: entry for entry in overall.items}}


@router.get("", openapi_extra=allow("teacher"))
def class_page(
    request: Request, course_pk: CoursePk, database: Db, filters: Annotated[Filters, Query()]
) -> Response:
    since = times.to_microseconds(datetime.combine(filters.since, time(), UTC)) if filters.since else None
    view = read_class(database, course_pk, section=filters.section, since=since)
    with database.read() as connection:
        steps = read_steps(connection, view.compiled)
    items = choose_items(view, chapter=filters.chapter, assessed_only=filters.assessed)
    in_view = view.within([item.id for item in items]) if filters.chapter else view
    return render(
        request,
        "class.html",
        **class_values(database, view),
        filters=filters,
        kept=filters.model_dump(exclude_defaults=True),
        chapters=list(filter(None, chapters(view.compiled))),
        steps=steps,
        assessed=bool(view.figures.evidence.any()),
        reteach=classes.reteach(in_view),
        groups=classes.groups(in_view),
        help=classes.needs_help(database, in_view),
        grid=heat_map(view, items, sort=filters.sort, page=filters.page, part=filters.part),
    )


@router.get("/mastery.csv", openapi_extra=allow("teacher"))
def download_mastery(course: str, course_pk: CoursePk, database: Db, section: Id | None = None) -> Response:
    lines = class_csv(database, course_pk, section=section)
    # Without the byte order mark, Excel misreads names that are not ASCII.
    return StreamingResponse(
        chain(["\ufeff" + next(lines)], lines),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{course}-mastery.csv"'},
    )
