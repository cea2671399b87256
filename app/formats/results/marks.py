"""What each cell of marks means: its question or item, its maximum and its score.

A sheet repeats itself, so each distinct combination of cells is worked out once.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from app.formats.errors import Choice, FormatError, Need, listed, quoted
from app.formats.results.by_hand import read_heading
from app.formats.results.reading import UNMARKED, Part, Reading, cells_at
from app.formats.sheets.cells import TICKS, Mark, is_absence, number, numbered, read_mark, whole

NO_MARK = "no mark"
EMPTY = "(empty)"  # what `words` calls an empty cell

_COMPANIONS = ("question", "item", "maximum", "override", "text")
_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}")
_MOST_WORDS = 40


class Target(NamedTuple):
    """What a mark is about. `name` is what the sheet, and so `max_points`, calls it."""

    name: str
    question: str | None
    item: str | None


class Verdict(NamedTuple):
    question: str | None
    item: str | None
    score: float | None
    points: float | None = None
    rounding: float = 0.0
    reason: str = ""  # why there is no score
    is_over: bool = False


class Scorer(NamedTuple):
    """A column of marks with the verdict on each combination of its `cells`."""

    part: Part
    cells: Callable[[list[str]], tuple[str, ...]]
    verdicts: dict[tuple[str, ...], Verdict]


class _Seen(NamedTuple):
    target: Target
    cell: str
    maximum: float | None
    times: int


def find_parts(reading: Reading) -> list[Part]:
    sheet, export = reading.sheet, reading.export
    marks = [at for at in sheet.having("mark") if not sheet.columns[at].doubted]
    if not marks and not any(column.doubted for column in sheet.columns):
        raise FormatError(
            "No column holds marks for a question, and a total is not enough. Use a column for each "
            "question, or the columns Student, Question and Score. From an LMS, take the quiz's own report."
        )
    parts = [Part(at, sheet.columns[at].question, sheet.columns[at].maximum) for at in marks]
    by_question = {part.name: part for part in parts}
    for at in sheet.having(*_COMPANIONS, "date") if parts else ():
        column = sheet.columns[at]
        nearest = next((part for part in reversed(parts) if part.at < at), parts[0])
        owner = by_question.get(column.question) if column.question else column.role != "date" and nearest
        if owner:
            owner.companions.setdefault(column.role, []).append(at)
    maxima = sheet.row_of("maximum")
    for part, distinct in zip(parts, numbered(part.name for part in parts), strict=True):
        if not part.name:
            read_heading(reading, part)
        elif export.numbers_questions:
            part.name = f"Q{part.name}"
        else:
            if not export.has_question_ids and not part.name.lstrip("Q").isdigit():
                reading.results.question_texts[reading.question(distinct)] = part.name
            # A course keeps the name that it first had for a question.
            heading = sheet.header[part.at]
            part.name = heading if reading.question(heading) in reading.course.questions else distinct
        if stated := number(maxima[part.at].lstrip("/ ")):
            part.maximum, part.doubted = stated, False
        part.maximum = export.maximum if part.maximum is None else part.maximum
    return parts


def score_parts(reading: Reading, parts: Sequence[Part]) -> list[Scorer]:
    """Asks for the quiz, the maxima and the meaning of words, where the sheet leaves them open."""
    names = Counter(part.name for part in parts)
    seen = [_survey(reading, part, is_alone=names[part.name] == 1) for part in parts]
    _check_questions(reading, parts, [entry.target for _, entries in seen for entry in entries.values()])
    words = _words(reading, [entry for _, entries in seen for entry in entries.values()])
    marks = functools.cache(lambda cell: words.get(cell.casefold() or EMPTY, read_mark(cell)))
    best: dict[str, float] = {}
    for _, entries in seen:
        for target, cell, maximum, _ in entries.values():
            if (
                maximum is None
                and (target.question or target.item)
                and (mark := marks(cell))
                and mark.maximum is None
            ):
                best[target.name] = max(mark.points, best.get(target.name, 0))
    stated = {entry.maximum for _, entries in seen for entry in entries.values()} - {None, 1}
    _ask_maxima(
        reading,
        best,
        doubted=bool(stated) or any(part.doubted for part in parts),
        names={e.target.name for _, entries in seen for e in entries.values()},
    )

    scorers = []
    for part, (places, entries) in zip(parts, seen, strict=True):
        verdicts = {
            cells: _verdict(reading, part, entry, marks(entry.cell)) for cells, entry in entries.items()
        }
        if len(columns := {(entry.target.name, entry.maximum) for entry in entries.values()}) == 1:
            column = reading.sheet.columns[part.at]
            column.points_name, column.maximum = columns.pop()
            if column.points_name in best and "max_points" not in reading.sheet.needs:
                column.maximum = 1
        scorers.append(Scorer(part, cells_at(places), verdicts))
    return scorers


def _survey(
    reading: Reading, part: Part, *, is_alone: bool
) -> tuple[list[int], dict[tuple[str, ...], _Seen]]:
    own = {"quiz": reading.sheet.having("quiz")[:1], **part.companions}
    # DataShop's three columns name a step in this order, however they stand.
    own["question"] = sorted(own.get("question", ()), key=lambda at: reading.sheet.header[at].casefold())
    places = list(
        dict.fromkeys([part.at, *(at for role in ("quiz", *_COMPANIONS) for at in own.get(role, ()))])
    )
    within = {role: [places.index(at) for at in own.get(role, ())] for role in ("quiz", *_COMPANIONS)}
    target_of = functools.cache(functools.partial(_target, reading, part))
    scalar = reading.options.max_points if not isinstance(reading.options.max_points, dict) else None
    heading = reading.sheet.columns[part.at].name
    entries = {}
    for cells, times in reading.tally(*places).items():
        quiz, name, item, out_of, override, text = (
            "|".join([cells[at] for at in some]) for some in within.values()
        )
        target = target_of(quiz, name, item)
        target = target if is_alone or own["question"] else target._replace(name=heading)
        if out_of:
            _refuse_thousands(cells[0], out_of)
        if text and target.question:
            reading.results.question_texts.setdefault(target.question, text)
        maxima = (reading.given_maximum(target.name), number(out_of), part.maximum, scalar)
        maximum = next((value for value in maxima if value is not None), None)
        entries[cells] = _Seen(target, cells[0] if is_absence(override) else override, maximum, times)
    return places, entries


def _target(reading: Reading, part: Part, quiz: str, name: str, item: str) -> Target:
    """A row that has both a question and items is about the question, and says what that tests."""
    by_hand, export = reading.by_hand, reading.export
    if "question" not in part.companions and "item" not in part.companions:
        name = part.name
        if (
            by_hand
            and not reading.find_question(reading.question(name))
            and (found := reading.find_item(name))
        ):
            return Target(name, None, found)
    elif export.numbers_questions and part.companions.get("question") != part.companions.get("text"):
        name = f"Q{digits[0]}" if (digits := re.findall(r"\d+", name)) else name
    found = reading.find_item(item) if by_hand else None
    if not name:
        # In testing, "item" is also a word for a question.
        return Target(
            item, reading.find_question(reading.question(item)) if item and not found else None, found
        )
    name, quiz = (name, quiz) if by_hand else (whole(name), whole(quiz))
    plain, within = reading.question(name), reading.question(f"{quiz}/{name}")
    # A sheet with a Quiz column may use Q1 in each quiz, unless the course knows the plain id.
    known = reading.course.questions
    question = plain if not quiz or (plain in known and within not in known) else within
    question = (reading.find_question(question) if by_hand else None) or question
    if item and not by_hand:
        skills = dict.fromkeys(filter(None, map(str.strip, item.split("~~"))))
        reading.results.question_items.setdefault(question, list(skills))
    elif item:
        pieces = [item] if found else re.split(r" ?(?:[;,|]|~~) ?", item)
        items = sorted({reading.find_item(piece) or piece for piece in pieces if piece})
        if reading.results.question_items.setdefault(question, items) != items:
            raise FormatError(
                f"The rows for {quoted(name)} name different items. Give each question its own name, "
                "or list all its items in one cell, with semicolons."
            )
    return Target(f"{quiz}/{name}" if quiz and "question" in part.companions else name, question, None)


def _check_questions(reading: Reading, parts: Sequence[Part], targets: Sequence[Target]) -> None:
    if reading.by_hand:
        if reading.sheet.having("question", "item"):
            return
        # Two tests of one item may stand side by side, but two questions cannot share a name.
        names = Counter(part.name.casefold() for part in parts if not reading.find_item(part.name))
        for name, count in names.most_common(1):
            if count > 1:
                raise FormatError(f"{count} columns are named {quoted(name)}. Give each its own name.")
        known = reading.course.questions
        if reading.sheet.having("quiz") or any(target.item or target.question in known for target in targets):
            return
    if not reading.options.quiz and not reading.export.has_question_ids:
        prompt = (
            "The file names its questions only by position or title. "
            "Which quiz is it? Give it a short name, and use that name whenever you import it."
        )
        reading.sheet.needs = {"quiz": Need("quiz", "text", prompt)} | reading.sheet.needs


def _words(reading: Reading, entries: Sequence[_Seen]) -> dict[str, Mark | None]:
    """The marks that words stand for. One that turns up once is taken for a remark, and skipped."""
    given = {
        **reading.export.words,
        **{word.casefold(): score for word, score in reading.options.words.items()},
    }
    cells: Counter[str] = Counter()
    for entry in entries if reading.by_hand else ():
        cells[entry.cell.casefold().rstrip("\ufe0f")] += entry.times
    if has_ticks := not cells.keys().isdisjoint(TICKS):
        given = {"x": 0, "×": 0} | given
    unknown: dict[str, float | None] = {
        word: 0 if word == "x" else None
        for word, times in cells.items()
        if word not in given and not read_mark(word) and not is_absence(word) and (times > 1 or len(word) < 3)
    }
    if has_ticks and cells[""] and cells.keys() <= {"", *TICKS} and EMPTY not in given:
        unknown[EMPTY] = 0
    if unknown := dict(list(unknown.items())[:_MOST_WORDS]):
        prompt = f"What does a mark of {listed(unknown)} mean?"
        reading.sheet.ask(
            Need("words", "words", prompt, tuple(Choice(word, word) for word in unknown), unknown)
        )
    return {word: None if score is None else Mark(score, 1) for word, score in given.items()}


def _ask_maxima(reading: Reading, best: dict[str, float], *, doubted: bool, names: set[str]) -> None:
    """`best` has the best mark on each question that lacks a maximum, which is 1 unless in doubt."""
    given = reading.options.max_points
    # A misspelt name in `max_points` must not leave its question out of 1.
    stray = isinstance(given, dict) and bool(given.keys() - names - set(map(reading.question, names)))
    if best and (doubted or stray or max(best.values()) > 1):
        prompt = (
            f"The file does not say what {listed(best)} can earn. What is the maximum of each? "
            "The best mark in the file is only a guess at it."
        )
        texts = reading.results.question_texts
        choices = tuple(Choice(name, texts.get(reading.question(name), name)[:200]) for name in best)
        earlier = reading.sheet.needs.pop("max_points", Need("max_points", "points", "", suggestion={}))
        reading.sheet.ask(
            Need(
                "max_points",
                "points",
                f"{earlier.prompt} {prompt}".strip(),
                earlier.choices + choices,
                earlier.suggestion | best,
            )
        )


def _verdict(reading: Reading, part: Part, seen: _Seen, mark: Mark | None) -> Verdict:
    (name, question, item), stated = seen.target, seen.maximum
    maximum = (
        mark.maximum if mark and mark.maximum is not None and stated != 0 else 1 if stated is None else stated
    )
    reason = part.left_out
    if not question and not item:
        reason = "not an item of the course" if name else "no question or item"
    elif maximum <= 0:
        reason = "the question is worth 0 points"
    elif not mark and not reason:
        waiting = not reading.by_hand and seen.cell[:1].isalpha()
        reason = NO_MARK if is_absence(seen.cell) else UNMARKED if waiting else "not a number"
    if reason or not mark:
        return Verdict(question, item, None, reason=reason)
    score = min(max(mark.points / maximum, 0.0), 1.0)
    # "75%" and "right" do not say how many marks there were, though the heading may.
    is_fraction = mark.maximum not in (None, 1) and not seen.cell.endswith("%")
    points = maximum if is_fraction else None if part.in_percent else stated
    points = points and max(0.01, round(points / part.unit, 1 if part.unit != 1 else 6))
    # Both the mark and its maximum are rounded, here and in the download that it may be compared with.
    rounding = part.last_digit and part.last_digit * (1 + score) / (2 * maximum) + 0.015
    return Verdict(question, item, score, points, rounding, is_over=mark.points > maximum)


def _refuse_thousands(points: str, maximum: str) -> None:
    """In "800 of 1,000" the comma is not the decimal one that we take it for everywhere else."""
    for cell, other in ((points, maximum), (maximum, points)):
        if _THOUSANDS.fullmatch(cell) and (number(other) or 0) > 100 * (number(cell) or 0):
            raise FormatError(f"Write {quoted(cell)} without a separator for thousands.")
