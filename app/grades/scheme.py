"""A school's way of grading: its scale, its bands and what counts as failing."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from app.bayes.table import Floats, Ints
from app.errors import name_some
from app.formats.errors import FormatError, quoted
from app.formats.sheets.cells import is_absence
from app.formats.sheets.grid import header_key
from app.grades.markbook import Cells, MarkBook, label_key, number_in
from app.grades.options import MAX_BANDS, SchemeOptions

UCI_BANDS = {"A": 16.0, "B": 14.0, "C": 12.0, "D": 10.0, "E": 0.0}

_USUAL_TOPS = (6, 10, 20, 30, 50, 100)
# Bonus points may take a percentage this high.
_TOP_WITH_BONUS = 120
# Among fewer marks than this, a high one is no sign of a code.
_FEW_MARKS = 10
_LETTER = re.compile(r"([a-gu])([*+-]?)")
_FAILING = ("unsatisfactory", "insufficient", "not passed", "fail", "failed", "withdrawn", "dropout")
_RANKED_WORDS = (
    *("outstanding", "high distinction", "distinction", "excellent", "very good", "merit", "credit", "good"),
    *("high", "satisfactory", "sufficient", "medium", "fair", "pass", "passed", "low", "poor", *_FAILING),
)


@dataclass(frozen=True)
class Scheme:
    """The classifier's classes are the bands, except that a pass mark inside a band splits it in two.

    For a target of labels, a label's mark is its rank, from 0 for the worst.
    """

    target: str
    bands: list[str]  # Best first.
    lowest_marks: list[float]  # By band.
    scale: list[float] | None  # None for a target of labels.
    pass_mark: float | None  # The worst passing mark. None if it is unknown what fails.
    lowest_is_best: bool = False
    ordered: bool = True

    @cached_property
    def _starts(self) -> Floats:
        """Where each class begins, from the lowest marks up."""
        starts = set(self.lowest_marks)
        if self.pass_mark is not None:
            starts.add(math.nextafter(self.pass_mark, math.inf) if self.lowest_is_best else self.pass_mark)
        return np.array(sorted(starts))

    def classify(self, marks: Floats) -> Ints:
        """Classes run from the best. An earlier grade below every band joins the lowest."""
        rising = np.maximum(self._starts.searchsorted(marks, "right") - 1, 0)
        return rising if self.lowest_is_best else len(self._starts) - 1 - rising

    def bands_of(self, values: Floats, *, labelled: bool = False) -> Ints:
        """The band of each mark or, if `labelled`, of each position among the bands from the worst up."""
        if labelled:
            return len(self.bands) - 1 - np.nan_to_num(values).astype(np.int64)
        return self.band_of_class[self.classify(values)]

    @cached_property
    def class_starts(self) -> Floats:
        return self._starts if self.lowest_is_best else self._starts[::-1]

    @cached_property
    def band_of_class(self) -> Ints:
        lowest = np.array(self.lowest_marks)
        return np.array([np.where(lowest <= mark, lowest, -np.inf).argmax() for mark in self.class_starts])

    @cached_property
    def to_bands(self) -> Floats:
        """(classes, bands): multiplying by it adds classes up into bands."""
        return np.eye(len(self.bands))[self.band_of_class]

    @cached_property
    def failing(self) -> Floats | None:
        """1 for each class that fails."""
        if self.pass_mark is None:
            return None
        starts = self.class_starts
        return (starts > self.pass_mark if self.lowest_is_best else starts < self.pass_mark).astype(float)

    @property
    def class_names(self) -> list[str]:
        names = [self.bands[band] for band in self.band_of_class]
        if self.failing is None:
            return names
        return [
            f"{name} ({'fail' if fails else 'pass'})" if names.count(name) > 1 else name
            for name, fails in zip(names, self.failing, strict=True)
        ]

    @cached_property
    def ranks(self) -> dict[str, float]:
        """The mark of each label, by its `label_key`. Empty for a numeric target."""
        return {} if self.scale else dict(zip(map(label_key, self.bands), self.lowest_marks, strict=True))

    def agrees_with(self, other: "Scheme") -> bool:
        same_labels = list(map(label_key, self.bands)) == list(map(label_key, other.bands))
        return same_labels and self.lowest_marks == other.lowest_marks

    def describe(self) -> dict[str, Any]:
        bands: Any = dict(zip(self.bands, self.lowest_marks, strict=True))
        pass_mark: Any = self.pass_mark
        if self.scale is None:
            bands = self.bands
            pass_mark = None if pass_mark is None else bands[self.lowest_marks.index(pass_mark)]
        elif pass_mark is not None and math.nextafter(pass_mark, math.inf) in self.lowest_marks:
            pass_mark = round(pass_mark - 0.01, 2)  # Anything short of the failing band reads best as 4.99.
        return {"target": self.target, "scale": self.scale, "bands": bands, "pass_mark": pass_mark}


def target_marks(book: MarkBook, scheme: Scheme) -> Floats:
    """NaN where a student has no result."""
    cells = book.columns[scheme.target]
    if scheme.scale is None:
        return cells.convert(lambda text: scheme.ranks.get(label_key(text)))
    check_scale(book, cells, scheme.scale)
    if words := set(map(label_key, cells.non_numbers)) & set(map(label_key, scheme.bands)):
        row = next(row for row, text in enumerate(cells.texts) if label_key(text) in words)
        raise FormatError(f"{book.where(cells, row)}. Write its mark, or give `bands` as a list of grades.")
    if len(below := np.flatnonzero(cells.numbers < min(scheme.lowest_marks))):
        raise FormatError(f"{book.where(cells, below[0])}, which is below every band. Correct it or `bands`.")
    return cells.numbers


def check_scale(book: MarkBook, cells: Cells, scale: list[float]) -> None:
    if len(outside := np.flatnonzero((cells.numbers < scale[0]) | (cells.numbers > scale[1]))):
        raise FormatError(
            f"{book.where(cells, outside[0])}, outside the scale of {scale[0]:g} to {scale[1]:g}. "
            "Correct it or empty the cell, or else set `scale`."
        )


def usual_scale(marks: Floats, *, reaching: Sequence[float] = ()) -> list[float]:
    """The smallest usual scale that holds `reaching` and the marks, less codes such as 999 or -1."""
    known = marks[np.isfinite(marks)]
    low, high = np.quantile(known, 0.03, method="higher"), np.quantile(known, 0.97, method="lower")
    ceiling = max(high + 0.6 * (high - min(low, 0)), 100 if len(known) < _FEW_MARKS else 0)
    plausible = known[(known <= ceiling) & ((known >= 0) | (low < -1))]
    lowest, highest = (
        min([0, *reaching, plausible.min(initial=0)]),
        max([*reaching, plausible.max(initial=0)]),
    )
    otherwise = highest if highest <= _TOP_WITH_BONUS else 100 * math.ceil(highest / 100)
    return [float(lowest), float(next((top for top in _USUAL_TOPS if highest <= top), otherwise))]


def read_scheme(target: Cells, options: SchemeOptions, *, latest: Floats | None) -> Scheme:
    """`latest` is the latest earlier grade, which orders labels that are in no language we know."""
    if not target.labels:
        raise FormatError(f"The column {quoted(target.name)} is empty, so there is nothing to learn.")
    mostly_marks = isinstance(options.bands, dict) and np.isfinite(target.numbers).mean() > 0.5
    if (target.is_numeric or mostly_marks) and not isinstance(options.bands, list):
        return _numeric_scheme(target, options)
    return _label_scheme(target, options, latest)


def _numeric_scheme(target: Cells, options: SchemeOptions) -> Scheme:
    assert not isinstance(options.bands, list)
    bands, scale = options.bands, list(options.scale) if options.scale else None
    if bands is None:
        # Marks that never pass 10 are on some other scale, on which nearly everyone would fail.
        fits = scale == [0, 20] if scale else 10 < np.nanquantile(target.numbers, 0.99, method="lower") <= 20
        if header_key(target.name) != "g3" or not fits or options.lowest_is_best:
            raise FormatError(
                f"The column {quoted(target.name)} holds marks from {np.nanmin(target.numbers):g} to "
                f"{np.nanmax(target.numbers):g}, so it needs `bands`: each band's lowest mark, best first, "
                "as in A=80, B=65, Fail=0."
            )
        bands, scale = UCI_BANDS, [0.0, 20.0]
    marks = list(bands.values())
    if not all(a < b if options.lowest_is_best else a > b for a, b in pairwise(marks)):
        raise FormatError(
            "`bands` go best first, so their lowest marks must "
            + ("rise." if options.lowest_is_best else "fall. If low marks are best, set `lowest_is_best`.")
        )
    scale = scale or usual_scale(target.numbers, reaching=marks)
    if options.pass_mark is None:
        pass_mark = math.nextafter(marks[-1], -math.inf) if options.lowest_is_best else marks[-2]
    elif (given := number_in(options.pass_mark)) is not None and min(marks) <= given <= scale[1]:
        pass_mark = given
    else:
        raise FormatError(f"`pass_mark` must be a mark from {min(marks):g} to {scale[1]:g}.")
    return Scheme(target.name, list(bands), marks, scale, pass_mark, options.lowest_is_best)


def _label_scheme(target: Cells, options: SchemeOptions, latest: Floats | None) -> Scheme:
    named = {label_key(band) for band in options.bands or ()}
    found = {key: text for key, text in target.labels.items() if key in named or not is_absence(text)}
    bands, ordered = list(options.bands or found.values()), True
    failing = bands[-1:]
    if options.bands:
        if unknown := [text[:60] for key, text in found.items() if key not in named]:
            raise FormatError(f"The target {quoted(target.name)} has {name_some(unknown)}, not in `bands`.")
    elif not 2 <= len(bands) <= MAX_BANDS:
        raise FormatError(
            f"The target {quoted(target.name)} must hold marks, or 2 to {MAX_BANDS} labels. It has "
            f"{len(bands):,}."
        )
    elif known := known_order(bands):
        bands = known
        failing = [band for band in bands if label_key(band) in (*_FAILING, "f", "u")]
        failing = failing or [band for band in bands if label_key(band) == "e"]
    elif latest is not None:
        means = {
            text: np.ma.masked_invalid(latest[target.codes == code]).mean()
            for code, text in enumerate(target.labels.values())
        }
        bands.sort(key=lambda band: np.ma.filled(means[band], 0), reverse=not options.lowest_is_best)
        failing = bands[-1:]
    else:
        ordered, failing = False, []

    ranks = [float(rank) for rank in reversed(range(len(bands)))]
    pass_mark = ranks[bands.index(failing[0])] + 1 if failing and failing[0] != bands[0] else None
    if options.pass_mark is not None:
        labels = list(map(label_key, bands))
        if not ordered or label_key(options.pass_mark) not in labels:
            raise FormatError("For a target of labels, `pass_mark` is the worst of `bands` that passes.")
        pass_mark = ranks[labels.index(label_key(options.pass_mark))]
    return Scheme(target.name, bands, ranks, None, pass_mark, ordered=ordered)


def known_order(labels: list[str]) -> list[str] | None:
    """Letter grades and the usual English words, best first."""
    letters = {label: match for label in labels if (match := _LETTER.fullmatch(label_key(label)))}
    words = [label for label in labels if label not in letters]
    # Letters may end in a word for failing, as in A, B, Fail. Where any other word stands is unknown.
    if not all(label_key(label) in (_FAILING if letters else _RANKED_WORDS) for label in words):
        return None
    return [
        *sorted(letters, key=lambda label: (letters[label][1], "*+ -".index(letters[label][2] or " "))),
        *sorted(words, key=lambda label: _RANKED_WORDS.index(label_key(label))),
    ]
