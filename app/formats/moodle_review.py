"""Moodle's review of a quiz attempt, reduced to each question's wording and mark.

A review holds no question id, so a question is known by what the student saw. The markup comes from the
renderers in Moodle's `question/type/`. The student's own words go no further than this module.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, FiniteFloat
from selectolax.lexbor import LexborHTMLParser, LexborNode

from app.formats.errors import FormatError
from app.formats.html import plain_text

# What depends on the student's answer, the order of the questions or the reader's language.
_NOISE = (
    "script, style, textarea, legend, .accesshide, .visually-hidden, .sr-only, .icon, .answernumber, "
    ".specificfeedback, .feedback, .feedbackspan, .feedbacktrigger, .outcome, .validationerror, "
    ".im-controls, .attachments, .qtype_essay_response, .mediaplugin a, option[value=''], "
    "td.control option[value='0']"
)
_CHOICES = "[data-region=answer-label], td.text, .draghome, .sortableitem, .form-check-label, option"
_BLANKS = "input[type=text], select, .drop, fieldset.answer, table.answer"
# One question of these types shows other numbers to each student.
_WITH_VARIABLES = ("calculated", "calculatedsimple", "calculatedmulti", "formulas", "stack")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")
# Moodle writes the decimal separator of the reader's language, and no other separator.
_MARK = re.compile(r"(-?\d{1,12})(?:\D(\d{1,12}))?")


class ReviewedQuestion(BaseModel):
    slot: int
    type: str = ""
    html: str = ""
    state: str | None = None
    mark: str | None = None
    maxmark: FiniteFloat | None = None


class Wording(NamedTuple):
    stem: str
    choices: tuple[str, ...]
    files: tuple[str, ...]


class Answer(NamedTuple):
    position: int  # the "Q. n" of Moodle's reports, whatever order the student saw
    key: str  # equal for two answers in one quiz if they are to the same question
    wording: Wording
    score: float | None  # None while unanswered, unmarked or worth nothing
    points: float
    awaits_marking: bool


def read_review(questions: Sequence[ReviewedQuestion], *, total: float | None) -> list[Answer]:
    """`total` is the attempt's sum of marks, which Moodle does not round."""
    asked = sorted((q for q in questions if q.type != "description"), key=lambda q: q.slot)
    marks = _marks(asked, total)
    answers = []
    repeats: Counter[str] = Counter()
    for position, question in enumerate(asked, 1):
        wording = read_wording(question.html)
        key = _key(question.type, wording)
        # Moodle never asks one question twice in an attempt, so two that look alike are still two.
        repeats[key] += 1
        points, mark = question.maxmark or 0.0, marks.get(question.slot)
        score = None if mark is None or points <= 0 else round(min(1.0, max(0.0, mark / points)), 7)
        waiting = question.state == "needsgrading"
        answers.append(Answer(position, f"{key}\n{repeats[key]}", wording, score, points, waiting))
    return answers


def read_wording(html: str) -> Wording:
    body = LexborHTMLParser(html).css_first(".formulation")
    if body is None:
        return Wording("", (), ())
    for node in reversed(body.css(_NOISE)):
        node.remove()
    choices = {_text(node) for node in body.css(_CHOICES)}
    files = {_file(node.attributes.get("src") or "") for node in body.css("[src]")}
    stem = body.css_first(".qtext") or body  # Cloze questions have no element for their text.
    for node in reversed(stem.css(_BLANKS)):
        node.replace_with(" ___ ")
    return Wording(_text(stem), tuple(sorted(filter(None, choices))), tuple(sorted(files)))


def _without_numbers(text: str) -> str:
    return _NUMBER.sub("#", text)


def _text(node: LexborNode) -> str:
    return plain_text(node.inner_html or "")


def _file(address: str) -> str:
    """A question's own file is at `.../ATTEMPT/SLOT/QUESTION/NAME`, of which only the end is constant."""
    return "/".join(address.partition("?")[0].split("/")[-2:]) if "pluginfile.php" in address else address


def _key(kind: str, wording: Wording) -> str:
    # Random short-answer matching draws its pairs anew for each student.
    parts = [wording.stem] if kind == "randomsamatch" else [wording.stem, *wording.choices]
    if kind in _WITH_VARIABLES:
        parts = [_without_numbers(wording.stem), *sorted(set(map(_without_numbers, wording.choices)))]
    return "\n".join([kind, *parts, *(() if kind in ("randomsamatch", "stack") else wording.files)])


def _marks(questions: Sequence[ReviewedQuestion], total: float | None) -> dict[int, float]:
    """Marks by slot. Each comes rounded, at worst to a whole number, so a half can arrive as "1".

    A question's state says whether its mark is a part mark, and the total says what rounding took from those.
    """
    marks, part_marks = {}, {}
    for question in questions:
        if not question.mark:
            continue
        if not (match := _MARK.fullmatch(question.mark)):
            raise FormatError("Moodle sent a mark that is not a number.")
        decimals, points, state = match[2] or "", question.maxmark or 0.0, question.state or ""
        shown, error = float(f"{match[1]}.{decimals}0"), 0.5 * 10 ** -len(decimals)
        marks[question.slot] = shown
        if state.endswith("right") and abs(shown - points) <= error:
            marks[question.slot] = points
        elif state.endswith("partial") and 0 <= shown <= points + error:
            low, high = max(0.0, shown - error), min(points, shown + error)
            part_marks[question.slot] = low, high
            if not 0 < shown < points:
                marks[question.slot] = low or high / 2
    if total is not None and part_marks:
        share = (total - sum(marks.values())) / len(part_marks)
        for slot, (low, high) in part_marks.items():
            if low - 1e-9 <= marks[slot] + share < high and marks[slot] + share > 0:
                marks[slot] += share
    return marks
