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
from app.courses.versions import find_course
from app.formats.courses.course_file import read_course_file
from app.formats.courses.course_sheet import TEMPLATE, write_course_sheet
from app.formats.courses.moodle_xml import BankQuestion, ItemsFrom, bank_outline, is_xml, read_moodle_xml
from app.formats.courses.outline import Outline, OutlineItem
from app.formats.courses.typed_items import read_typed_items
from app.formats.sheets.own_sheets import check_size
from app.kit.db.database import Database


class _Source(NamedTuple):
    kind: str
    fields: dict[str, Any]  # of the course document
    notes: Sequence[str] = ()
    bank: Sequence[BankQuestion] = ()


def load_course_file(
    database: Database,
    caller: Caller,
    course_id: str,
    data: bytes | str,
    *,
    nodes: bytes | None = None,
    title: str | None = None,
    external_ids: list[str] | None = None,
    items_from: ItemsFrom | None = None,
    dry_run: bool = False,
) -> CourseChange:
    """A file's items become the course's. A question bank's, and typed ones given as text, are added."""
    stored = course_to_replace(database, caller, course_id)
    kind, fields, notes, bank = _read(data, stored, nodes=nodes, items_from=items_from)
    fields |= {field: value for field, value in (("title", title), ("external_ids", external_ids)) if value}
    change = replace_course(
        database, caller, course_id, fields, stored=stored, kind=kind, notes=notes, dry_run=dry_run
    )
    if bank and not dry_run:
        database.write(
            lambda connection: map_from_bank(connection, caller, find_course(connection, course_id).pk, bank)
        )
    return change


def create_course(
    database: Database,
    caller: Caller,
    data: bytes | str,
    *,
    title: str | None = None,
    wanted_id: str | None = None,
    items_from: ItemsFrom | None = None,
) -> tuple[creating.Created, CourseChange]:
    """A new course from a file or typed text. It never replaces one."""
    kind, fields, notes, bank = _read(data, None, items_from=items_from)
    document = checked_document(fields | ({"title": title} if title else {}))
    check_course(document)

    def store(connection: Connection) -> creating.Created:
        created = creating.create_course(connection, caller, document, wanted_id=wanted_id)
        if bank:
            map_from_bank(connection, caller, find_course(connection, created.course_id).pk, bank)
        return created

    return database.write(store), describe_change(None, document, kind=kind, notes=notes)


def course_sheet(compiled: CompiledCourse) -> bytes:
    items = compiled.items.values()
    return write_course_sheet(OutlineItem(i.id, i.title, tuple(i.prerequisites), i.chapter) for i in items)


def template_sheet() -> bytes:
    return write_course_sheet(TEMPLATE)


def _read(
    data: bytes | str,
    stored: CompiledCourse | None,
    *,
    nodes: bytes | None = None,
    items_from: ItemsFrom | None,
) -> _Source:
    titles = stored.titles if stored else {}
    bank: Sequence[BankQuestion] = ()
    read: Outline | dict[str, Any]
    if isinstance(data, str):
        read = read_typed_items(data, onto=titles)
    elif is_xml(data):
        check_size(data)
        bank = read_moodle_xml(data)
        read = bank_outline(bank, onto=titles, items_from=items_from)
    else:
        read = read_course_file(data, nodes=nodes, stored_ids=titles)
    if not isinstance(read, Outline):
        return _Source("json", read)
    stated = [
        {field: value for field, value in vars(item).items() if value is not None} for item in read.items
    ]
    title = (stored and stored.title) or read.title
    return _Source(read.format, {"items": completed(stated, stored), "title": title}, read.notes, bank)
