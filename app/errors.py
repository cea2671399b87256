"""Refusals. Each becomes an RFC 9457 problem document, a failed job or a line in the terminal.

Problem
  Unauthenticated 401    NotFound 404    TooLarge 413    Unavailable 503
  Forbidden 403          Conflict 409    Invalid 422
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ValidationError

from app.formats.errors import FormatError, OptionsNeeded
from app.learner.course import CourseError

Model = TypeVar("Model", bound=BaseModel)


class Problem(Exception):
    """A cause that the caller can act on. `members` become extra members of the document."""

    status: ClassVar[int] = 400
    headers: ClassVar[dict[str, str]] = {}

    def __init__(self, detail: str, **members: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.members = members

    def document(self) -> dict[str, Any]:
        return problem_document(self.status, self.detail) | self.members


class Unauthenticated(Problem):
    status = 401
    headers: ClassVar[dict[str, str]] = {"WWW-Authenticate": "Bearer"}


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class Unavailable(Problem):
    status = 503
    headers: ClassVar[dict[str, str]] = {"Retry-After": "2"}


# The numeric core and the file readers know nothing of HTTP, so they refuse with errors of their own.
REFUSALS = (Problem, FormatError, CourseError)


def validated(model: type[Model], fields: Mapping[str, Any]) -> Model:
    """What a caller sent, as a model. Any other pydantic error is our own fault, and so a 500."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid_fields(error.errors()) from error


def as_problem(refusal: Exception) -> Problem:
    if isinstance(refusal, OptionsNeeded):
        return Invalid(str(refusal), needs=[asdict(need) for need in refusal.needs])
    return refusal if isinstance(refusal, Problem) else Invalid(str(refusal))


def invalid_fields(faults: Sequence[Mapping[str, Any]], most: int = 20) -> Invalid:
    """pydantic's findings, with each field named as a caller would write it: `evidence[3].score`."""
    errors = []
    for fault in faults[:most]:
        path = fault["loc"][1:] if fault["loc"][:1] == ("body",) and fault["loc"][1:] else fault["loc"]
        field = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in path).lstrip(
            "."
        )
        errors.append({"field": field, "detail": fault["msg"].removeprefix("Value error, ")})
    named = "; ".join(": ".join(filter(None, error.values())) for error in errors[:5])
    return Invalid(named + (f"; and {len(faults) - 5} more." if len(faults) > 5 else "."), errors=errors)


def problem_document(status: int, detail: str) -> dict[str, Any]:
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}


def name_some(names: list[str], most: int = 10) -> str:
    """Quote names for a message, which stays short however many there are."""
    quoted = ", ".join(map(repr, names[:most]))
    return quoted if len(names) <= most else f"{quoted} and {len(names) - most} more"
