"""Mapping questions to items."""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl

from fastapi import Request, Response, UploadFile
from sqlalchemy import Connection
from starlette.datastructures import FormData

from app.access.dependencies import CoursePk, CurrentCaller, Db
from app.access.guard import allow
from app.courses.compiled import load_compiled
from app.courses.questions import StoredQuestion, stored_questions
from app.courses.setup import question_map
from app.courses.setup.schemas import MapOptions, QuestionSuggestions
from app.courses.setup.suggesting import suggest_items
from app.errors import Invalid, validated
from app.evidence.course_edits import delete_question, unused_questions
from app.formats.errors import FormatError
from app.formats.sheets.own_sheets import read_file
from app.intake.inbox.reading import waiting_questions
from app.kit import typed
from app.kit.http.replies import download
from app.web.messages import about, refusal
from app.web.outline import chapters
from app.web.rendering import course_url, redirect, render
from app.web.routing import Fields, WholeForm, page_router
from app.web.sheets import ask_about, questions, sheet_options
from app.web.wording import natural_order

router = page_router("/courses/{course}")
TEACHER = allow("teacher")
_PER_PAGE = 50
# Each question has a menu of all items, so a long course shows fewer at a time.
_MOST_OPTIONS = 10_000


class _Row(NamedTuple):
    id: str
    text: str | None
    items: Sequence[str]
    difficulty: str
    guess: str
    unused: bool
    labels: Sequence[str]
    held: int = 0
    suggested: Sequence[str] = ()
    by_label: bool = False

    @property
    def key(self) -> str:
        """Ends the names of the row's fields. A draft finds the question by it, on whichever page."""
        return hashlib.sha256(self.id.encode()).hexdigest()[:12]

    @property
    def was(self) -> str:
        """What the page showed, so that only what the teacher changed is saved."""
        return _fingerprint(self.items, self.difficulty, self.guess)


@router.get("/questions", openapi_extra=TEACHER)
def questions_page(
    request: Request,
    course_pk: CoursePk,
    database: Db,
    show: Literal["waiting", "mapped"] | None = None,
    start: str = "",
) -> Response:
    """A page begins at a question and not at a number, since saving takes questions off the list."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        waiting = {entry.question: entry for entry in waiting_questions(connection, compiled)}
        show = show or ("mapped" if compiled.questions and not waiting else "waiting")
        ids = sorted(waiting if show == "waiting" else compiled.questions, key=_order)
        size = min(_PER_PAGE, max(1, _MOST_OPTIONS // len(compiled.items)))
        first = bisect_left(ids, _order(start), key=_order)
        first = first if first < len(ids) else 0
        shown = ids[first : first + size]
        suggestions = suggest_items(connection, compiled, [waiting[key] for key in shown if key in waiting])
        known, unused = (
            stored_questions(connection, course_pk, shown),
            unused_questions(connection, course_pk, shown),
        )
    suggested = {entry.question: entry for entry in suggestions.questions}
    return render(
        request,
        "questions.html",
        compiled=compiled,
        chapters=chapters(compiled),
        show=show,
        waiting_count=len(waiting),
        rows=[_row(k, known[k], compiled.questions.get(k, ()), suggested.get(k), k in unused) for k in shown],
        first=first,
        total=len(ids),
        before=ids[max(0, first - size)] if first else None,
        after=ids[first + size] if first + size < len(ids) else None,
        notes=suggestions.notes,
    )


@router.post("/questions", openapi_extra=TEACHER)
def save_map(
    request: Request,
    course_pk: CoursePk,
    form: WholeForm,
    fields: Fields,
    database: Db,
    caller: CurrentCaller,
) -> Response:
    keys = (field.removeprefix("question-") for field in fields if field.startswith("question-"))
    edits = {fields[f"question-{key}"]: edit for key in keys if (edit := _edit(form, fields, key))}

    def save(connection: Connection) -> None:
        question_map.edit_questions(connection, caller, course_pk, edits)
        if "delete" in fields:
            delete_question(connection, caller, course_pk, fields["delete"])

    database.write(save)
    place = dict(parse_qsl((fields.get("then") or fields.get("here", "")).removeprefix("?")))
    done = "deleted" if "delete" in fields else "mapped"
    return redirect(
        request, course_url(request, "questions", show=place.get("show"), start=place.get("start"), done=done)
    )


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
    fields: Fields,
) -> Response:
    given = sheet_options(fields)
    dry_run = bool(given.pop("dry_run", False))
    options = validated(MapOptions, given)
    try:
        change, layout = question_map.load_question_map(
            database, caller, course_pk, read_file(file.file), options, dry_run=dry_run
        )
    except (FormatError, Invalid) as error:
        return ask_about(request, error, fields)
    return render(request, "outcomes/map.html", change=change, layout=layout, asking=questions(fields))


def _order(question_id: str) -> tuple[list[tuple[int, str]], str]:
    return natural_order(question_id), question_id


def _row(
    question_id: str,
    stored: StoredQuestion,
    items: Sequence[str],
    found: QuestionSuggestions | None,
    unused: bool,
) -> _Row:
    difficulty, guess = ("" if v is None else f"{100 * v:.3g}%" for v in (stored.difficulty, stored.guess))
    row = _Row(question_id, stored.text, items, difficulty, guess, unused, stored.labels or ())
    if found is None:
        return row
    suggested = [one.item for one in found.suggested]
    return row._replace(labels=found.labels, held=found.held, suggested=suggested, by_label=found.by_label)


def _fingerprint(items: Sequence[str], difficulty: str, guess: str) -> str:
    parts = (json.dumps(sorted(items)), difficulty, guess)
    return " ".join(hashlib.sha256(part.encode(errors="replace")).hexdigest()[:12] for part in parts)


def _edit(form: FormData, fields: dict[str, str], key: str) -> dict[str, Any]:
    """The fields of a row that differ from what its page showed."""
    items = [item for item in dict.fromkeys(form.getlist(f"items-{key}")) if item and isinstance(item, str)]
    texts = {field: fields.get(f"{field}-{key}", "").strip() for field in ("difficulty", "guess")}
    shown = fields.get(f"was-{key}", _fingerprint((), "", "")).split()
    prints = zip(("items", *texts), _fingerprint(items, *texts.values()).split(), shown, strict=False)
    edit: dict[str, Any] = {}
    for field in (field for field, now, before in prints if now != before):
        with about(f"{field}-{key}"):
            edit[field] = items if field == "items" else typed.share(texts[field]) if texts[field] else None
    if edit.get("guess") == 1:
        raise refusal(f"guess-{key}", "Type less than 100%.")
    return edit
