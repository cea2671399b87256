"""A student's export as one page that a parent can open, read and print, with no service behind it."""

from datetime import datetime

from sqlalchemy import Connection

from app.admin.schemas import WholeExport
from app.courses.compiled import load_compiled
from app.courses.versions import find_course
from app.kit import times
from app.web import wording
from app.web.rendering import render_text


def readable_export(connection: Connection, whole: WholeExport, *, student: str) -> str:
    """One part for each course."""
    parts = [
        (export, load_compiled(connection, find_course(connection, export.course).pk))
        for export in whole.courses
    ]
    name = (parts[0][0].student.display_name or parts[0][0].student.id) if parts else student
    return render_text(
        "people/export.html",
        name=name,
        parts=parts,
        waiting=whole.waiting,
        made=times.now(),
        in_words=_in_words,
    )


def _in_words(value: object) -> str:
    """A value from a table that the template knows nothing of."""
    if isinstance(value, dict):
        return ", ".join(f"{name} {_in_words(part)}" for name, part in value.items())
    if isinstance(value, list):
        return "; ".join(map(_in_words, value))
    if isinstance(value, datetime):
        return wording.day(value)
    return f"{value:.3g}" if isinstance(value, float) else str(value)
