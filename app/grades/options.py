"""What an admin may say about a table of past students. Forms, commands and pages share these names."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Discriminator, Field, Tag, field_validator
from pydantic.fields import FieldInfo

from app.errors import validated
from app.formats.sheets.choices import Choices
from app.kit import typed
from app.kit.fields import Id

# The names in `app.bayes`, which is too slow to import for every command, and what the pages call them.
ALGORITHMS = {
    "iwhnb-tuned": "Weighted hidden naive Bayes, tuned for grades",
    "iwhnb": "Weighted hidden naive Bayes, as published",
    "hnb": "Hidden naive Bayes",
    "nb": "Naive Bayes",
    "avfwnb": "Frequency-weighted naive Bayes",
    "tan": "Tree-augmented naive Bayes",
    "cenb": "Chain-extended naive Bayes",
    "genb": "Graph-extended naive Bayes",
    "aode": "Averaged one-dependence estimators",
    "a2de": "Averaged two-dependence estimators",
    "gsanb1": "Grouped naive Bayes, rule 1",
    "gsanb2": "Grouped naive Bayes, rule 2",
    "gsanb3": "Grouped naive Bayes, rule 3",
    "dnbn": "Dynamic naive Bayes, for sequences",
}
DEFAULT_SUBJECT = "default"
DEFAULT_ALGORITHM = "iwhnb-tuned"
MAX_BANDS = 20
MAX_EARLIER_GRADES = 12
EVERY_SENSITIVE_COLUMN = "*"


def _typed(read: Callable[[str], Any]) -> Callable[[Any], Any]:
    return lambda value: read(value) if isinstance(value, str) else value


Mark = Annotated[float, Field(ge=-1e9, le=1e9), BeforeValidator(_typed(typed.number))]


def _from_text(value: Any) -> Any:
    """A form's field is text: JSON or, as people type it, `G1, G2` and `A=80, B=65`."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"this is not valid JSON ({error})") from None
    if "=" not in value:
        return [part.strip() for part in value.split(",") if part.strip()]
    # A comma ends a band unless only digits follow it, as in `A=7,5, B=6`.
    bands = [
        part.rpartition("=") for part in re.split(r"[;\n]|,(?!\d+ ?%?(?:[,;\n]|$))", value) if part.strip()
    ]
    if not all(name.strip() for name, _, _ in bands) or len({name.strip() for name, _, _ in bands}) < len(
        bands
    ):
        raise ValueError("give each band once, with its lowest mark, as in A=80, B=65, Fail=0")
    return {name.strip(): mark.strip() for name, _, mark in bands}


def _known_algorithm(name: str) -> str:
    if name not in ALGORITHMS:
        raise ValueError(f"choose from {', '.join(ALGORITHMS)}")
    return name


Names = Annotated[list[Id], BeforeValidator(_from_text)]
# With a discriminator, a mistake is reported once and not for each side of the union.
Bands = Annotated[
    Annotated[dict[Id, Mark], Tag("marks")] | Annotated[list[Id], Tag("labels")],
    Discriminator(lambda bands: "marks" if isinstance(bands, dict) else "labels"),
]


class SchemeOptions(Choices):
    target: Id | None = Field(None, description="The column of final marks or labels. Default: G3.")
    bands: Annotated[Bands | None, BeforeValidator(_from_text)] = Field(
        None,
        description="Best first: each band's lowest mark, as in A=80,B=65,Fail=0, or a list of labels.",
        examples=['{"A": 80, "B": 65, "Fail": 0}'],
    )
    pass_mark: Annotated[Id, BeforeValidator(str)] | None = Field(
        None, description="The worst mark or label that passes. Default: only the last band fails."
    )
    scale: Annotated[tuple[Mark, Mark] | None, BeforeValidator(_typed(typed.span))] = Field(
        None, description="The lowest and highest possible mark: 0-100. Default: the usual scale that fits."
    )
    lowest_is_best: bool = Field(False, description="For scales on which 1 is better than 6.")

    @field_validator("bands")
    @classmethod
    def _some_bands(cls, bands: dict[str, float] | list[str] | None) -> Any:
        if bands is not None and not 2 <= len(set(bands)) == len(bands) <= MAX_BANDS:
            raise ValueError(f"give 2 to {MAX_BANDS} bands, each once")
        return bands

    @field_validator("scale")
    @classmethod
    def _rising(cls, scale: tuple[float, float] | None) -> Any:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give the lowest mark, then the highest")
        return scale


class FinalMarkOptions(SchemeOptions):
    dry_run: bool = Field(False, description="Show what would be stored, and store nothing.")


class ClassOptions(Choices):
    model: Id | None = Field(None, description="Default: the subject's active model.")
    subject: Id | None = Field(None, description="Default: default.")
    latest_only: bool = Field(False, description="In a long table, keep only each student's latest row.")


class TableOptions(SchemeOptions):
    earlier_grades: Names | None = Field(
        None, description="Columns, oldest first. Default: those that look like it, in the preview."
    )
    include: Names = Field(
        [], description='Columns to use although they would be left out. "*": every sensitive one.'
    )
    exclude: Names = Field([], description="Columns to leave out.")
    student_column: Id | None = Field(None, description="In a long table, whose row it is.")
    time_column: Id | None = Field(None, description="In a long table, the assessment's date or number.")

    @field_validator("earlier_grades")
    @classmethod
    def _few_grades(cls, names: list[str] | None) -> Any:
        if names and not len(set(names)) == len(names) <= MAX_EARLIER_GRADES:
            raise ValueError(f"name at most {MAX_EARLIER_GRADES} columns, each once")
        return names


class TrainingOptions(TableOptions):
    subject: Id = Field(DEFAULT_SUBJECT, max_length=100, description="Each subject has its own active model.")
    algorithm: Annotated[str, AfterValidator(_known_algorithm)] = Field(
        DEFAULT_ALGORITHM, description=f"One of {', '.join(ALGORITHMS)}."
    )


T = TypeVar("T")
Options = TypeVar("Options", bound=BaseModel)


def parse_options(kind: type[Options], fields: Mapping[str, Any]) -> Options:
    """A field left empty, as forms and commands leave it, keeps its default."""
    return validated(kind, {name: value for name, value in fields.items() if value not in (None, "")})


def accepts_options(
    kind: type[BaseModel], annotate: Callable[[str, FieldInfo], Any]
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Declares each of `kind`'s fields as a keyword of a function with `**fields`, for FastAPI or Typer."""

    def declare(function: Callable[..., T]) -> Callable[..., T]:
        own = list(inspect.signature(function).parameters.values())[:-1]
        fields = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotate(name, field)
            )
            for name, field in kind.model_fields.items()
        ]
        function.__signature__ = inspect.Signature([*own, *fields])  # type: ignore[attr-defined]
        return function

    return declare
