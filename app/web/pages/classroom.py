"""The class at a glance, its progress, and what can be taken away."""

from itertools import chain
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from app.access.dependencies import CoursePk, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.kit import times
from app.kit.paging import Page
from app.mastery.reports import class_csv
from app.tutoring.classes import lists, progress, workbook
from app.tutoring.classes.needs_help import needs_help
from app.tutoring.classes.reports import WORDS, read_reports
from app.tutoring.classes.reteach import reteach
from app.tutoring.classes.view import read_class, read_class_today
from app.tutoring.questions import suspect_questions
from app.web.class_filters import Chosen, class_values
from app.web.heat_map import heat_map
from app.web.rendering import render
from app.web.routing import page_router
from app.web.steps import read_steps

router = page_router("/courses/{course}")
TEACHER = allow("teacher")
_SHOWN, _REPORTS = 3, 60


@router.get("", openapi_extra=TEACHER)
def class_page(request: Request, course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    with database.read() as connection:
        view = read_class(connection, course_pk, filters.selection())
        values: dict[str, Any] = {
            **class_values(connection, view.compiled, filters),
            "steps": read_steps(connection, view.compiled),
            "suspects": suspect_questions(connection, view.compiled),
            "reteach": reteach(connection, view, page=Page(_SHOWN)),
            "help": needs_help(connection, view, limit=30),
        }
    grid = heat_map(view, columns=filters.columns, sort=filters.sort, page=filters.page, part=filters.part)
    return render(
        request,
        "class.html",
        **values,
        kept=filters.keep("section", "chapter", "since", "at", "columns", "sort", "page", "part"),
        assessed=bool(len(view.cells)),
        coverage=lists.coverage(view),
        groups=lists.groups(view),
        grid=grid,
        distributions=lists.describe_items(view, [item.id for item in grid.columns.entries]),
    )


@router.get("/progress", openapi_extra=TEACHER)
def progress_page(request: Request, course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    selection = filters.selection()
    with database.read() as connection:
        view = read_class_today(connection, course_pk, selection)
        values: dict[str, Any] = {
            **class_values(connection, view.compiled, filters),
            "progress": progress.class_progress(connection, course_pk, selection),
            "comparison": progress.compare_sections(connection, course_pk, selection._replace(section=None)),
        }
    return render(request, "progress.html", **values, review=lists.review(view, page=Page(5, filters.after)))


@router.get("/reports", openapi_extra=TEACHER)
def reports_page(request: Request, course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    selection, page = filters.selection(), Page(_REPORTS, filters.after)
    with database.read() as connection:
        reports = read_reports(connection, course_pk, selection, student=filters.student, page=page)
        values = class_values(connection, load_compiled(connection, course_pk), filters)
    return render(
        request, "reports.html", **values, reports=reports, words=WORDS, now=times.to_datetime(times.now())
    )


@router.get("/workbook", openapi_extra=TEACHER)
def download_workbook(course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    with database.read() as connection:
        return workbook.download(connection, read_class(connection, course_pk, filters.selection()))


@router.get("/mastery.csv", openapi_extra=TEACHER)
def download_mastery(course: str, course_pk: CoursePk, database: Db, filters: Chosen) -> Response:
    lines = class_csv(database, course_pk, section=filters.section, at=filters.selection().at)
    # Without the byte order mark, Excel misreads names that are not ASCII.
    return StreamingResponse(
        chain(["\ufeff" + next(lines)], lines),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{course}-mastery.csv"'},
    )
