"""One student, any one of their figures, and the evidence behind it."""

import secrets
from typing import Annotated, Literal

from fastapi import Request, Response
from pydantic import Field

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.errors import validated
from app.evidence import amendments
from app.evidence.schemas import RecordDocument
from app.kit.fields import Body, Id
from app.kit.paging import Page
from app.learner.advice.standing import count_standings
from app.tutoring import explanations, students
from app.tutoring.classes.lists import review
from app.tutoring.classes.progress import student_progress
from app.tutoring.classes.view import Selection, read_class_today
from app.tutoring.records import changes, latest_records, rate
from app.tutoring.views import by_state, read_student, to_counts
from app.web.class_filters import Chosen
from app.web.layout import draw
from app.web.outline import chapters, choose_part, neighbourhood
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, page_router

router = page_router("/courses/{course}/students/{student}")
TEACHER = allow("teacher")
_LATEST = 8
_RECORDS_PER_PAGE = 50

State = Literal["E", "F", "A", "N"]


class Rating(Body):
    item: Id
    state: State
    form: Id | None = None


class Amendment(Body):
    record: Id
    shown_on: Id | None = None  # the item whose page the form was on
    question: Id | None = None
    item: Id | None = None
    percent: Annotated[float, Field(ge=0, le=100)] | None = None
    state: State | None = None


@router.get("", openapi_extra=TEACHER)
def student_page(
    request: Request, student: str, course_pk: CoursePk, database: Db, filters: Chosen
) -> Response:
    selection = Selection(at=filters.selection().at)
    view = read_student(database, course_pk, student, at=selection.at)
    compiled, steps = view.compiled, students.next_steps(view, limit=5)
    of_interest = next((figure.item for figure in (*steps.ready, *steps.gaps)), None)
    with database.read() as connection:
        records, changed = latest_records(connection, view, most=_LATEST), changes(connection, view)
        today = read_class_today(connection, course_pk, selection, only=student)
    return render(
        request,
        "student.html",
        compiled=compiled,
        student=view.student,
        chapters=chapters(compiled),
        steps=steps,
        filters=filters,
        form_id=secrets.token_hex(16),
        progress=student_progress(view),
        review=review(today, page=Page(5)),
        counts=to_counts(count_standings(view.figures.standing)),
        figures={item: view.figure(item) for item in compiled.items},
        probabilities=dict(zip(compiled.model.items, map(by_state, view.probabilities), strict=True)),
        drawing=draw(compiled, choose_part(compiled, filters.show, of_interest=of_interest)),
        history=explanations.course_history(view, points=20),
        record_count=len(view.trail.rows),
        records=records,
        changes=changed,
    )


@router.get("/items/{item}", openapi_extra=TEACHER)
def figure_page(
    request: Request, student: str, item: str, course_pk: CoursePk, database: Db, filters: Chosen
) -> Response:
    view = read_student(database, course_pk, student, at=filters.selection().at)
    explanation = explanations.explain(database, view, item, page=Page(_RECORDS_PER_PAGE, filters.after))
    part = neighbourhood(view.compiled, item)
    with database.read() as connection:
        changed = changes(connection, view, item=item)
    return render(
        request,
        "figure.html",
        compiled=view.compiled,
        student=view.student,
        item=view.compiled.items[item],
        explanation=explanation,
        changes=changed,
        filters=filters,
        form_id=secrets.token_hex(16),
        gap=students.gap(view, item),
        figures={key: view.figure(key) for key in part.items},
        drawing=draw(view.compiled, part),
        history=explanations.item_history(view, item),
    )


@router.post("/ratings", openapi_extra=TEACHER)
def add_rating(
    request: Request, student: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    rating = validated(Rating, fields)
    record = RecordDocument(student=student, item=rating.item, state=rating.state).to_record()
    database.write(lambda connection: rate(connection, caller, course_pk, record, form=rating.form))
    return _back(request, student, rating.item, done="rated")


@router.post("/corrections", openapi_extra=TEACHER)
def correct_record(
    request: Request, student: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    # The record stays under the id that it was sent with, so that undoing a merge still takes it along.
    sent_as, form = fields.pop("student", student), validated(Amendment, fields)
    score = None if form.percent is None else form.percent / 100
    sent = {"student": sent_as, "score": score} | form.model_dump(include={"question", "item", "state"})
    record = validated(RecordDocument, sent).to_record()
    database.write(
        lambda connection: amendments.correct_record(connection, caller, course_pk, form.record, record)
    )
    return _back(request, student, form.shown_on, done="corrected")


@router.post("/voids", openapi_extra=TEACHER)
def void_record(
    request: Request, student: str, course_pk: CoursePk, fields: Fields, database: Db, caller: CurrentCaller
) -> Response:
    form = validated(Amendment, fields)
    database.write(lambda connection: amendments.void_record(connection, caller, course_pk, form.record))
    return _back(request, student, form.shown_on, done="voided")


def _back(request: Request, student: str, item: str | None, *, done: str) -> Response:
    return redirect(
        request, course_url(request, "students", student, *(["items", item] if item else []), done=done)
    )
