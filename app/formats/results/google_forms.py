"""The CSV that a Google Forms quiz downloads: "T", "T [Score]" and "T [Feedback]" for each title T."""

import re

from app.formats.results import names
from app.formats.results.reading import NOT_A_MARK, Reading, number
from app.formats.sheets.grid import header_key

_MARK = re.compile(r"(--|-?[\d.,]{1,20}) ?/ ?([\d.,]{1,20})")


def is_download(header: list[str], below: list[list[str]]) -> bool:
    return bool(_score_columns(header, below))


def read_download(reading: Reading) -> None:
    header = reading.header
    columns = _score_columns(header, [row for _, row in reading.rows[:200]])
    titles = [_title(header[column])[0] for column in columns]
    student = reading.column("username", *names.EMAIL)
    if (
        student is None
        and columns[0] >= 4
        and (cells := reading.sample(1))
        and all(map(names.is_email, cells))
    ):
        student = 1  # the same column in another language
    time = reading.column("timestamp") or 0

    reading.require_quiz()
    answers = (c for c, title in enumerate(header) if c != time and not title.endswith("]"))
    reading.choose_students(student, among=answers)
    moments = reading.moments(time)
    reading.settle()

    questions = [reading.question(name) for name in names.numbered(titles)]
    reading.results.question_texts = dict(zip(questions, titles, strict=True))
    for line, row in reading.rows:
        if attempt := reading.attempt(line, row, moments.get(row[time])):
            for column, question in zip(columns, questions, strict=True):
                match = _MARK.fullmatch(row[column] or "-- / 1")
                if match and (maximum := number(match[2])) is not None:
                    reading.add(attempt, question, match[1], maximum)
                else:
                    reading.skip(line, NOT_A_MARK, question)


def _title(heading: str) -> tuple[str, str]:
    """A heading's title, and the word in brackets after it."""
    title, bracket, word = heading.rpartition("[")
    return (title.strip(), header_key(word)) if bracket and word.endswith("]") else (heading, "")


def _score_columns(header: list[str], below: list[list[str]]) -> list[int]:
    parts = [_title(heading) for heading in header]
    headings = set(header)
    if columns := [c for c, (title, word) in enumerate(parts) if word == "score" and title in headings]:
        return columns
    # In another language the score is still the middle one of three columns with one title.
    columns = [
        column
        for column in range(1, len(header) - 1)
        if parts[column][1] and header[column - 1] == parts[column][0] == parts[column + 1][0]
    ]
    return columns if any(_MARK.fullmatch(row[column]) for column in columns for row in below) else []
