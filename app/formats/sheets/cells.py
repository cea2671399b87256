"""How people write marks, ids and totals in a cell."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from app.formats.sheets.grid import header_key, parse_number

MAX_ID_LENGTH = 512
TICKS = ("✓", "✔", "✅", "☑", "√")
DATE = re.compile(r"\d{4}[/.-]\d\d?[/.-]\d|\d\d?([/.-]\d\d?[/.-]\d\d|[. -]+[^\W\d]{3,12}[. -]+\d\d)")

_EMAIL = re.compile(r"[^@\s/|]+@[^@\s/|]+\.\w+")
_WORDS = {
    **dict.fromkeys(("correct", "right", "true", "yes", "y", *TICKS), 1.0),
    **dict.fromkeys(("incorrect", "wrong", "false", "no", "n", "✗", "✘", "❌"), 0.0),
}
_FRACTION = re.compile(r"(.+?) ?(?:/|out of|of) ?(.+)")
# By `header_key`, under which "-", "?" and "" are all empty.
_BLANKS = {"", "na", "nan", "null"}
_ABSENCES = {
    *("abs", "ab", "absent", "ex", "exc", "excused", "exempt", "inc", "incomplete", "none", "missing", "ill"),
    *("sick", "unknown", "div0", "value", "ref"),
}
_STATISTICS = {
    *("total", "totals", "subtotal", "sum", "average", "averages", "avg", "ave", "mean", "median", "overall"),
    *("maximum", "minimum", "highest", "lowest", "count", "std", "sd", "stdev", "deviation", "percent"),
    *("percentage", "correct", "score", "points", "marks", "grade", "facility", "summe", "gesamt", "moyenne"),
    *("durchschnitt", "mittelwert", "promedio", "media", "totale", "totaal", "gemiddelde"),
}
_ANY_STATISTIC = re.compile("|".join(sorted(_STATISTICS)).replace("media", "m[eé]dia"))
# These make no summary by themselves: Max and Mark are also names.
_QUALIFIERS = {
    *("class", "group", "grand", "final", "question", "per", "of", "number", "standard", "dev", "mark"),
    *("max", "min", "classe", "clase", "de", "la", "students", "pupils", "year", "set", "section", "raw"),
}

number = functools.lru_cache(maxsize=4096)(parse_number)


class Mark(NamedTuple):
    points: float
    maximum: float | None  # known when the cell says it, as "3/4", "75%" and "right" do


@functools.lru_cache(maxsize=4096)
def read_mark(cell: str) -> Mark | None:
    if (points := parse_number(cell)) is not None:
        return Mark(points, None)
    text = cell[:50].casefold().rstrip(".\ufe0f")
    if text in _WORDS:
        return Mark(_WORDS[text], 1)
    if text.endswith("%") and (points := parse_number(text[:-1])) is not None:
        return Mark(points, 100)
    if match := _FRACTION.fullmatch(text):
        points, maximum = parse_number(match[1]), parse_number(match[2])
        if points is not None and maximum is not None:
            return Mark(points, maximum)
    return None


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or holds a program's sign for that, such as "-" or "NA"."""
    return len(cell) < 8 and (not cell.strip("'-–—.? ") or header_key(cell) in _BLANKS - {""})


def is_absence(cell: str) -> bool:
    """Whether a cell says that there is no mark to give."""
    return is_blank(cell) or header_key(cell[:20]) in _ABSENCES or cell.startswith(("-- /", "--/"))


def is_summary(label: str) -> bool:
    """Whether a row or column holds a total or the like, as "Class mean" and "8A average" do."""
    if not _ANY_STATISTIC.search(label[:200].casefold()):
        return False
    words = {header_key(word) for word in re.findall(r"[^\W_]+", label[:200]) if not word[0].isdigit()}
    return bool(words & _STATISTICS) and words <= _STATISTICS | _QUALIFIERS and "@" not in label


def is_email(text: str) -> bool:
    return len(text) <= MAX_ID_LENGTH and _EMAIL.fullmatch(text) is not None


def whole(text: str) -> str:
    """A numeric id without the ".0" that it gains when a program takes it for a number."""
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def student_id(text: str) -> str:
    """The id in a cell, or "" if there is none. Addresses are in lower case, as from xAPI."""
    text = " ".join(text.split()).removeprefix("mailto:")
    if text.casefold() in ("-", ".", "..", "n/a", "#n/a", "anonymous") or len(text) > MAX_ID_LENGTH:
        return ""
    return text.lower() if is_email(text) else whole(text)


def numbered(titles: Iterable[str]) -> list[str]:
    """Titles made distinct: the second "Why?" becomes "Why? (2)"."""
    seen: Counter[str] = Counter()
    result: dict[str, None] = {}
    for title in titles:
        name = title = " ".join(title.split())
        while name in result:
            seen[title] += 1
            name = f"{title} ({seen[title] + 1})"
        result[name] = None
    return list(result)
