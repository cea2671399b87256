"""Canvas's Student Analysis reports, from classic quizzes and from New Quizzes."""

import re
from datetime import UTC

from app.formats.errors import FormatError
from app.formats.results import names
from app.formats.results.reading import Reading, number
from app.formats.sheets.grid import find_column, header_key

_CLASSIC_QUESTION = re.compile(r"(\d+):(?:\s+(.*))?", re.DOTALL)
_CLOCK = re.compile(r"\d:\d\d")
_NOT_DEALT = "the student was not given this question"


def is_classic(header: list[str], below: list[list[str]]) -> bool:
    questions = _classic_questions(header)
    if not questions or find_column(header, "submitted") is not None:
        return bool(questions)
    # A row of a teacher's own sheet may also read "1: Add fractions", 3. The rows below it then do too.
    first = questions[0][0]
    timed = any(_CLOCK.search(cell) for row in below for cell in row[:first])
    return timed and not any(_CLASSIC_QUESTION.fullmatch(row[first]) for row in below)


def is_new_quizzes(header: list[str], below: list[list[str]]) -> bool:
    return {"itemid", "earnedpoints"} <= set(map(header_key, header))


def read_classic(reading: Reading) -> None:
    """Each question has two columns: "7001: its text" over the answer, its maximum over the points."""
    questions = _classic_questions(reading.header)
    leading = range(questions[0][0])
    submitted = reading.column("submitted")
    student = reading.column("id")
    if submitted is None:
        # Translated headers. The time follows name, id, section and section id, unless anonymous.
        submitted = next((c for c in reversed(leading) if any(map(_CLOCK.search, reading.sample(c)))), None)
        if submitted is None:
            raise FormatError('The column "submitted" is missing. Download the file again.')
        student = 1 if submitted >= 4 else None
    if student is None and not reading.options.student_column:
        raise FormatError("The file has no student ids, as with an anonymous survey, so it cannot be used.")
    reading.choose_students(student, among=leading)
    moments = reading.moments(submitted)
    reading.settle()

    for _, name, text, maximum in questions:
        if text and maximum > 0:
            reading.results.question_texts[reading.question(name)] = text
    for line, row in reading.rows:
        if attempt := reading.attempt(line, row, moments.get(row[submitted])):
            for column, name, _, maximum in questions:
                if maximum > 0 and not row[column] and not row[column + 1]:
                    reading.skip(line, _NOT_DEALT, reading.question(name))
                else:
                    reading.add(attempt, reading.question(name), row[column + 1], maximum)


def read_new_quizzes(reading: Reading) -> None:
    """Each question has five columns: its id, its type, its text over the answer, points and status."""
    keys = [header_key(title) for title in reading.header]
    ids = [column for column, key in enumerate(keys) if key == "itemid"]
    points = [column for column, key in enumerate(keys) if key == "earnedpoints"]
    if len(ids) != len(points):
        raise FormatError("Each ItemID column needs its EarnedPoints column. Download the file again.")
    blocks = list(zip(ids, points, strict=True))
    reading.choose_students(reading.column("id"), among=range(ids[0]))
    submitted = reading.required_column("Submitted")
    moments = reading.moments(submitted, zone=UTC)

    texts: dict[str, str] = {}
    best: dict[str, float] = {}
    for _, row in reading.rows:
        for id_column, points_column in blocks:
            if name := names.whole(row[id_column]):
                texts.setdefault(
                    name, reading.header[points_column + (-1 if id_column < points_column else 1)]
                )
                if (mark := number(row[points_column])) is not None:
                    best[name] = max(mark, best.get(name, 0))
    maxima = {name: reading.given_maximum(name) for name in best}
    reading.ask_maxima({name: mark for name, mark in best.items() if maxima[name] is None}, texts)
    reading.settle()

    reading.results.question_texts = {reading.question(name): text for name, text in texts.items() if text}
    for line, row in reading.rows:
        if attempt := reading.attempt(line, row, moments.get(row[submitted])):
            for id_column, points_column in blocks:
                if not (name := names.whole(row[id_column])):
                    reading.skip(line, _NOT_DEALT)
                else:
                    maximum = maxima.get(name)
                    question = reading.question(name)
                    reading.add(attempt, question, row[points_column], 1 if maximum is None else maximum)


def _classic_questions(header: list[str]) -> list[tuple[int, str, str, float]]:
    return [
        (column, match[1], match[2] or "", maximum)
        for column, title in enumerate(header[:-1])
        if (match := _CLASSIC_QUESTION.fullmatch(title))
        and (maximum := number(header[column + 1])) is not None
    ]
