"""Creating or updating a course from a file or typed text, and giving it back as a sheet."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.compiled import CompiledCourse
from app.courses.documents import check_course, course_to_replace
from app.courses.replacing import checked_document, completed, describe_change, replace_course
from app.courses.schemas import CourseChange
from app.courses.setup import creating
from app.courses.setup.question_map import map_from_bank
from app.courses.setup.schemas import CourseFileOptions
from app.courses.versions import find_course
from app.formats.courses.course_file import read_course_file
from app.formats.courses.course_sheet import TEMPLATE, write_course_sheet
from app.formats.courses.moodle_xml import BankQuestion, bank_outline, is_xml, read_moodle_xml
from app.formats.courses.outline import Outline, OutlineItem
from app.formats.courses.typed_items import read_typed_items
from app.formats.sheets.own_sheets import check_size
from app.formats.sheets.sheet import Layout
from app.kit.db.database import Database

_NO_OPTIONS = CourseFileOptions()


class _Source(NamedTuple):
    kind: str
    fields: dict[str, Any]  # of the course document
    notes: Sequence[str] = ()
    bank: Sequence[BankQuestion] = ()
    layout: Layout | None = None


class Loaded(NamedTuple):
    change: CourseChange
    layout: Layout | None  # how the file was read, if it is a sheet
    created: creating.Created | None = None


def load_course_file(
    database: Database,
    caller: Caller,
    course_id: str,
    data: bytes | str,
    options: CourseFileOptions = _NO_OPTIONS,
    *,
    nodes: bytes | None = None,
    dry_run: bool = False,
) -> Loaded:
    """A file's items become the course's. A question bank's, and typed ones given as text, are added."""
    stored = course_to_replace(database, caller, course_id)
    kind, fields, notes, bank, layout = _read(data, stored, options, nodes=nodes)
    change = replace_course(
        database, caller, course_id, fields, stored=stored, kind=kind, notes=notes, dry_run=dry_run
    )
    if bank and not dry_run:
        database.write(
            lambda connection: map_from_bank(connection, caller, find_course(connection, course_id).pk, bank)
        )
    return Loaded(change, layout)


def create_course(
    database: Database,
    caller: Caller,
    data: bytes | str,
    options: CourseFileOptions = _NO_OPTIONS,
    *,
    wanted_id: str | None = None,
    dry_run: bool = False,
) -> Loaded:
    """A new course from a file or typed text. It never replaces one."""
    kind, fields, notes, bank, layout = _read(data, None, options)
    document = checked_document(fields)
    check_course(document)

    def store(connection: Connection) -> creating.Created:
        created = creating.create_course(connection, caller, document, wanted_id=wanted_id)
        if bank:
            map_from_bank(connection, caller, find_course(connection, created.course_id).pk, bank)
        return created

    change = describe_change(None, document, kind=kind, notes=notes, dry_run=dry_run)
    return Loaded(change, layout, None if dry_run else database.write(store))


def course_sheet(compiled: CompiledCourse) -> bytes:
    items = compiled.items.values()
    return write_course_sheet(OutlineItem(i.id, i.title, tuple(i.prerequisites), i.chapter) for i in items)


def template_sheet() -> bytes:
    return write_course_sheet(TEMPLATE)


def _read(
    data: bytes | str,
    stored: CompiledCourse | None,
    options: CourseFileOptions,
    *,
    nodes: bytes | None = None,
) -> _Source:
    titles = stored.titles if stored else {}
    bank: Sequence[BankQuestion] = ()
    read: Outline | dict[str, Any]
    if isinstance(data, str):
        read = read_typed_items(data, onto=titles)
    elif is_xml(data):
        check_size(data)
        bank = read_moodle_xml(data)
        read = bank_outline(bank, onto=titles, items_from=options.items_from)
    else:
        read = read_course_file(data, nodes=nodes, choices=options, stored_ids=titles)
    given = options.model_dump(include={"title", "external_ids"}, exclude_none=True)
    if not isinstance(read, Outline):
        return _Source("json", read | given)
    stated = [
        {field: value for field, value in vars(item).items() if value is not None} for item in read.items
    ]
    fields = {"items": completed(stated, stored), "title": (stored and stored.title) or read.title}
    return _Source(read.format, fields | given, read.notes, bank, read.layout)
