"""A course's list of students: who is in which section, who has left, and moving them."""

from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from starlette.datastructures import FormData

from app.access.callers import reaches
from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.courses.documents import list_courses
from app.errors import validated
from app.intake.cohorts.moving import start_move
from app.intake.cohorts.schemas import CohortMove
from app.kit import times
from app.kit.db.database import Database
from app.kit.fields import Body, Text
from app.kit.paging import EVERYTHING
from app.students import changes, directory, moves
from app.students.rosters.known import spell_sections
from app.students.schemas import GroupChange, NewStudent
from app.web import wording
from app.web.messages import refusal
from app.web.pages.jobs import follow
from app.web.rendering import course_url, redirect, render
from app.web.rights import ticked
from app.web.routing import Fields, WholeForm, page_router
from app.web.windows import window

router = page_router("/courses/{course}")
TEACHER = allow("teacher")
_PER_PAGE = 100


class MoveForm(Body):
    action: Literal["move", "correct", "leave", "return"]
    section: Text = ""
    since: date | None = None


@router.get("/students", openapi_extra=TEACHER)
def students_page(
    request: Request,
    course: str,
    course_pk: CoursePk,
    database: Db,
    caller: CurrentCaller,
    section: Text = "",
    leavers: bool = False,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    with database.read() as connection:
        everyone = directory.list_students(connection, course_pk, section=section or None, leavers=True)[0]
        listed = [student for student in everyone if (student.left_at is not None) == leavers]
        listed.sort(
            key=lambda s: (wording.natural_order(s.section or ""), wording.natural_order(wording.name(s)))
        )
        shown = window(listed, number=page, size=_PER_PAGE)
        others = [c for c in list_courses(connection, caller, page=EVERYTHING).courses if c.id != course]
        return render(
            request,
            "people/students.html",
            compiled=load_compiled(connection, course_pk),
            students=shown,
            past=moves.periods(connection, [student.pk for student in shown.entries]),
            leaver_count=sum(student.left_at is not None for student in everyone),
            sections=directory.list_sections(connection, course_pk),
            section=section,
            leavers=leavers,
            targets=[
                other for other in others if caller.role == "admin" or reaches(connection, caller, other.id)
            ],
        )


@router.post("/students", openapi_extra=TEACHER)
def add_student(
    request: Request, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    typed = {name: text.strip() for name, text in fields.items() if text.strip()}
    new = validated(NewStudent, typed)
    new.section = _as_spelt(database, course_pk, new.section)
    database.write(lambda connection: changes.add_student(connection, caller, course_pk, new))
    return redirect(request, course_url(request, "students", done="changed"))


@router.post("/moves", openapi_extra=TEACHER)
def move_students(
    request: Request, course_pk: CoursePk, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    names = ticked(form, "students")
    if not names:
        raise refusal("", "Tick at least one student.")
    change = validated(GroupChange, {"students": names, **_read_move(form)})
    if change.section:
        change.section = _as_spelt(database, course_pk, change.section)
    database.write(lambda connection: changes.change_students(connection, caller, course_pk, change))
    back = ["students", names[0], "record"] if "alone" in form else ["students"]
    return redirect(request, course_url(request, *back, done="changed"))


def _as_spelt(database: Database, course_pk: int, section: str | None) -> str | None:
    with database.read() as connection:
        return spell_sections(connection, course_pk, [section])[section]


def _read_move(form: FormData) -> dict[str, Any]:
    move = validated(MoveForm, {name: form[name] for name in MoveForm.model_fields if form.get(name)})
    since = move.since and datetime.combine(move.since, time.min, UTC)
    if move.action in ("leave", "return"):
        return {"active": move.action == "return", "since": since}
    if not move.section.strip():
        raise refusal("section", "Name the section.")
    return {
        "section": move.section.strip(),
        "since": since if move.action == "move" else times.to_datetime(moves.ALWAYS),
    }


@router.post("/cohort-moves", openapi_extra=TEACHER)
def move_cohort(
    request: Request, course_pk: CoursePk, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    """A section that moves is ticked in `moving`, and its name in the new course is in `name:SECTION`."""
    sections = {name: str(form.get(f"name:{name}", "")).strip() or name for name in ticked(form, "moving")}
    if "has_sections" in form and not sections:
        raise refusal("moving", "Tick at least one section.")
    move = validated(
        CohortMove, {"to": form.get("to"), "sections": sections or None, "dry_run": "dry_run" in form}
    )
    return follow(request, database.write(lambda connection: start_move(connection, caller, course_pk, move)))
