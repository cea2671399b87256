"""Replacing a course's items from a source that states only some fields, such as a sheet or a network."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection

from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.documents import check_course, put_course
from app.courses.schemas import CourseChange, CourseDocument
from app.courses.versions import lock_course
from app.errors import Conflict, Invalid, invalid_fields, name_some
from app.formats.errors import quoted
from app.kit.db.database import Database

Fields = dict[str, Any]


def completed(stated: Sequence[Fields], stored: CompiledCourse | None) -> list[Fields]:
    """Each item with its stored values for the fields that the source does not state."""
    ids = {item["id"] for item in stated}
    items = []
    for item in stated:
        old = stored.items[item["id"]].model_dump() if stored and item["id"] in stored.items else {}
        before = old.get("prerequisites", [])
        fields = old | {"prerequisites": [key for key in before if key in ids]} | item
        if "table" not in item:
            # An expert's table depends on the prerequisites' order, and is void once they change.
            fields |= (
                {"prerequisites": before} if set(fields["prerequisites"]) == set(before) else {"table": None}
            )
        items.append({field: value for field, value in fields.items() if value or field == "id"})
    return items


def replace_course(
    database: Database,
    caller: Caller,
    course_id: str,
    fields: Mapping[str, Any],
    *,
    stored: CompiledCourse | None,
    kind: str,
    notes: Iterable[str] = (),
    dry_run: bool = False,
) -> CourseChange:
    """Save the course document in `fields`, or only check it, and say how it differs from `stored`."""
    document = checked_document(fields)
    check_course(document)

    def store(connection: Connection) -> None:
        if (
            stored
            and compiled_version(connection, lock_course(connection, stored.course.pk)).items != stored.items
        ):
            raise Conflict("Someone changed the course's items meanwhile, so nothing was saved. Try again.")
        put_course(connection, caller, course_id, document)

    if not dry_run:
        database.write(store)
    return describe_change(stored, document, kind=kind, notes=notes, dry_run=dry_run)


def describe_change(
    stored: CompiledCourse | None,
    document: CourseDocument,
    *,
    kind: str,
    notes: Iterable[str],
    dry_run: bool = False,
) -> CourseChange:
    before, after = stored.items if stored else {}, {item.id: item for item in document.items}
    kept = [key for key in after if key in before]
    if lost := [key for key in kept if before[key].table and not after[key].table]:
        notes = [*notes, f"These items lose their expert tables, and get derived ones: {name_some(lost)}."]
    return CourseChange(
        format=kind,
        created=stored is None,
        dry_run=dry_run,
        items=len(after),
        prerequisites=sum(len(item.prerequisites) for item in document.items),
        added=[key for key in after if key not in before],
        changed=[key for key in kept if after[key].model_dump() != before[key].model_dump()],
        removed=[key for key in before if key not in after],
        notes=list(notes),
    )


def checked_document(fields: Mapping[str, Any]) -> CourseDocument:
    try:
        return CourseDocument.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        # In a sheet, "items[7]" is hard to find, but the text that is at fault is not.
        text = fault["input"].encode(errors="replace").decode() if isinstance(fault["input"], str) else ""
        detail = invalid_fields([fault]).detail
        raise Invalid(f"{detail} It reads {quoted(text)}." if text else detail) from None
