"""Creating or updating a course from a file or typed text, and giving it back as a sheet."""

from typing import Any

from app.access.callers import Caller
from app.courses.compiled import CompiledCourse
from app.courses.documents import course_to_replace
from app.courses.replacing import completed, replace_course
from app.courses.schemas import CourseChange
from app.formats.courses.course_file import read_course_file
from app.formats.courses.course_sheet import TEMPLATE, write_course_sheet
from app.formats.courses.outline import Outline, OutlineItem
from app.formats.courses.typed_items import read_typed_items
from app.kit.db.database import Database


def load_course_file(
    database: Database,
    caller: Caller,
    course_id: str,
    data: bytes | str,
    *,
    nodes: bytes | None = None,
    title: str | None = None,
    external_ids: list[str] | None = None,
    dry_run: bool = False,
) -> CourseChange:
    """A file's items become the course's. Typed items, given as text, are added to them."""
    stored = course_to_replace(database, caller, course_id)
    titles = {key: item.title for key, item in stored.items.items()} if stored else {}
    read = (
        read_typed_items(data, onto=titles) if isinstance(data, str) else read_course_file(data, nodes=nodes)
    )
    fields: dict[str, Any]
    if isinstance(read, Outline):
        stated = [{field: v for field, v in vars(item).items() if v is not None} for item in read.items]
        kind, notes, fields = read.format, read.notes, {"items": completed(stated, stored)}
        title = title or (stored and stored.title) or read.title
    else:
        kind, notes, fields = "json", (), read
    fields |= {field: value for field, value in (("title", title), ("external_ids", external_ids)) if value}
    return replace_course(
        database, caller, course_id, fields, stored=stored, kind=kind, notes=notes, dry_run=dry_run
    )


def course_sheet(compiled: CompiledCourse) -> bytes:
    items = compiled.items.values()
    return write_course_sheet(OutlineItem(i.id, i.title, tuple(i.prerequisites), i.chapter) for i in items)


def template_sheet() -> bytes:
    return write_course_sheet(TEMPLATE)
