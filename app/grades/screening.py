"""Tells which columns identify a student, and which give the target away."""

import re

import numpy as np

from app.bayes.table import Floats, Ints
from app.formats.sheets.grid import header_key
from app.formats.sheets.headings import IDS, NAMES, meaning
from app.grades.markbook import Cells
from app.grades.scheme import known_order
from app.grades.sensitive import name_words

MAX_LEVELS = 50
# A column that agrees with the target this well is taken for a grade.
GRADE_CORRELATION = 0.55
# No two real assessments agree this well: the UCI files' G2 and G3 reach 0.94 and 0.96.
_COPY_CORRELATION = 0.985

# A column with one of these in its heading holds names, however few different ones it has.
_PERSONAL = re.compile(
    r"(sur|fore|nick|first|last|family|given|middle|full|user|preferred|legal|(student|pupil|child|learner)s?)"
    r"names?|email|(vor|nach|familien)name|(achter|voor)naam|(efter|etter|for)nav?m?n|apellido|cognome|sobrenome"
    r"|prenom|nazwisko|soyad"
)
_ID_WORDS = frozenset({
    "id", "uid", "uuid", "guid", "name", "names", "login", "mail", "phone", "mobile", "roll", "matric",
    "matriculation", "admission", "candidate", "dob", "birth", "birthday", "birthdate", "matricula",
})  # fmt: skip
_ID_NAMES = frozenset({"", "no", "nr", "number", "row", "index", "code", "ref", "reg"})
_COUNTS = frozenset({
    "absence", "absences", "absent", "age", "attendance", "failures", "lates", "hours", "lessons", "sessions",
    "count", "studytime", "traveltime", "freetime", "goout",
})  # fmt: skip
# A school has fewer sets, houses or campuses than this. More different proper names are likely people's.
_MAX_PROPER_NAMES = 12


def names_a_person(heading: str) -> bool:
    return meaning(heading) in (*IDS, *NAMES) or bool(_PERSONAL.search(header_key(heading)))


def counts_something(heading: str) -> bool:
    """Whether a column of numbers cannot go below 0, by its heading."""
    words = set(name_words(heading))
    return bool(words & _COUNTS) and words.isdisjoint({"change", "gain", "difference", "gap", "z", "vs"})


def _is_proper_name(text: str) -> bool:
    return text[0].isupper() and text.replace("-", "").replace("'", "").isalpha()


def identifies(cells: Cells, *, marks: Floats) -> bool:
    filled = int(np.isfinite(cells.codes).sum())
    distinct, words = len(cells.labels), set(name_words(cells.name))
    if (words & _ID_WORDS or words <= _ID_NAMES) and distinct > max(5, filled / 10):
        return not (cells.is_numeric and "admission" in words and correlation(cells.numbers, marks) > 0.3)
    if not cells.is_numeric:
        names = sum(map(_is_proper_name, cells.labels.values()))
        if names > _MAX_PROPER_NAMES and not known_order(list(cells.labels)):
            return True
        return distinct > MAX_LEVELS or distinct > max(5, filled / 2)
    numbers = cells.numbers[np.isfinite(cells.numbers)]
    if distinct < 0.95 * filled or (numbers != numbers.round()).any():
        return False
    # Counts and marks can be all different too, but ids are huge, consecutive or all of one length.
    serial = np.ptp(numbers) < 1.5 * len(numbers) or np.median(numbers) >= 1_000_000
    if serial and correlation(cells.numbers, marks) < GRADE_CORRELATION:
        return True
    return bool(numbers.min() >= 1000 and numbers.max() < 10 * numbers.min())


def correlation(first: Floats, second: Floats) -> float:
    """Spearman's, over the rows that have both. 0 where it is undefined."""
    both = np.isfinite(first) & np.isfinite(second)
    ranks = [_ranks(values[both]) for values in (first, second)]
    if both.sum() < 5 or not all(np.ptp(rank) for rank in ranks):
        return 0.0
    return float(np.asarray(np.corrcoef(ranks[0], ranks[1]))[0, 1])


def _ranks(values: Floats) -> Floats:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (counts.cumsum() - counts / 2)[position]
    return ranks


def is_copy(values: Floats, *, marks: Floats) -> bool:
    """A stricter test than `gives_away`, for a column that the admin named as an earlier grade."""
    both = np.isfinite(values)
    rescaled = both.sum() >= 20 and abs(correlation(values, marks)) > 0.9999
    return bool(rescaled or (both.sum() >= 10 and np.mean(values[both] == marks[both]) >= 0.97))


def gives_away(values: Floats, *, marks: Floats, bands: Ints, numeric: bool) -> str | None:
    """Why a column can only have been filled in once the result was known, if so."""
    known = np.isfinite(values)
    if numeric and known.sum() >= 20 and abs(correlation(values, marks)) >= _COPY_CORRELATION:
        return "It is a copy of the target, or the target on another scale."
    # Many different marks can follow a band closely and still be an honest earlier grade.
    is_label = not numeric or len(np.unique(values[known])) <= 20 or len(np.unique(marks)) <= bands.max() + 1
    if is_label and _follows(bands[known], values[known]):
        return "It gives away the target's band."
    if _follows(values[known], marks[known], few=True):
        return "It follows from the target, as a band or a pass flag does."
    if _follows(known, marks):
        return "Whether it is filled in follows from the target."
    return None


def _follows(effect: np.ndarray, cause: Floats, *, few: bool = False) -> bool:
    """Whether, with the rows sorted by `cause`, `effect` changes hardly more often than it must.

    With `few`, a handful of rows that stand apart are enough, if they do so without one exception.
    """
    counts = np.unique(effect, return_counts=True)[1]
    unavoidable = len(counts) - 1
    by_chance = len(effect) - (counts**2).sum() / max(len(effect), 1) - unavoidable
    # Ties are shuffled, so that the order of the file's rows says nothing.
    shuffled = np.random.default_rng(0).permutation(len(effect))
    ordered = effect[shuffled[np.argsort(cause[shuffled], kind="stable")]]
    changes = np.count_nonzero(ordered[1:] != ordered[:-1]) - unavoidable
    return bool(by_chance >= (4 if few else 10) and changes <= 0.1 * by_chance)


def is_computed_from(values: Floats, *, marks: Floats, grades: list[Floats]) -> bool:
    """Whether a column is a sum that holds the target, such as the year's average or the last gain."""
    known = np.column_stack([values, marks, *grades])
    known = known[np.isfinite(known).all(axis=1)]
    if len(known) < 15 + 3 * len(grades) or not grades:
        return False
    known -= known.mean(axis=0)

    def unexplained(by: Floats) -> float:
        return float(((known[:, 0] - by @ np.linalg.lstsq(by, known[:, 0])[0]) ** 2).sum())

    total = float(known[:, 0] @ known[:, 0])
    without, left = unexplained(known[:, 2:]), unexplained(known[:, 1:])
    return without > 1e-9 * total and left < 0.02 * total and left < 0.55 * without
