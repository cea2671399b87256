"""Creating or updating a course from a file, and giving it back as a sheet."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from app.access.callers import Caller
from app.courses.compiled import CompiledCourse
from app.courses.documents import check_course, course_to_replace, save_course
from app.courses.schemas import CourseDocument, ItemDocument
from app.courses.setup.schemas import CourseChange
from app.errors import Invalid, invalid_fields, name_some
from app.formats.courses.course_file import read_course_file
from app.formats.courses.course_sheet import TEMPLATE, write_course_sheet
from app.formats.courses.outline import Outline, OutlineItem
from app.formats.errors import quoted
from app.kit.db.database import Database


def load_course_file(
    database: Database,
    caller: Caller,
    name: str,
    data: bytes,
    *,
    nodes: bytes | None = None,
    title: str | None = None,
    external_ids: list[str] | None = None,
    dry_run: bool = False,
) -> CourseChange:
    """The file's items become the course's. What its format cannot say of an item stays as it was."""
    stored = course_to_replace(database, caller, name)
    before = stored.items if stored else {}
    read = read_course_file(data, nodes=nodes)
    if isinstance(read, Outline):
        kind, notes = read.format, list(read.notes)
        fields: dict[str, Any] = {"items": [_item(item, before, read) for item in read.items]}
        title = title or (stored and stored.title) or read.title
    else:
        kind, notes, fields = "json", [], read
    given = {"title": title, "external_ids": external_ids}
    document = _validated(fields | {field: value for field, value in given.items() if value})

    if dry_run:
        check_course(document)
    else:
        save_course(database, caller, name, document)
    after = {item.id: item for item in document.items}
    if lost := [key for key, item in after.items() if key in before and before[key].table and not item.table]:
        notes.append(f"These items lose their expert tables, and get derived ones: {name_some(lost)}.")
    return CourseChange(
        format=kind,
        created=stored is None,
        dry_run=dry_run,
        items=len(after),
        prerequisites=sum(len(item.prerequisites) for item in document.items),
        added=[key for key in after if key not in before],
        changed=[
            key for key in after if key in before and after[key].model_dump() != before[key].model_dump()
        ],
        removed=[key for key in before if key not in after],
        notes=notes,
    )


def course_sheet(compiled: CompiledCourse) -> bytes:
    items = compiled.items.values()
    return write_course_sheet(OutlineItem(i.id, i.title, tuple(i.prerequisites), i.chapter) for i in items)


def template_sheet() -> bytes:
    return write_course_sheet(TEMPLATE)


def _item(item: OutlineItem, before: Mapping[str, ItemDocument], outline: Outline) -> dict[str, Any]:
    old = before.get(item.id) or ItemDocument.model_construct(id=item.id)
    prerequisites = list(item.prerequisites or ())
    if item.prerequisites is None:
        prerequisites = [key for key in old.prerequisites if key in outline.ids]
    # An expert's table depends on the prerequisites' order, and is void once they change.
    same = set(prerequisites) == set(old.prerequisites)
    fields = {
        "title": old.title if item.title is None else item.title,
        "chapter": old.chapter if item.chapter is None else item.chapter,
        "prerequisites": old.prerequisites if same else prerequisites,
        "table": old.table if same else None,
    }
    return {"id": item.id} | {field: value for field, value in fields.items() if value}


def _validated(fields: dict[str, Any]) -> CourseDocument:
    try:
        return CourseDocument.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        # In a sheet, "items[7]" is hard to find, but the text that is at fault is not.
        text = fault["input"].encode(errors="replace").decode() if isinstance(fault["input"], str) else ""
        detail = invalid_fields([fault]).detail
        raise Invalid(f"{detail} It reads {quoted(text)}." if text else detail) from None
