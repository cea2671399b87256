"""Refusals in a form's words. static/forms.js puts each one beside the field that it is about."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from app.errors import REFUSALS, Invalid, as_problem

# What pydantic says, and what a teacher is told.
_PLAIN = {
    "Field required": "Fill this in.",
    "Input should be a (?:valid|finite) number.*": "Type a number.",
    "Input should be a valid integer.*": "Type a whole number.",
    "Input should be a valid date.*": "Type a date, such as 2026-03-02.",
    "Input should be greater than or equal to (.*)": r"Type \1 or more.",
    "Input should be less than or equal to (.*)": r"Type \1 or less.",
    "Input should be greater than (.*)": r"Type more than \1.",
    "Input should be less than (.*)": r"Type less than \1.",
    "Input should be '.*": "Choose one of the options.",
    "Input should be .*|String should match pattern.*": "This could not be read. Check how it is written.",
    "(?:String|Value) should have at least 1 .*": "Fill this in.",
    r"String should have at least (\d+) .*": r"Use at least \1 characters.",
    r"(?:String|Value) should have at most (\d+) .*": r"Use at most \1 characters.",
    r"\w+ should have at least (\d+) .*": r"Give at least \1.",
    r"\w+ should have at most (\d+) .*": r"Give at most \1.",
    "Extra inputs are not permitted": "This form is out of date. Reload the page.",
}


class Message(NamedTuple):
    field: str  # as the API names it, such as `bands.marks.A`; empty if it is about the whole form
    text: str


def messages(problem: Mapping[str, Any]) -> list[Message]:
    faults = problem.get("errors") or [{"field": "", "detail": problem["detail"]}]
    return list(dict.fromkeys(Message(fault["field"], _plain(fault["detail"])) for fault in faults))


@contextmanager
def about(field: str) -> Iterator[None]:
    """Show a refusal from this block, or a ValueError from `app.kit.typed`, beside the named field."""
    try:
        yield
    except (*REFUSALS, ValueError) as error:
        problem = as_problem(error)
        if problem.status in (409, 413, 422):
            problem.members.setdefault("errors", [{"field": field, "detail": problem.detail}])
        raise problem from None


def refusal(field: str, text: str) -> Invalid:
    return Invalid(text, errors=[{"field": field, "detail": text}])


def _plain(detail: str) -> str:
    for pattern, sentence in _PLAIN.items():
        if found := re.fullmatch(pattern, detail, re.DOTALL):
            return found.expand(sentence)
    return detail[:1].upper() + detail[1:] + ("" if detail.rstrip('"”').endswith((".", "?")) else ".")
