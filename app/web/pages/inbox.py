"""What has arrived for a course, what counts now, and the reports of earlier uploads."""

from fastapi import Request, Response

from app.access.dependencies import CoursePk, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.evidence.course_edits import removed_items
from app.intake.files import history
from app.intake.inbox.reading import read_inbox
from app.kit.paging import Page
from app.web.rendering import render
from app.web.routing import page_router

router = page_router("/courses/{course}")
TEACHER = allow("teacher")
_NEWEST_UPLOADS = Page(limit=10)


@router.get("/inbox", openapi_extra=TEACHER)
def inbox_page(request: Request, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled, inbox = load_compiled(connection, course_pk), read_inbox(connection, course_pk)
        uploads = history.list_imports(connection, course_pk, page=_NEWEST_UPLOADS)
        removed = [item.id for item in removed_items(connection, compiled) if item.held]
    return render(request, "inbox.html", compiled=compiled, inbox=inbox, uploads=uploads, removed=removed)


@router.get("/results/{import_id}/report", openapi_extra=TEACHER)
def report_page(request: Request, import_id: int, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        upload = history.find_import(connection, course_pk, import_id)
        report = history.read_report(connection, course_pk, import_id).model_dump(mode="json")
    return render(request, "upload_report.html", compiled=compiled, upload=upload, report=report)
