"""Gives each column of a table of past students its role, with the reason for any that is left out."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from app.bayes.table import Floats, Ints
from app.formats.errors import FormatError, quoted
from app.formats.sheets.cells import is_absence
from app.formats.sheets.grid import header_key
from app.grades import screening
from app.grades.attributes import Attribute
from app.grades.markbook import MAX_NUMBER, UNGRADED, Cells, MarkBook, label_key
from app.grades.options import EVERY_SENSITIVE_COLUMN, MAX_EARLIER_GRADES, TableOptions
from app.grades.scheme import Scheme, check_scale, known_order, usual_scale
from app.grades.sensitive import sensitive_topic

Role = Literal[
    "target",
    "earlier_grade",
    "attribute",
    "student",
    "time",
    "id",
    "leak",
    "sensitive",
    "excluded",
    "constant",
]
LEFT_OUT = ("id", "leak", "sensitive", "excluded", "constant")

# Columns are judged on at most this many rows, spread over the file.
_SCREENED_ROWS = 20_000


class ColumnRole(NamedTuple):
    role: Role
    reason: str | None = None


_IDENTIFIES = ColumnRole("id", "It identifies students, or has too many different texts to learn from.")


def named_grades(
    book: MarkBook, options: TableOptions, *, target: Cells, chosen: Mapping[str, str]
) -> list[Cells] | None:
    """The earlier grades that the admin listed or, in the UCI layout, `G1` and `G2`. None means find them."""
    if options.earlier_grades is not None:
        grades = [book.require(name, option="earlier_grades") for name in options.earlier_grades]
        if len({cells.name for cells in [*grades, target]}) <= len(grades):
            raise FormatError("`earlier_grades` may name neither the target nor one column twice.")
    else:
        grades = [cells for name in ("G1", "G2") if (cells := book.find(name)) and cells.is_numeric]
        if not grades or header_key(target.name) != "g3":
            return None
    kept = [cells for cells in grades if cells.name not in chosen or chosen[cells.name] == "earlier_grade"]
    added = [book.columns[name] for name, role in chosen.items() if role == "earlier_grade"]
    return [cells for cells in added if cells not in kept] + kept


@dataclass(frozen=True)
class RoleFinder:
    """`book` holds only the rows that have a result. `chosen` has the roles that the sender gave."""

    book: MarkBook
    scheme: Scheme
    marks: Floats
    options: TableOptions
    chosen: Mapping[str, str]

    def assign(
        self, *, settled: dict[str, ColumnRole], grades: list[str] | None
    ) -> tuple[dict[str, ColumnRole], list[str]]:
        """Every column's role, and the earlier grades from the oldest. `grades` None finds them."""
        options, columns = self.options, self.book.columns
        wanted = {self._name(name, "include") for name in options.include if name != EVERY_SENSITIVE_COLUMN}
        unwanted = {self._name(name, "exclude") for name in options.exclude}
        if both := wanted & unwanted:
            raise FormatError(f"{quoted(min(both))} is in both `include` and `exclude`.")
        wanted |= self._chosen_as("attribute")
        named = {*(grades or ()), *self._chosen_as("earlier_grade")}
        roles = dict.fromkeys(
            unwanted | self._chosen_as("ignore"), ColumnRole("excluded", "You left it out.")
        )
        roles |= dict.fromkeys(self._chosen_as("name") | self._chosen_as("student"), _IDENTIFIES) | settled
        for name, cells in columns.items():
            if name not in roles:
                roles[name] = self._judge(cells, is_grade=name in named, wanted=name in wanted)

        def in_use(name: str) -> bool:
            return roles[name].role == "attribute"

        alike = [
            name
            for name in columns
            if in_use(name) and (name in named or self._is_like_the_target(columns[name]))
        ]
        likely_grades = list(dict.fromkeys([*filter(in_use, grades or ()), *alike]))[: 2 * MAX_EARLIER_GRADES]
        suspects = [name for name in columns if in_use(name) and name not in wanted | named]
        for name in self._computed(suspects, likely_grades=likely_grades):
            roles[name] = ColumnRole("leak", "It is computed from the target and other grades.")
        if grades is None:
            grades = [name for name in alike if in_use(name) and self.chosen.get(name) != "attribute"]
            for name in set(self._later(grades)) - wanted - named:
                roles[name] = ColumnRole("leak", "It looks like a grade that comes after the target.")
            grades = sorted(filter(in_use, grades), key=self._correlation)[-MAX_EARLIER_GRADES:]
            if len({_numbered(name)[0] for name in grades}) == 1:
                grades.sort(key=_numbered)
        grades = list(filter(in_use, grades))[-MAX_EARLIER_GRADES:]
        roles |= dict.fromkeys(grades, ColumnRole("earlier_grade"))
        return {name: roles[name] for name in columns}, grades

    def _chosen_as(self, role: str) -> set[str]:
        return {name for name, given in self.chosen.items() if given == role}

    def _name(self, name: str, option: str) -> str:
        return self.book.require(name, option=option).name

    def _judge(self, cells: Cells, *, is_grade: bool, wanted: bool) -> ColumnRole:
        if screening.names_a_person(cells.name):
            if wanted or is_grade:
                raise FormatError(
                    f"{quoted(cells.name)} cannot be included: a model may hold no names or ids."
                )
            return _IDENTIFIES
        values = cells.numbers if cells.is_numeric else cells.codes
        if len(np.unique(values[np.isfinite(values)])) < 2:
            return ColumnRole(
                "constant", "Every filled cell is the same." if cells.labels else "It is empty."
            )
        if wanted and not cells.is_numeric and len(cells.labels) > screening.MAX_LEVELS:
            raise FormatError(
                f"{quoted(cells.name)} cannot be included: it has over {screening.MAX_LEVELS} values."
            )
        if wanted:
            return ColumnRole("attribute")
        if is_grade:
            if self._is_copy(cells):
                return ColumnRole("leak", "It is a copy of the target, or of its band.")
            return ColumnRole("attribute")
        if screening.identifies(cells, marks=self.marks):
            return _IDENTIFIES
        (stem, number), target = _numbered(cells.name), _numbered(self.scheme.target)
        if stem == target[0] and number > target[1] >= 0:
            return ColumnRole("leak", "By its name, it comes after the target.")
        rows = slice(None, None, 1 + len(values) // _SCREENED_ROWS)
        if reason := screening.gives_away(
            values[rows], marks=self.marks[rows], bands=self._bands[rows], numeric=cells.is_numeric
        ):
            return ColumnRole("leak", reason)
        if (topic := sensitive_topic(cells)) and EVERY_SENSITIVE_COLUMN not in self.options.include:
            return ColumnRole("sensitive", f"It is about {topic}.")
        return ColumnRole("attribute")

    def _is_copy(self, grade: Cells) -> bool:
        values = self.grade_values(grade)
        if (self.scheme.scale is None or not grade.is_numeric) and self._labels_of(
            grade
        ) == self.scheme.bands[::-1]:
            positions = len(self.scheme.bands) - 1 - self._bands
            return screening.is_copy(values, marks=positions.astype(np.float64))
        return screening.is_copy(values, marks=self.marks)

    @property
    def _bands(self) -> Ints:
        return self.scheme.bands_of(self.marks)

    def _correlation(self, name: str) -> float:
        return screening.correlation(self.grade_values(self.book.columns[name]), self.marks)

    def _computed(self, suspects: list[str], *, likely_grades: list[str]) -> list[str]:
        """The `suspects` that are sums of the target and some of the grades in `likely_grades`."""
        numbers = {
            name: cells.numbers
            for name in [*suspects, *likely_grades]
            if (cells := self.book.columns[name]).is_numeric
        }
        real_grades = [name for name in likely_grades if name in numbers]
        # An average that includes the target correlates with it better than its other parts do.
        doubted = sorted(
            (name for name in real_grades if name in suspects), key=self._correlation, reverse=True
        )

        def is_computed(name: str, *, without: Collection[str] = ()) -> bool:
            grades = [numbers[grade] for grade in real_grades if grade != name and grade not in without]
            return screening.is_computed_from(numbers[name], marks=self.marks, grades=grades)

        def first_average() -> str | None:
            # With one average among the predictors, the target adds nothing to a second, so try without it.
            for place, name in enumerate(doubted):
                if is_computed(name) or (place and is_computed(name, without=doubted[:place])):
                    return name
            return None

        others = [name for name in suspects if name in numbers and name not in real_grades]
        found = []
        while (name := first_average()) is not None:
            found.append(name)
            real_grades.remove(name)
            doubted.remove(name)
        return found + [name for name in others if is_computed(name)]

    def _is_like_the_target(self, cells: Cells) -> bool:
        if not self.scheme.ordered:
            return False
        if cells.is_numeric:
            fits = len(cells.labels) > 5 or self._shares_scale(cells.numbers)
        else:
            fits = self._labels_of(cells) is not None
        return fits and self._correlation(cells.name) >= screening.GRADE_CORRELATION

    def _later(self, grades: list[str]) -> list[str]:
        """In a mark book that runs from left to right, the grades beyond the target."""
        place = self.book.header.index
        beyond = [name for name in grades if place(name) > place(self.scheme.target)]
        return beyond if len(beyond) < len(grades) else []

    def _shares_scale(self, values: Floats) -> bool:
        if self.scheme.scale is None:
            return False
        low, high = self.scheme.scale
        inside = np.mean(np.clip(values, low, high)[np.isfinite(values)] == values[np.isfinite(values)])
        ratio = (np.nanmean(values) - low) / max(self.marks.mean() - low, 1e-9)
        return bool(inside > 0.9 and 0.65 < ratio < 1.5)

    def _labels_of(self, cells: Cells) -> list[str] | None:
        """From the worst up, if the column holds grades in labels."""
        labels = [text for text in cells.labels.values() if not is_absence(text)]
        if set(map(label_key, labels)) <= set(map(label_key, self.scheme.bands)):
            return self.scheme.bands[::-1]
        known = known_order(labels)
        return known[::-1] if known else None

    def _holds_band_names(self, cells: Cells) -> bool:
        """Where the final grades are labels such as 9 to 1 and U, so are the numbers of an earlier grade."""
        return self.scheme.scale is None and self._labels_of(cells) == self.scheme.bands[::-1]

    def grade_values(self, cells: Cells) -> Floats:
        if cells.is_numeric and not self._holds_band_names(cells):
            return cells.numbers
        return cells.convert(self.attribute(cells, is_grade=True).value)

    def attribute(self, cells: Cells, *, is_grade: bool) -> Attribute:
        # A few steps such as 0, 1, 2 and "3+" are better counted as they stand.
        if is_grade and self._holds_band_names(cells):
            return Attribute(cells.name, "grade", self.scheme.bands[::-1], has_band=True)
        if not cells.is_numeric or (cells.non_numbers and len(cells.labels) <= 6 and not is_grade):
            if not is_grade:
                return Attribute(cells.name, "text", list(cells.labels.values()))
            if (labels := self._labels_of(cells)) is None:
                raise FormatError(
                    f"The earlier grade {quoted(cells.name)} must hold marks, letter grades or the bands' "
                    f"names, but has {quoted(cells.non_numbers.most_common(1)[0][0])}."
                )
            return Attribute(cells.name, "grade", labels, has_band=labels == self.scheme.bands[::-1])
        absences = sorted(
            {label_key(text) for text in cells.non_numbers if len(text) <= 12 and cells.non_numbers[text] > 1}
        )
        absences = absences[:20] + sorted(UNGRADED - cells.ungraded)
        if not is_grade:
            signed = np.nanmin(cells.numbers) < 0 and not screening.counts_something(cells.name)
            return Attribute(
                cells.name, "number", scale=None if signed else [0, MAX_NUMBER], absences=absences
            )
        has_band = self._shares_scale(cells.numbers)
        scale = usual_scale(cells.numbers)
        if has_band and self.scheme.scale:
            # A scale that was only guessed from the target may be too short, but 0 to 20 is beyond doubt.
            is_certain = self.options.scale or self.scheme.scale == [0, 20]
            scale = (
                self.scheme.scale if is_certain else usual_scale(cells.numbers, reaching=self.scheme.scale)
            )
        check_scale(self.book, cells, scale)
        return Attribute(cells.name, "grade", scale=scale, has_band=has_band, absences=absences)


def _numbered(name: str) -> tuple[str, int]:
    """`Term 2 mark` gives termmark and 2. A name without one number gives -1."""
    key = header_key(name)
    numbers = re.findall(r"[0-9]{1,9}", key)
    return (key.replace(numbers[0], ""), int(numbers[0])) if len(numbers) == 1 else (key, -1)
