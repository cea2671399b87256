"""What teachers call the columns of their own sheets, and how they write marks."""

import functools
import re
from typing import NamedTuple

from app.formats.results import names
from app.formats.sheets.grid import header_key, parse_number

STUDENT = (
    *names.STUDENT_ID,
    *("student", "learner", "pupil", "user"),
    *names.EMAIL,
    *names.LOGIN,
    *("student name", "full name", "name", "students"),
    *("schüler", "élève", "étudiant", "alumno", "estudiante", "aluno", "studente", "leerling"),
)
QUESTION = (
    *("question id", "question", "question number", "question no", "problem id", "problem", "task"),
    *("exercise", "frage", "aufgabe", "pregunta", "questão", "domanda", "vraag"),
)
ITEM = ("item id", "item", "skill id", "skill", "skill name", "topic", "concept", "standard", "competency")
SCORE = (
    *("score", "points", "mark", "marks", "points earned", "earned points", "correct", "is correct"),
    *("points scored", "points awarded", "marks awarded", "marks obtained", "mark awarded"),
    *("result", "grade", "percent", "percentage", "punkte", "note", "nota", "puntos", "pontos", "punti"),
)
MAXIMUM = (
    *("max", "maximum", "max points", "max score", "max mark", "max marks", "maximum points"),
    *("maximum score", "maximum mark", "maximum marks", "out of", "points possible", "possible"),
    *("possible points", "marks available", "max punkte"),
)
TIME = (
    *("timestamp", "date time", "date and time", "at", "answered at", "submitted at", "submitted"),
    *("completed", "date", "test date", "quiz date", "datum", "fecha", "when", "time"),
)
ATTEMPT = ("attempt", "attempt number", "attempt no", "try")
QUIZ = ("quiz", "quiz id", "quiz name", "test", "assessment", "assignment")
QUESTION_TEXT = ("question text", "text", "wording")

_STATISTICS = names.keys(
    *("total", "totals", "subtotal", "sum", "average", "averages", "avg", "mean", "median", "overall"),
    *("maximum", "minimum", "highest", "lowest", "count", "std", "stdev", "deviation", "percent"),
    *("percentage", "correct", "score", "points", "marks", "grade", "summe", "gesamt", "durchschnitt"),
    *("mittelwert", "moyenne", "promedio", "media", "totale", "totaal", "gemiddelde"),
)
# These make no summary by themselves: Max and Mark are also names.
_QUALIFIERS = names.keys(
    *("class", "group", "grand", "final", "question", "per", "of", "number", "standard", "dev", "mark"),
    *("max", "min", "classe", "clase", "de", "la"),
)
NOT_QUESTIONS = names.keys(
    *(*STUDENT, *SCORE, *MAXIMUM, *TIME, *ATTEMPT, *QUIZ),
    *("first name", "last name", "surname", "class", "section", "group", "year", "period", "form"),
    *("age", "rank", "no", "nr", "row", "roll no", "duration", "comment", "comments", "notes", ""),
)

_WORDS = {
    **dict.fromkeys(("correct", "right", "true", "yes", "y", "✓", "✔", "✅"), 1.0),
    **dict.fromkeys(("incorrect", "wrong", "false", "no", "n", "✗", "✘", "❌"), 0.0),
}
_FRACTION = re.compile(r"(.+?) ?(?:/|out of|of) ?(.+)")
_UNIT = r"(?: ?(?:points?|pts?|marks?|p)\.?)?"
_AMOUNT = r"(\d+(?:[.,]\d+)?)"
# "Q1 /5", "Q1 (5)", "Q1 (max 5)", "Q1 [5 pts]", "Q1 out of 5". Not "quiz/5", which may be an id.
_STATED_MAXIMUM = re.compile(
    rf"(?: / ?| out of | ?[(\[](?:/|max\.?:?|out of)? ?){_AMOUNT}{_UNIT}[)\]]?$|(?<= )%$| ?\(%\)$",
    re.IGNORECASE,
)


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


def is_summary(label: str) -> bool:
    """Whether a row or column holds a total or the like, as "Class mean" and "% correct" do."""
    name = re.sub(r"/\d+$", "", label[:200])
    words = {header_key(word) for word in re.findall(r"[^\W_]+", name)}
    return bool(words & _STATISTICS) and words <= _STATISTICS | _QUALIFIERS


def split_maximum(title: str) -> tuple[str, float | None]:
    """A column's name, and the maximum that its heading states."""
    match = _STATED_MAXIMUM.search(title, max(0, len(title) - 40))
    if match and header_key(name := title[: match.start()].strip()):
        return name, parse_number(match[1]) if match[1] else 100
    return title, None
