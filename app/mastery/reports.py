"""Mastery as JSON and as CSV."""

import io
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

import orjson
from defusedcsv import csv

from app.courses.compiled import load_compiled
from app.courses.schemas import MAX_ITEMS
from app.errors import NotFound, TooLarge
from app.kit.db.database import Database
from app.kit.paging import Page
from app.learner.course import STATES
from app.learner.model import Overlay, StudentModel
from app.mastery.dates import reading_time
from app.mastery.documents import LEVELS, mastery_documents
from app.mastery.overlays import load_overlays
from app.students.directory import Student, find_students, list_students

# Students times items in one JSON reply, which is then about 200 MB.
MAX_CELLS = 1_000_000
ALWAYS_FITS = MAX_CELLS // MAX_ITEMS


def check_size(database: Database, course_pk: int, *, students: int) -> None:
    with database.read() as connection:
        most = MAX_CELLS // len(load_compiled(connection, course_pk).items)
    if students > most:
        raise TooLarge(f"With `mastery=true`, one request to this course may name at most {most:,} students.")


def mastery_by_name(
    database: Database, course_pk: int, names: Collection[str], *, at: int | None = None
) -> dict[str, orjson.Fragment]:
    """The MASTERY document of each id that is known."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        found = find_students(connection, course_pk, names)
        overlays = load_overlays(
            database, connection, compiled, [student.pk for student in found.values()], until=at
        )
        aged_to = reading_time(connection, compiled, at)
    primary = [student.id for student in found.values()]
    return dict(zip(found, mastery_documents(compiled.model, primary, overlays, at=aged_to), strict=True))


def student_mastery(database: Database, course_pk: int, name: str, *, at: int | None) -> orjson.Fragment:
    if found := mastery_by_name(database, course_pk, [name], at=at):
        return found[name]
    raise NotFound(f"This course has no student {name!r}.")


def class_mastery(
    database: Database, course_pk: int, *, section: str | None, at: int | None, page: Page
) -> dict[str, object]:
    model, listed, overlays, aged_to, cursor = _read_class(database, course_pk, section, at, page)
    return {
        "students": mastery_documents(model, [student.id for student in listed], overlays, at=aged_to),
        "next": cursor,
    }


def class_csv(
    database: Database, course_pk: int, *, section: str | None, at: int | None = None
) -> Iterator[str]:
    """The whole class, a page at a time so that memory stays bounded."""
    lines = [f"student,item,{','.join(STATES)},level,evidence\r\n"]
    cell = cache(_csv_cell)
    page: Page | None = Page(limit=50)
    while page:
        model, listed, overlays, aged_to, cursor = _read_class(database, course_pk, section, at, page)
        items = [cell(item) for item in model.items]
        for student, probabilities, levels, counts in zip(
            listed, *model.mastery(overlays, at=aged_to)[:3], strict=True
        ):
            # orjson writes floats several times as fast as Python does.
            states = (
                orjson.dumps(probabilities, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].decode().split("],[")
            )
            name, columns = _csv_cell(student.id), (states, LEVELS[levels].tolist(), counts.tolist())
            lines += (
                f"{name},{item},{chances},{level or ''},{count}\r\n"
                for item, chances, level, count in zip(items, *columns, strict=True)
            )
        yield "".join(lines)
        lines = []
        page = Page(page.limit, cursor) if cursor else None


def _read_class(
    database: Database, course_pk: int, section: str | None, at: int | None, page: Page
) -> tuple[StudentModel, list[Student], list[Overlay], int, str | None]:
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        page = replace(page, limit=min(page.limit, MAX_CELLS // len(compiled.items)))
        listed, cursor = list_students(connection, course_pk, section=section, at=at, page=page)
        overlays = load_overlays(database, connection, compiled, [student.pk for student in listed], until=at)
        return compiled.model, listed, overlays, reading_time(connection, compiled, at), cursor


def _csv_cell(text: str) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow([text])
    return line.getvalue()
