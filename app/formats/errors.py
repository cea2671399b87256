"""The ways in which a file fails to be read.

FormatError            the file cannot be read as it is
└── OptionsNeeded      it can, once the sender has settled what the file leaves open
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


class FormatError(ValueError):
    """Its message names the cause and the fix, in words fit for a teacher."""

    # Set where a sheet was read far enough to be shown, and its course has answered such questions before.
    layout: dict[str, Any] | None = None
    remembered: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Choice:
    value: str
    label: str


@dataclass(frozen=True)
class Need:
    """One thing to ask the sender, with enough detail to draw a form field for it.

    `option` is the option that takes the answer. A `choice` is answered with one of `choices`,
    `points` with a number for each of them, `roles` with a role for each, `words` with a score or null
    for each, and the other kinds with text. A `suggestion` is a guess, to be shown as one.
    """

    option: str
    kind: Literal["text", "timezone", "choice", "points", "roles", "words"]
    prompt: str
    choices: tuple[Choice, ...] = ()
    suggestion: Any = field(default=None, hash=False)


class OptionsNeeded(FormatError):
    def __init__(self, *needs: Need) -> None:
        super().__init__(*needs)
        self.needs = needs

    def __str__(self) -> str:
        return " ".join(f"{need.prompt} {_how_to_answer(need)}" for need in self.needs)


def _how_to_answer(need: Need) -> str:
    if need.kind == "choice":
        return f"Set `{need.option}` to {' or '.join(choice.value for choice in need.choices[:20])}."
    if need.kind in ("roles", "words"):
        return f"Set `{need.option}` to {json.dumps(dict(list(need.suggestion.items())[:20]))}, corrected."
    return f"Set `{need.option}`."


def quoted(text: str) -> str:
    """A cell as a message shows it: on one line, and short."""
    line = " ".join(text[:200].split())
    return f'"{line[:57]}..."' if len(line) > 60 else f'"{line}"'


def listed(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more
