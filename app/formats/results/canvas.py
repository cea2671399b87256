"""What Canvas's Student Analysis reports need beyond a description."""

import re
import statistics
from collections import defaultdict

from app.formats.errors import Choice, FormatError, Need, listed
from app.formats.results.reading import UNMARKED, Part, Reading, matching
from app.formats.results.times import clock
from app.formats.sheets.cells import number, whole
from app.formats.sheets.rows import Row

_QUESTION = r"(\d+):(?:\s+(.*))?"
_CLOCK = re.compile(r"\d:\d\d")


def _questions(header: list[str]) -> dict[int, re.Match[str]]:
    """By the column of their points. "7001: its text" stands over the answer, its maximum over the points."""
    found = matching(_QUESTION, header[:-1])
    return {at + 1: match for at, match in found.items() if number(header[at + 1]) is not None}


def is_classic(header: list[str], below: list[list[str]]) -> bool:
    questions = _questions(header)
    if not questions or matching("submitted", header):
        return bool(questions)
    # A row of a teacher's own sheet may also read "1: Add fractions", 3. The rows below it then do too.
    first = min(questions) - 1
    timed = any(_CLOCK.search(cell) for row in below for cell in row[:first])
    return timed and not matching(_QUESTION, [row[first] for row in below])


def propose_classic(reading: Reading) -> None:
    sheet = reading.sheet
    questions = _questions(sheet.header)
    for at, match in questions.items():
        sheet.propose(at, "mark")
        sheet.columns[at].question, sheet.columns[at].maximum = match[1], number(sheet.header[at])
        if match[2] and sheet.columns[at].maximum:
            reading.results.question_texts[reading.question(match[1])] = match[2]
    if not sheet.having("date"):
        # Translated headers. The time follows name, id, section and section id, unless anonymous.
        timed = [at for at in range(min(questions) - 1) if any(map(_CLOCK.search, sheet.sample(at)))]
        if (sheet.propose_one(timed[::-1], "date") or 0) >= 4:
            sheet.propose_one([1], "student")
    if not (matching("id", sheet.header) or sheet.having("student") or reading.options.student_column):
        raise FormatError("The file has no student ids, as with an anonymous survey, so it cannot be used.")


def amend_classic(reading: Reading, parts: list[Part]) -> None:
    sheet = reading.sheet
    moment_of = clock(reading, sheet.first("date"))
    rows = sorted(sheet.rows, key=lambda entry: moment.written if (moment := moment_of(entry[1])) else "")
    parts = [part for part in parts if part.maximum and part.at]
    essays = [part for part in parts if _is_essay(reading, part, parts)]
    _settle_essays(reading, essays)
    doubts = {}
    for part in parts:
        if (
            part not in essays
            and (earlier := _rescale_earlier(part, rows))
            and not reading.given_maximum(part.name)
        ):
            doubts[part.name] = earlier
    if doubts:
        prompt = (
            f"Nobody has full marks on {listed(doubts)}, and all right answers have the same points. "
            "Canvas shows "
            "today's maximum, which may have been changed since. What was each worth when it was answered?"
        )
        sheet.ask(Need("max_points", "points", prompt, tuple(Choice(name, name) for name in doubts), doubts))


def _is_essay(reading: Reading, part: Part, parts: list[Part]) -> bool:
    """The file has no question types. But essays all differ, and "n correct" counts one even at 0 points."""
    rows = [row for _, row in reading.sheet.rows if row[part.at - 1]]
    answers, zeros = [row[part.at - 1] for row in rows], [row for row in rows if number(row[part.at]) == 0]
    if not zeros or len(set(answers)) < 0.9 * len(answers):
        return False
    if statistics.median(len(answer.split()) for answer in answers) >= 4 and "=>" not in answers[0]:
        return True
    return (
        any(
            all(
                (number(row[at]) or 0) > sum((number(row[p.at]) or 0) > 0 for p in parts) + _unscored(reading)
                for row in zeros
            )
            for at in matching("n correct", reading.sheet.header)
        )
        and max(map(len, answers)) > 8
    )


def _unscored(reading: Reading) -> int:
    return sum(reading.sheet.columns[at].maximum == 0 for at in reading.sheet.having("mark"))


def _settle_essays(reading: Reading, essays: list[Part]) -> None:
    """Canvas shows an essay that is not marked yet as 0."""
    answer, rows = reading.options.essay_zeros, reading.sheet.rows
    begun = [part.name for part in essays if any(number(row[part.at]) for _, row in rows)]
    if begun and not answer:
        prompt = (
            f"Some written answers to {listed(begun)} have 0, which Canvas also shows before "
            "marking. Which is it?"
        )
        answers = (
            Choice("unmarked", "Not marked yet: leave them out"),
            Choice("wrong", "Marked, and worth 0"),
        )
        reading.sheet.ask(Need("essay_zeros", "choice", prompt, answers))
    elif essays and answer != "wrong":
        reading.warn(
            f"Written answers with 0 on {listed(part.name for part in essays)} were left out as not "
            "marked yet. "
            "Import the file again after marking, or set `essay_zeros` to wrong if they are marked."
        )
        for _, row in rows:
            for part in essays:
                row[part.at] = UNMARKED if row[part.at - 1] and number(row[part.at]) == 0 else row[part.at]


def _rescale_earlier(part: Part, rows: list[Row]) -> float | None:
    """Write the old maximum into the marks from before a question's points were changed.

    The change shows where one answer earned other points before it began to earn full marks. Where nobody
    has answered since, it can only be suspected, and the likely old maximum is returned.
    """
    earned: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    for place, (_, row) in enumerate(rows):
        if (points := number(row[part.at])) and points > 0:
            earned[row[part.at - 1]].append((place, points))
    values = [points for history in earned.values() for _, points in history]
    full = [place for history in earned.values() for place, points in history if points == part.maximum]
    if not full:
        telling = values and values[0] % 1 == 0 and (len(values) > 1 or 4 * values[0] <= (part.maximum or 0))
        return values[0] if telling and len(set(values)) == 1 and values[0] < (part.maximum or 0) else None
    right = [history for answer, history in earned.items() if answer and history[-1][1] == part.maximum]
    before = {(place, points) for history in right for place, points in history if points != part.maximum}
    if len({points for _, points in before}) == 1 and max(before)[0] < min(full):
        for _, row in rows[: max(before)[0] + 1]:
            row[part.at] = row[part.at] and f"{row[part.at]}/{max(before)[1]:g}"
    return None


def amend_new_quizzes(reading: Reading, parts: list[Part]) -> None:
    """No maximum is in the file. A question's wording heads the column between its id and its points."""
    for part in parts:
        part.doubted = True
        if "question" not in part.companions:
            raise FormatError("Each EarnedPoints column needs its ItemID column. Download the file again.")
        at = part.companions["question"][0]
        for (name,) in reading.tally(at):
            if name and (text := reading.sheet.header[part.at + (-1 if at < part.at else 1)]):
                reading.results.question_texts.setdefault(reading.question(whole(name)), text)
