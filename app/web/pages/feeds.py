"""Where an admin says which LMS course a course's feed belongs to."""

from fastapi import Request, Response

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.errors import validated
from app.intake.xapi import deciding
from app.intake.xapi.schemas import Decision
from app.web.rendering import redirect, render
from app.web.routing import WholeForm, page_router

router = page_router()


@router.get("/feeds")
def feeds_page(request: Request, database: Db) -> Response:
    with database.read() as connection:
        return render(request, "feeds.html", entries=deciding.list_undecided(connection).lms_courses)


@router.post("/courses/{course}/feeds")
def decide(
    request: Request, course_pk: CoursePk, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    choices = list(zip(form.getlist("lms_course"), form.getlist("choice"), strict=False))
    fields = {kind: [name for name, choice in choices if choice == kind] for kind in Decision.model_fields}
    deciding.decide(database, caller, course_pk, validated(Decision, fields))
    return redirect(request, "/feeds")
