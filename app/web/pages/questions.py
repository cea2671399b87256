"""Mapping questions to items."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response, UploadFile

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.courses.questions import list_questions, map_questions
from app.courses.schemas import MAX_QUESTIONS, Questions
from app.courses.setup import question_map, suggesting
from app.errors import validated
from app.formats.sheets.own_sheets import read_file
from app.intake.inbox.reading import waiting_questions
from app.kit.fields import Id
from app.kit.http.replies import download
from app.kit.paging import Page
from app.web.outline import chapters
from app.web.rendering import course_url, redirect, render
from app.web.routing import WholeForm, page_router
from app.web.windows import window
from app.web.wording import natural_order

router = page_router("/courses/{course}")
TEACHER = allow("teacher")
_PER_PAGE = 50
# Each question has a menu of all items, so a long course shows fewer at a time.
_MOST_OPTIONS = 10_000


@router.get("/questions", openapi_extra=TEACHER)
def questions_page(
    request: Request,
    course_pk: CoursePk,
    database: Db,
    show: Literal["waiting", "mapped"] | None = None,
    page: Annotated[int, Query(ge=1)] = 1,
) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        suggestions = suggesting.suggest_items(connection, compiled, waiting_questions(connection, compiled))
        waiting = {entry.question: entry for entry in suggestions.questions}
        known = list_questions(connection, compiled, page=Page(limit=MAX_QUESTIONS)).questions
    show = show or ("mapped" if compiled.questions and not waiting else "waiting")
    among = waiting if show == "waiting" else compiled.questions
    listed = sorted((q for q in known if q.id in among), key=lambda question: natural_order(question.id))
    size = min(_PER_PAGE, max(1, _MOST_OPTIONS // len(compiled.items)))
    return render(
        request,
        "questions.html",
        compiled=compiled,
        chapters=chapters(compiled),
        show=show,
        waiting=waiting,
        questions=window(listed, number=page, size=size),
    )


@router.post("/questions", openapi_extra=TEACHER)
def save_map(
    request: Request, course_pk: CoursePk, form: WholeForm, database: Db, caller: CurrentCaller
) -> Response:
    """Row 3 is `question-3`, with its items in `items-3`."""
    with database.read() as connection:
        mapped = load_compiled(connection, course_pk).questions
    changed = []
    for field, question in form.items():
        if field.startswith("question-") and isinstance(question, str):
            chosen = form.getlist(field.replace("question", "items"))
            items = list(dict.fromkeys(filter(None, chosen)))
            # A part that takes its items from its parent must go on doing so, unless it was edited.
            if set(items) != set(mapped.get(question, ())):
                changed.append({"id": question, "items": items})
    listed = validated(Questions, {"questions": changed}).questions
    database.write(lambda connection: map_questions(connection, caller, course_pk, listed))
    return redirect(request, course_url(request, "questions", done="mapped"))


@router.get("/questions.csv", openapi_extra=TEACHER)
def download_map(course: str, course_pk: CoursePk, database: Db) -> Response:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        sheet = question_map.question_sheet(connection, compiled, waiting_questions(connection, compiled))
    return download(sheet, filename=f"{course}-questions.csv", media_type="text/csv")


@router.post("/question-map", openapi_extra=TEACHER)
def upload_map(
    request: Request,
    course_pk: CoursePk,
    file: UploadFile,
    database: Db,
    caller: CurrentCaller,
    quiz: Annotated[Id | None, Form()] = None,
) -> Response:
    change = question_map.load_question_map(database, caller, course_pk, read_file(file.file), quiz=quiz)
    return render(request, "outcomes/map.html", change=change)
