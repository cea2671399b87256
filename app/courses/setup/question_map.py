"""The question map as a sheet to fill in, and the ways to change it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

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
from app.courses.schemas import MAX_ITEMS_PER_QUESTION, QuestionDocument, Questions, WaitingQuestion
from app.courses.setup.bank import Bank, add_to_bank, merged, read_bank
from app.courses.setup.schemas import MapChange, MapOptions
from app.courses.setup.suggesting import suggest_items
from app.courses.versions import lock_course
from app.errors import Invalid, name_some, validated
from app.formats.courses.moodle_xml import BankQuestion, is_xml, read_moodle_xml
from app.formats.courses.outline import ItemNames, loosely
from app.formats.courses.question_map import MapRow, SheetRow, read_question_map, write_question_map
from app.formats.courses.suggestions import Labels
from app.formats.results import read_question_texts
from app.formats.sheets.own_sheets import check_size
from app.formats.sheets.sheet import Layout
from app.kit.db.database import Database
from app.kit.fields import ID_RULE, is_id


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
    options: MapOptions,
    *,
    dry_run: bool = False,
) -> tuple[MapChange, Layout | None]:
    """Apply a filled-in sheet or a question bank, or take the wording from Moodle's Responses report."""
    check_size(data)
    if is_xml(data):
        bank = read_moodle_xml(data)
        if not dry_run:
            return database.write(lambda connection: map_from_bank(connection, caller, course_pk, bank)), None
        with database.read() as connection:
            return _bank_mappings(connection, course_pk, bank)[1].model_copy(update={"dry_run": True}), None
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        known = stored_questions(connection, compiled.course.pk)
    rows, notes, layout = _read(data, compiled, options)
    rows = _under_known_ids(rows, known)

    mappings, descriptions = [], {}
    for row in rows:
        before = known.get(row.question, StoredQuestion())
        if row.items is not None and set(row.items) != set(before.items_in(compiled.items)):
            mappings.append(validated(QuestionDocument, {"id": row.question, "items": row.items}))
        if row.text and loosely(row.text) != loosely(before.text or ""):
            descriptions[row.question] = Description(row.text)

    def store(connection: Connection) -> None:
        map_questions(connection, caller, course_pk, mappings)
        describe_questions(connection, course_pk, descriptions)

    if not dry_run:
        database.write(store)
    touched = dict.fromkeys([*(question.id for question in mappings), *descriptions])
    change = MapChange(
        format="question-map" if layout else "moodle-responses",
        dry_run=dry_run,
        mapped=sum(bool(question.items) for question in mappings),
        cleared=sum(not question.items for question in mappings),
        described=len(descriptions),
        unchanged=len(rows) - len(touched),
        new=[key for key in touched if key not in known],
        notes=notes,
    )
    return change, layout


def edit_questions(
    connection: Connection, caller: Caller, course_pk: int, edits: Mapping[str, Mapping[str, Any]]
) -> None:
    """Change the given fields of questions. Their other fields stay as they are stored now."""
    lock_course(connection, course_pk)
    compiled, known = load_compiled(connection, course_pk), stored_questions(connection, course_pk, edits)
    listed = [
        {"id": key, "items": known.get(key, StoredQuestion()).items_in(compiled.items), **edit}
        for key, edit in edits.items()
    ]
    map_questions(connection, caller, course_pk, validated(Questions, {"questions": listed}).questions)


def map_from_bank(
    connection: Connection, caller: Caller, course_pk: int, bank: Sequence[BankQuestion]
) -> MapChange:
    """Keep a bank for later questions, and map the unmapped ones whose tags or categories name items."""
    lock_course(connection, course_pk)
    mappings, change = _bank_mappings(connection, course_pk, bank)
    add_to_bank(connection, course_pk, bank)
    map_questions(connection, caller, course_pk, mappings)
    return change


def _bank_mappings(
    connection: Connection, course_pk: int, entries: Sequence[BankQuestion]
) -> tuple[list[QuestionDocument], MapChange]:
    compiled, known = load_compiled(connection, course_pk), stored_questions(connection, course_pk)
    labels = Labels(compiled.titles)
    bank = Bank(merged(read_bank(connection, course_pk), entries), labels)
    found = {key: bank.find(key, known[key].text) for key in known if key not in compiled.questions}
    mappings = [
        QuestionDocument(id=key, items=items[:MAX_ITEMS_PER_QUESTION])
        for key, wording in found.items()
        if wording and (items := labels.items(wording.labels))
    ]
    notes = []
    if strangers := [key for key, wording in found.items() if wording is None]:
        notes.append(
            f"Not found in the bank: {name_some(strangers)}. A question is found by its wording, which a "
            "quiz's Responses report gives."
        )
    unnamed = [w.labels for w in map(bank.wording, entries) if not labels.items(w.labels)]
    if foreign := list(dict.fromkeys(label for own in unnamed for label in own)):
        notes.append(
            f"These tags and categories name no item: {name_some(foreign)}. To make items of them, load the "
            "bank as a course file."
        )
    if not found:
        notes.append("No question waits for a mapping. The bank is kept, and suggests items for later ones.")
    counts = {"mapped": len(mappings), "cleared": 0, "described": 0, "unchanged": len(known) - len(mappings)}
    return mappings, MapChange(format="moodle-xml", dry_run=False, new=[], notes=notes, **counts)


def _read(
    data: bytes, compiled: CompiledCourse, options: MapOptions
) -> tuple[list[MapRow], list[str], Layout | None]:
    quiz = options.quiz
    report = read_question_texts(data, quiz=quiz)
    if report is None:
        names = ItemNames((item.id, item.title) for item in compiled.items.values())
        rows, layout = read_question_map(data, names=names, choices=options)
        if quiz:
            rows = [row._replace(question=f"{quiz}/{row.question.removeprefix(f'{quiz}/')}") for row in rows]
        return rows, [], layout
    if not quiz:
        raise Invalid(
            "This report names questions by position. Set `quiz` to the name that you gave its marks."
        )
    rows = [MapRow(1, key, None, text) for key, text in report.texts.items() if key not in report.random]
    notes = []
    if report.random:
        notes.append(
            f"Students got different questions at {name_some(list(report.random))}, so no wording was taken. "
            "Map such a position only if all its questions test the same items."
        )
    return rows, notes, None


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
