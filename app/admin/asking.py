"""Putting a file's open questions to whoever runs a command."""

import json
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import typer
from pydantic import BaseModel

from app.errors import Invalid, validated
from app.formats.errors import Need, OptionsNeeded

Options = TypeVar("Options", bound=BaseModel)
T = TypeVar("T")


def flag(model: type[BaseModel], name: str) -> Any:
    return typer.Option(f"--{name.replace('_', '-')}", help=model.model_fields[name].description)


def until_settled(model: type[Options], given: dict[str, Any], attempt: Callable[[Options], T]) -> T:
    """Try again with each answer. Without a terminal, fail and name the flags to add."""
    given = {name: value for name, value in given.items() if name in model.model_fields}
    while True:
        options = validated(model, given)
        try:
            return attempt(options)
        except OptionsNeeded as asked:
            if not sys.stdin.isatty():
                raise Invalid(
                    "\n".join(_as_flag(need, getattr(options, need.option)) for need in asked.needs)
                ) from None
            given |= {need.option: _ask(need, getattr(options, need.option)) for need in asked.needs}


def _as_flag(need: Need, before: Any) -> str:
    name = f"--{need.option.replace('_', '-')}"
    if isinstance(need.suggestion, dict):
        both = (before if isinstance(before, dict) else {}) | dict(list(need.suggestion.items())[:50])
        return f"{need.prompt} Add {name} '{json.dumps(both, ensure_ascii=False)}', corrected."
    values = " or ".join(choice.value for choice in need.choices)
    return f"{need.prompt} Add {name}{f' with {values}' if values else ''}."


def _ask(need: Need, before: Any) -> Any:
    typer.echo(need.prompt, err=True)
    if isinstance(need.suggestion, dict):
        return (before if isinstance(before, dict) else {}) | {
            choice.value: _ask_one(
                need, choice.label if need.kind == "points" else choice.value, need.suggestion[choice.value]
            )
            for choice in need.choices
        }
    for choice in need.choices:
        typer.echo(
            f"  {choice.value}" + (f" ({choice.label})" if choice.label != choice.value else ""), err=True
        )
    return typer.prompt(need.option.replace("_", " ").capitalize(), err=True)


def _ask_one(need: Need, label: str, suggestion: Any) -> Any:
    if need.kind == "roles":
        return typer.prompt(f"Role of {label}, or ignore", suggestion, err=True)
    if need.kind == "points":
        return typer.prompt(label, suggestion, type=float, err=True)
    score = typer.prompt(
        f"Score of {label} from 0 to 1, or -1 for no mark",
        -1 if suggestion is None else suggestion,
        type=float,
        err=True,
    )
    return None if score < 0 else score
