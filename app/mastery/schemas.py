"""The replies' shapes, for OpenAPI. `documents` writes the JSON itself, since a class has many cells."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class ItemMastery(BaseModel):
    E: float = Field(description="Fully mastered.", examples=[0.52])
    F: float = Field(description="Mostly mastered, with some problems.", examples=[0.31])
    A: float = Field(description="A beginner, with many problems.", examples=[0.12])
    N: float = Field(description="Not known at all.", examples=[0.05])
    level: Literal["E", "F", "A", "N"] | None = Field(
        description="Null while the evidence is too thin to say."
    )
    evidence: int = Field(description="The number of records on this item.", examples=[3])
    inferred: bool = Field(description="True if only other items' evidence moved it.")
    expected: float = Field(description="The expected score on the item's typical question.", examples=[0.77])
    last_seen: datetime | None = Field(description="The time of the last record on this item.")
    stale: bool = Field(description="True if that was eight weeks or more before the date of the figures.")


class StudentMastery(BaseModel):
    student: str = Field(examples=["ada"])
    exact: bool = Field(description="False when the network is too wide for exact inference.")
    items: dict[str, ItemMastery]


class MasteryPage(BaseModel):
    students: list[StudentMastery]
    next: str | None
