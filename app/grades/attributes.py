"""The columns that a model uses, and how a cell of a file or a request becomes their value."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from app.bayes import Column
from app.formats.errors import quoted
from app.formats.sheets.cells import is_absence, read_mark
from app.grades.markbook import MAX_NUMBER, UNGRADED, label_key, number_in
from app.grades.screening import counts_something, names_a_person

# A scale with any other top may be a guess from the marks, as 50 is for a test out of 40.
_PLAIN_TOPS = (10, 20, 100)


class ImpossibleValue(ValueError):
    """Its message finishes a sentence that names the attribute and the value."""


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Literal["grade", "number", "text"]
    # A text's values or, from the worst up, those of a grade that is given in labels.
    levels: list[str] = field(default_factory=list)
    # A grade's lowest and highest mark. For another number it starts at 0 if training saw nothing lower.
    scale: list[float] | None = None
    # Whether a grade is on the target's scale, and so has a band.
    has_band: bool = False
    # The school's own words for "no number", as found in the training file.
    absences: list[str] = field(default_factory=list)

    @cached_property
    def column(self) -> Column:
        return Column(self.name, tuple(self.levels) if self.kind == "text" else None)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label_key(level): position for position, level in enumerate(self.levels)}

    def value(self, cell: Any) -> float | None:
        """A number or a level's position. NaN if missing, and None for a text that training never saw."""
        if cell is None:
            return math.nan
        if isinstance(cell, list | dict):
            raise ImpossibleValue("but takes a single value")
        return self._level(cell) if self.levels else self._number(cell)

    def _level(self, cell: Any) -> float | None:
        spellings = [f"{cell:g}" if isinstance(cell, float) else str(cell)]
        if isinstance(cell, bool):
            spellings += ["yes", "y"] if cell else ["no", "n"]
        for spelling in map(label_key, spellings):
            if spelling in self._positions:
                return self._positions[spelling]
        if is_absence(spellings[0]):
            return math.nan
        if self.kind == "grade":
            raise ImpossibleValue(f"but the grades are {', '.join(map(quoted, reversed(self.levels)))}")
        return None

    def _number(self, cell: Any) -> float:
        number = number_in(cell) if isinstance(cell, str) else cell
        if number is None and (is_absence(cell) or label_key(cell) in self.absences):
            return math.nan
        if number is None and label_key(cell) in UNGRADED:
            number = 0
        if number is None or isinstance(number, bool) or not abs(number) < MAX_NUMBER:
            raise ImpossibleValue("which is not a number")
        # Models that release 0.1.0 stored have no scale for a number, so there the heading decides.
        if self.kind == "number" and number < 0 and (self.scale or counts_something(self.name)):
            raise ImpossibleValue("but cannot be negative")
        if self.scale and isinstance(cell, str) and _is_on_another_scale(cell, top=self.scale[1]):
            raise ImpossibleValue(f"but the model's marks are out of {self.scale[1]:g}")
        if self.scale and not self.scale[0] <= number <= self.scale[1]:
            raise ImpossibleValue(f"outside the model's scale of {self.scale[0]:g} to {self.scale[1]:g}")
        return float(number)

    def describe(self) -> dict[str, Any]:
        """Teachers see this. A model from release 0.1.0 may have names as levels, which stay hidden."""
        levels = None if names_a_person(self.name) else self.levels
        scale = self.scale if self.kind == "grade" else None
        return {"name": self.name, "kind": self.kind, "levels": levels or None, "scale": scale}


def _is_on_another_scale(cell: str, *, top: float) -> bool:
    """Whether a cell states its own maximum, as "8/10" and "15%" do, and that is plainly not `top`."""
    mark = read_mark(cell)
    return bool(mark and mark.maximum != top and mark.maximum in _PLAIN_TOPS and top in _PLAIN_TOPS)
