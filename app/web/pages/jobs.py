"""A job's progress, and then what came of it."""

from fastapi import Request, Response

from app.access.dependencies import CurrentCaller, Db
from app.access.guard import allow
from app.errors import NotFound
from app.jobs.queue import read_job
from app.jobs.schemas import JobStarted
from app.web.rendering import IN_PLACE, course_url, redirect, render, url
from app.web.routing import page_router

router = page_router()
_OF_A_COURSE = ("import", "calibration", "cohort", "lti-roster", "lti-scores", "moodle-sync")


def follow(request: Request, started: JobStarted) -> Response:
    """The reply to a form that started a job."""
    course = request.path_params.get("course")
    address = url("courses", course, "jobs", started.job) if course else url("jobs", started.job)
    if IN_PLACE in request.headers:
        return render(request, "outcomes/waiting.html", address=address, progress=0)
    return redirect(request, address)


@router.get("/jobs/{job}")
@router.get("/courses/{course}/jobs/{job}", openapi_extra=allow("teacher"))
def job_page(request: Request, job: str, database: Db, caller: CurrentCaller) -> Response:
    with database.read() as connection:
        state = read_job(connection, caller, job)
    if state.kind == "forecast":
        return redirect(request, course_url(request, "forecast") if "course" in request.path_params else "/")
    if (state.kind in _OF_A_COURSE) != ("course" in request.path_params):
        raise NotFound(f"There is no job {job!r} here.")
    if state.problem is not None:
        template = "outcomes/needs.html" if "needs" in state.problem else "problem.html"
        return render(request, template, problem=state.problem)
    if state.result is None:
        return render(
            request, "outcomes/waiting.html", address=request.scope["path"], progress=state.progress
        )
    if state.kind in ("lti-roster", "moodle-sync"):
        return redirect(request, course_url(request, "lms"))
    if state.kind == "training":
        return redirect(request, url("grades", "models", state.result["model"]))
    if state.kind == "comparison":
        # The result of a job from release 0.1.0 has no id.
        kept = state.result.get("comparison")
        return redirect(request, url("grades", "comparisons", kept) if kept else url("grades", "comparison"))
    if state.kind == "calibration" and state.result["version"]:
        return redirect(request, course_url(request, "calibration", done="calibrated"))
    return render(request, f"outcomes/{state.kind}.html", report=state.result, job=job)
