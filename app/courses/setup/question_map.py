"""The question map as a sheet to fill in, and suggestions for its gaps."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.questions import (
    Description,
    StoredQuestion,
    describe_questions,
    map_questions,
    stored_questions,
)
from app.courses.schemas import MAX_ITEMS_PER_QUESTION, QuestionDocument, WaitingQuestion
from app.courses.setup.schemas import MapChange, QuestionSuggestions, SuggestedItem, SuggestionPage
from app.errors import Invalid, name_some
from app.formats.courses.outline import ItemNames, loosely
from app.formats.courses.question_map import MapRow, SheetRow, read_question_map, write_question_map
from app.formats.courses.suggestions import suggest
from app.formats.results import read_question_texts
from app.formats.sheets.grid import read_grid
from app.formats.sheets.own_sheets import check_size
from app.kit.db.database import Database
from app.kit.fields import ID_RULE, is_id
from app.kit.paging import EVERYTHING, Page


def suggest_items(
    connection: Connection,
    compiled: CompiledCourse,
    waiting: Iterable[WaitingQuestion],
    *,
    page: Page = EVERYTHING,
) -> SuggestionPage:
    """The `waiting` questions, each with the items that its wording points to. It stores nothing."""
    later = sorted((q for q in waiting if q.question > (page.after or "")), key=lambda q: q.question)
    shown = later[: page.limit]
    examples = defaultdict(list)
    for key, question in stored_questions(connection, compiled.course.pk).items():
        for item in compiled.questions.get(key, ()) if question.text else ():
            examples[item].append(question.text or "")
    # A form's question id is its title, but an address says nothing of its question.
    texts = [entry.text or ("" if "://" in entry.question else entry.question) for entry in shown]
    titles = {key: item.title or key for key, item in compiled.items.items()}
    listed = []
    for entry, found in zip(shown, suggest(texts, titles=titles, examples=examples), strict=True):
        suggested = [SuggestedItem(item=k, title=compiled.items[k].title, similarity=found[k]) for k in found]
        listed.append(QuestionSuggestions(**entry.model_dump(), suggested=suggested))
    return SuggestionPage(questions=listed, next=shown[-1].question if len(later) > page.limit else None)


def question_sheet(
    connection: Connection, compiled: CompiledCourse, waiting: Iterable[WaitingQuestion]
) -> bytes:
    """Every question, the `waiting` ones first."""
    known = stored_questions(connection, compiled.course.pk)
    rows = [
        SheetRow(
            q.question, q.text, (), [one.item for one in q.suggested], q.held, known.pop(q.question).parent
        )
        for q in suggest_items(connection, compiled, waiting).questions
    ]
    rows += [
        SheetRow(key, q.text, q.items_in(compiled.items), part_of=q.parent)
        for key, q in sorted(known.items())
    ]
    return write_question_map(rows)


def load_question_map(
    database: Database,
    caller: Caller,
    course_pk: int,
    data: bytes,
    *,
    quiz: str | None = None,
    dry_run: bool = False,
) -> MapChange:
    """Apply a filled-in sheet, or take the wording from Moodle's Responses report."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        known = stored_questions(connection, compiled.course.pk)
    kind, rows, notes = _read(data, compiled, quiz)
    rows = _under_known_ids(rows, known)

    mappings, descriptions = [], {}
    for row in rows:
        before = known.get(row.question, StoredQuestion())
        if row.items is not None and set(row.items) != set(before.items_in(compiled.items)):
            mappings.append(QuestionDocument(id=row.question, items=list(row.items)))
        if row.text and loosely(row.text) != loosely(before.text or ""):
            descriptions[row.question] = Description(row.text)

    def store(connection: Connection) -> None:
        map_questions(connection, caller, course_pk, mappings)
        describe_questions(connection, course_pk, descriptions)

    if not dry_run:
        database.write(store)
    touched = dict.fromkeys([*(question.id for question in mappings), *descriptions])
    return MapChange(
        format=kind,
        dry_run=dry_run,
        mapped=sum(bool(question.items) for question in mappings),
        cleared=sum(not question.items for question in mappings),
        described=len(descriptions),
        unchanged=len(rows) - len(touched),
        new=[key for key in touched if key not in known],
        notes=notes,
    )


def _read(data: bytes, compiled: CompiledCourse, quiz: str | None) -> tuple[str, list[MapRow], list[str]]:
    check_size(data)
    report = read_question_texts(data, quiz=quiz)
    if report is None:
        names = ItemNames((item.id, item.title) for item in compiled.items.values())
        rows = read_question_map(read_grid(data), names=names)
        if quiz:
            rows = [row._replace(question=f"{quiz}/{row.question.removeprefix(f'{quiz}/')}") for row in rows]
        return "question-map", rows, []
    if not quiz:
        raise Invalid(
            "This report names questions by position. Set `quiz` to the id that its marks are imported under."
        )
    rows = [MapRow(1, key, None, text) for key, text in report.texts.items() if key not in report.random]
    notes = []
    if report.random:
        notes.append(
            f"Students got different questions at {name_some(list(report.random))}, so no wording was taken. "
            "Map such a position only if all its questions test the same items."
        )
    return "moodle-responses", rows, notes


def _under_known_ids(rows: Sequence[MapRow], known: Collection[str]) -> list[MapRow]:
    """Check the rows. An id that matches exactly one known id but for case or spacing becomes that id."""
    spellings = defaultdict(list)
    for key in known:
        spellings[loosely(key)].append(key)
    found: dict[str, MapRow] = {}
    for row in rows:
        if row.question not in known and len(alike := spellings[loosely(row.question)]) == 1:
            row = row._replace(question=alike[0])
        if not is_id(row.question):
            raise Invalid(f"Row {row.row}: the question is not an id: {ID_RULE}.")
        if len(row.items or ()) > MAX_ITEMS_PER_QUESTION:
            raise Invalid(f"Row {row.row}: a question tests at most {MAX_ITEMS_PER_QUESTION} items.")
        if (first := found.setdefault(row.question, row)) is not row:
            raise Invalid(f"Rows {first.row} and {row.row} spell the question {row.question!r} in two ways.")
    return list(found.values())
