"""Changing, removing and renaming one item, with everything in the course that names it."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select, update

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, compiled_version
from app.courses.questions import store_questions, stored_questions
from app.courses.replacing import completed, replace_course
from app.courses.schemas import CourseChange, ItemDocument
from app.courses.tables import courses, parameter_versions
from app.courses.versions import lock_course, renew_version
from app.errors import Conflict, Invalid, NotFound
from app.kit.db.database import Database


def find_item(compiled: CompiledCourse, item_id: str) -> ItemDocument:
    if item_id not in compiled.items:
        raise NotFound(f"This course has no item {item_id!r}.")
    return compiled.items[item_id]


def change_item(
    database: Database, caller: Caller, stored: CompiledCourse, item_id: str, fields: Mapping[str, Any] | None
) -> CourseChange:
    """Change the given fields of an item or, with None, remove it. Its evidence is then held."""
    find_item(stored, item_id)
    if fields is None and len(stored.items) == 1:
        raise Invalid("A course needs at least one item. Add another before you remove this one.")
    stated = [
        {"id": key, **(fields or {})} if key == item_id else {"id": key}
        for key in stored.items
        if key != item_id or fields is not None
    ]
    document = {"title": stored.title, "items": completed(stated, stored)}
    return replace_course(database, caller, stored.course.id, document, stored=stored, kind="json")


def check_new_id(compiled: CompiledCourse, old: str, new: str) -> None:
    if old != new and old in compiled.items and new in compiled.items:
        raise Conflict(f"The course has an item {new!r} already. Choose another name.")
    if old not in compiled.items and new not in compiled.items:
        raise Invalid(
            f"{old!r} has been removed, so its results can move only to an item that the course has."
        )


def rename_in_course(connection: Connection, caller: Caller, course_pk: int, old: str, new: str) -> None:
    """Give an item a new id, or hand a removed item's mappings to an item that the course has.

    The caller moves the evidence in the same transaction.
    """
    course = lock_course(connection, course_pk)
    compiled = compiled_version(connection, course)
    check_new_id(compiled, old, new)

    def renamed(ids: list[str]) -> list[str]:
        return list(dict.fromkeys(new if key == old else key for key in ids))

    items = [item.model_dump(exclude_unset=True) for item in compiled.items.values()]
    for item in items:
        item["id"] = new if item["id"] == old else item["id"]
        if "prerequisites" in item:
            item["prerequisites"] = renamed(item["prerequisites"])
    former = {key: new if now == old else now for key, now in compiled.renamed.items() if key != new}
    values = {"items": items, "renamed": former | {old: new}}
    connection.execute(update(courses).where(courses.c.id == course.pk).values(values))
    mappings = {
        key: question._replace(items=renamed(question.items))
        for key, question in stored_questions(connection, course.pk).items()
        if question.items and old in question.items
    }
    store_questions(connection, course.pk, mappings)
    _rename_in_parameters(connection, course.pk, old, new)
    renew_version(connection, course)
    audit.record(connection, caller, "course.rename_item", course=course.id, detail=f"{old} to {new}")


def _rename_in_parameters(connection: Connection, course_pk: int, old: str, new: str) -> None:
    """In every version, so that rolling back a calibration still finds the item's figures."""
    own = parameter_versions.c.course_pk == course_pk
    versions = connection.execute(select(*parameter_versions.c["number", "parameters"]).where(own)).all()
    for number, fitted in versions:
        for part in ("items", "overruled", "prerequisites"):
            if old in fitted.get(part, ()):
                fitted[part].setdefault(new, fitted[part].pop(old))
        for before in fitted.get("prerequisites", {}).values():
            before[:] = sorted({new if key == old else key for key in before})
        version = update(parameter_versions).where(own, parameter_versions.c.number == number)
        connection.execute(version.values(parameters=fitted))
