"""What an admin may say about a table of past students. Forms, commands and pages share these names."""

import json
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    field_validator,
)

from app.bayes import ALGORITHMS
from app.kit.fields import Body, Id

DEFAULT_SUBJECT = "default"
DEFAULT_ALGORITHM = "iwhnb-tuned"
MAX_BANDS = 20
MAX_EARLIER_GRADES = 12
EVERY_SENSITIVE_COLUMN = "*"

Mark = Annotated[float, Field(ge=-1e9, le=1e9)]
Subject = Annotated[Id, StringConstraints(max_length=100)]


def _from_text(value: Any) -> Any:
    """A form's field is text: JSON or, as people type it, `G1, G2` and `A=80, B=65`."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"this is not valid JSON ({error})") from None
    parts = [part.strip() for part in value.split(",") if part.strip()]
    if parts and all("=" in part for part in parts):
        return {name.strip(): mark.strip() for name, mark in (part.rsplit("=", 1) for part in parts)}
    return parts


def _known_algorithm(name: str) -> str:
    if name not in ALGORITHMS:
        raise ValueError(f"choose from {', '.join(ALGORITHMS)}")
    return name


Names = Annotated[list[Id], BeforeValidator(_from_text)]
# Told apart first, so that a slip is reported once, and under a name that people can read.
Bands = Annotated[
    Annotated[dict[Id, Mark], Tag("marks")] | Annotated[list[Id], Tag("labels")],
    Discriminator(lambda bands: "marks" if isinstance(bands, dict) else "labels"),
]


class TableOptions(Body):
    target: Id = Field("G3", description="The column to predict: a mark, or already a label.")
    bands: Annotated[Bands | None, BeforeValidator(_from_text)] = Field(
        None,
        description="JSON, best first: each band's lowest mark or, for a target of labels, their list.",
        examples=['{"A": 80, "B": 65, "Fail": 0}'],
    )
    earlier_grades: Names | None = Field(
        None, description="JSON: columns, oldest first. Default: those that look like it, in the preview."
    )
    pass_mark: Id | None = Field(
        None, description="The worst mark or label that passes. Default: only the last band fails."
    )
    scale: Annotated[tuple[Mark, Mark] | None, BeforeValidator(_from_text)] = Field(
        None, description="JSON: the lowest and highest possible mark. Default: the usual scale that fits."
    )
    lowest_is_best: bool = Field(False, description="For scales on which 1 is better than 6.")
    include: Names = Field(
        [], description='JSON: columns to use although they would be left out. "*": every sensitive one.'
    )
    exclude: Names = Field([], description="JSON: columns to leave out.")
    student_column: Id | None = Field(None, description="In a long table, whose row it is.")
    time_column: Id | None = Field(None, description="In a long table, the assessment's date or number.")

    @field_validator("pass_mark", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int | float) else value

    @field_validator("bands")
    @classmethod
    def _some_bands(cls, bands: dict[str, float] | list[str] | None) -> Any:
        if bands is not None and not 2 <= len(set(bands)) == len(bands) <= MAX_BANDS:
            raise ValueError(f"give 2 to {MAX_BANDS} bands, each once")
        return bands

    @field_validator("earlier_grades")
    @classmethod
    def _few_grades(cls, names: list[str] | None) -> Any:
        if names and not len(set(names)) == len(names) <= MAX_EARLIER_GRADES:
            raise ValueError(f"name at most {MAX_EARLIER_GRADES} columns, each once")
        return names

    @field_validator("scale")
    @classmethod
    def _rising(cls, scale: tuple[float, float] | None) -> Any:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give the lowest mark, then the highest")
        return scale


class TrainingOptions(TableOptions):
    subject: Subject = Field(DEFAULT_SUBJECT, description="Each subject has its own active model.")
    algorithm: Annotated[str, AfterValidator(_known_algorithm)] = Field(
        DEFAULT_ALGORITHM, description=f"One of {', '.join(ALGORITHMS)}."
    )


Options = TypeVar("Options", bound=TableOptions)


def parse_options(kind: type[Options], fields: Mapping[str, Any]) -> Options:
    """A field left empty, as forms and commands leave it, keeps its default."""
    return kind.model_validate({name: value for name, value in fields.items() if value not in (None, "")})
