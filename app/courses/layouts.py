"""The layouts of sheets that a course's teachers have confirmed. They name no student."""

from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from app.courses.tables import layouts
from app.formats.sheets.sheet import Memory

SheetKind = Literal["results", "roster"]

_KEPT = 20


def read_layouts(connection: Connection, course_pk: int, kind: SheetKind) -> list[Memory]:
    """Newest first."""
    return connection.scalar(select(layouts.c.layouts).filter_by(course_pk=course_pk, kind=kind)) or []


def remember_layout(connection: Connection, course_pk: int, kind: SheetKind, layout: Memory) -> None:
    """The course must be locked."""
    others = [
        other
        for other in read_layouts(connection, course_pk, kind)
        if (other["format"], other["frame"]) != (layout["format"], layout["frame"])
    ]
    forget_layouts(connection, course_pk, kind)
    connection.execute(
        insert(layouts), {"course_pk": course_pk, "kind": kind, "layouts": [layout, *others][:_KEPT]}
    )


def forget_layouts(connection: Connection, course_pk: int, kind: SheetKind) -> None:
    connection.execute(delete(layouts).filter_by(course_pk=course_pk, kind=kind))
