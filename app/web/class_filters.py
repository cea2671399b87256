"""What the address of a page about a class can ask for, and what every such page shows."""

from datetime import date, datetime, time
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.formats.sheets.dates import find_zone
from app.kit import times
from app.kit.fields import Id, Text
from app.students.directory import list_sections
from app.tutoring.classes.view import Selection
from app.tutoring.words import natural_order
from app.web.outline import chapters
from app.web.rendering import url

Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(9000, 1, 1))]


class Filters(BaseModel):
    section: Id | None = None
    chapter: Text | None = None
    since: Day | None = None
    at: Day | None = None
    zone: Id = "UTC"  # The reader's, in which the two dates are meant.
    student: Id | None = None
    after: Id | None = None
    show: Text = ""
    columns: Literal["", "all", "assessed"] = ""
    sort: Text = ""
    page: int = Field(1, ge=1)  # of students, or of a list
    part: int = Field(1, ge=1)  # of the heat map's items

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}

    def selection(self) -> Selection:
        since, at = (
            times.to_microseconds(datetime.combine(day, moment, find_zone(self.zone))) if day else None
            for day, moment in ((self.since, time.min), (self.at, time.max))
        )
        return Selection(self.section, self.chapter, since, at)

    def keep(self, *names: str) -> dict[str, Any]:
        """These filters, for a link. The zone goes with a date."""
        kept = self.model_dump(include=set(names), exclude_defaults=True)
        return kept | {"zone": self.zone} if {"since", "at"} & set(kept) else kept


Chosen = Annotated[Filters, Query()]


def class_values(connection: Connection, compiled: CompiledCourse, filters: Filters) -> dict[str, Any]:
    sections = list_sections(connection, compiled.course.pk, at=filters.selection().at)
    return {
        "compiled": compiled,
        "filters": filters,
        "chosen": filters.keep("section", "chapter", "since", "at"),
        "as_of": url(**filters.keep("at")).removeprefix("/"),
        "sections": sorted({*sections, *filter(None, [filters.section])}, key=natural_order),
        "chapters": chapters(compiled),
    }
