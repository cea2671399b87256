"""The question map as a sheet to fill in, and suggestions for its gaps."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.questions import Description, describe_questions, map_questions
from app.courses.schemas import MAX_ITEMS_PER_QUESTION, QuestionDocument
from app.courses.setup.schemas import MapChange, QuestionSuggestions, SuggestedItem, SuggestionPage
from app.courses.tables import questions
from app.errors import Invalid, name_some
from app.formats.courses.outline import ItemNames, loosely
from app.formats.courses.question_map import MapRow, SheetRow, read_question_map, write_question_map
from app.formats.courses.suggestions import Suggester
from app.formats.results import read_question_texts
from app.formats.sheets.grid import read_grid
from app.formats.sheets.own_sheets import check_size
from app.intake.inbox.reading import waiting_questions
from app.kit.db.database import Database
from app.kit.fields import ID_RULE, is_id
from app.kit.paging import Page


class _Question(NamedTuple):
    items: tuple[str, ...] = ()  # its own, without those that its parent lends it
    text: str | None = None
    parent: str | None = None


def suggest_items(connection: Connection, course_pk: int, *, page: Page | None = None) -> SuggestionPage:
    """The unmapped questions, each with the items that its wording points to. It stores nothing."""
    compiled = load_compiled(connection, course_pk)
    waiting = sorted(waiting_questions(connection, compiled), key=lambda entry: entry.question)
    cursor = None
    if page is not None:
        waiting = [entry for entry in waiting if entry.question > (page.after or "")]
        cursor = waiting[page.limit - 1].question if len(waiting) > page.limit else None
        waiting = waiting[: page.limit]
    examples = defaultdict(list)
    for name, question in _questions(connection, compiled).items():
        for item in compiled.questions.get(name, ()) if question.text else ():
            examples[item].append(question.text or "")
    names = {key: item.title or key for key, item in compiled.items.items()}
    suggester = Suggester(names=names, examples=examples)

    listed = []
    for entry in waiting:
        # A form's question id is its title, but an address says nothing of its question.
        wording = entry.text or ("" if "://" in entry.question else entry.question)
        suggested = [
            SuggestedItem(item=item, title=compiled.items[item].title, similarity=similarity)
            for item, similarity in suggester.suggest(wording)
        ]
        listed.append(QuestionSuggestions(**entry.model_dump(), suggested=suggested))
    return SuggestionPage(questions=listed, next=cursor)


def question_sheet(connection: Connection, course_pk: int) -> bytes:
    """Every question, the unmapped ones first."""
    known = _questions(connection, load_compiled(connection, course_pk))
    rows = []
    for entry in suggest_items(connection, course_pk).questions:
        suggested = [suggestion.item for suggestion in entry.suggested]
        rows.append(
            SheetRow(entry.question, entry.text, (), suggested, entry.held, known.pop(entry.question).parent)
        )
    rows += [SheetRow(name, q.text, q.items, part_of=q.parent) for name, q in known.items()]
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
        known = _questions(connection, compiled)
    kind, rows, notes = _read(data, compiled, quiz)
    rows = _under_known_ids(rows, known)

    mappings, descriptions = [], {}
    for row in rows:
        before = known.get(row.question, _Question())
        if row.items is not None and set(row.items) != set(before.items):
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
        new=[name for name in touched if name not in known],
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
    rows = [MapRow(1, name, None, text) for name, text in report.texts.items() if name not in report.random]
    notes = []
    if report.random:
        notes.append(
            f"Students got different questions at {name_some(list(report.random))}, so no wording was taken. "
            "Map such a position only if all its questions test the same items."
        )
    return "moodle-responses", rows, notes


def _under_known_ids(rows: Sequence[MapRow], known: Collection[str]) -> list[MapRow]:
    """Checked rows, where an id that differs from just one known id in case or spacing is that id."""
    spellings = defaultdict(list)
    for name in known:
        spellings[loosely(name)].append(name)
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


def _questions(connection: Connection, compiled: CompiledCourse) -> dict[str, _Question]:
    query = select(*questions.c["name", "items", "text", "parent"]).where(
        questions.c.course_pk == compiled.course.pk
    )
    return {
        name: _Question(tuple(item for item in items or () if item in compiled.items), text, parent)
        for name, items, text, parent in connection.execute(query.order_by(questions.c.name))
    }
