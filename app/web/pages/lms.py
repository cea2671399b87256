"""A course's page for its LMS: the Moodle sync, the class list, and scores for the gradebook."""

from fastapi import Request, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.errors import Invalid, validated
from app.intake.lms import links
from app.intake.moodle import connecting, sites
from app.intake.moodle.questions import unmapped_questions
from app.intake.moodle.schemas import ConnectionRequest
from app.jobs import queue
from app.kit.paging import EVERYTHING
from app.lti import contexts, scores
from app.lti.schemas import ScoreRequest
from app.web.pages.jobs import follow
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, WholeForm, page_router

router = page_router("/courses/{course}/lms")
TEACHER = allow("teacher", whole_course=True)


@router.get("", openapi_extra=TEACHER)
def lms_page(request: Request, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        activity = links.find_link(connection, course_pk, "lti-roster")
        return render(
            request,
            "lms/course.html",
            compiled=load_compiled(connection, course_pk),
            sync=links.find_link(connection, course_pk, "moodle-sync"),
            syncing=queue.under_way(connection, "moodle-sync", course_pk=course_pk),
            waiting=len(unmapped_questions(connection, course_pk)),
            activity=activity,
            can_send=activity and scores.can_send(contexts.linked_context(connection, course_pk)),
            moodles=[site.url for site in sites.list_sites(connection, page=EVERYTHING).sites],
        )


@router.post("/moodle", openapi_extra=TEACHER)
def connect(
    request: Request, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    return follow(
        request, connecting.connect(database, caller, course_pk, validated(ConnectionRequest, fields))
    )


@router.post("/moodle/sync", openapi_extra=TEACHER)
def sync_now(request: Request, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    return follow(request, database.write(lambda c: links.start(c, caller, course_pk, "moodle-sync")))


@router.post("/moodle/disconnect", openapi_extra=TEACHER)
def disconnect(request: Request, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: sites.disconnect(connection, caller, course_pk))
    return redirect(request, course_url(request, "lms"))


@router.post("/roster", openapi_extra=TEACHER)
def fetch_roster(request: Request, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    return follow(request, database.write(lambda c: links.start(c, caller, course_pk, "lti-roster")))


@router.post("/unlink", openapi_extra=allow("owner"))
def unlink(request: Request, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> Response:
    database.write(lambda connection: contexts.unlink_course(connection, caller, course_pk))
    return redirect(request, course_url(request, "lms"))


@router.get("/scores", openapi_extra=TEACHER)
def scores_page(request: Request, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
    return render(request, "lms/scores.html", compiled=compiled, preview=scores.preview(database, course_pk))


@router.post("/scores", openapi_extra=TEACHER)
def send_scores(
    request: Request, course_pk: CoursePk, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    if not (chapters := form.getlist("chapters")):
        raise Invalid("Tick the chapters to send.")
    wanted = validated(ScoreRequest, {"chapters": chapters})
    return follow(request, scores.start_sending(database, caller, course_pk, wanted))
