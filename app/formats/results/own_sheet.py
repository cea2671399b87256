"""A teacher's own sheet: long, with a row for each answer, or wide, with a row for each student."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from app.formats.errors import FormatError, quoted
from app.formats.results import names, own_rows
from app.formats.results import own_columns as columns
from app.formats.results.own_columns import read_mark, split_maximum
from app.formats.results.reading import Attempt, Reading, number
from app.formats.sheets.grid import find_column, header_key

_NUMBERED = re.compile(r"(?:q|question)\.? ?\d{1,3}[a-z]?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}")


class _Target(NamedTuple):
    """What a mark is about. `name` is what the sheet, and so `max_points`, calls it."""

    name: str
    question: str | None
    item: str | None


def is_long(header: list[str], below: list[list[str]]) -> bool:
    return (
        _score_column(header) is not None
        and find_column(header, *columns.QUESTION, *columns.ITEM) is not None
        # Beside Q1 and Q2, "Topic" and "Score" describe a whole test.
        and sum(1 for title in header if _NUMBERED.fullmatch(split_maximum(title)[0])) < 2
        and not _is_details(header, below)
    )


def is_wide(header: list[str], below: list[list[str]]) -> bool:
    # Two cells are too like a line of details above the table, such as "Name: Ms Voss".
    named = find_column(header, *columns.STUDENT, "last name", "surname") is not None
    fullest = max((sum(map(bool, row)) for row in below), default=0) if named else 0
    return named and 2 * sum(map(bool, header)) > fullest and not _is_details(header, below)


def _is_details(line: list[str], below: list[list[str]]) -> bool:
    """Whether the real header follows, before any mark does, as after "Topic, Fractions, Marks, 20"."""
    for row in below[:5]:
        if any(map(read_mark, row)):
            break
        if row != line and (column := find_column(row, *columns.STUDENT)) is not None:
            # A column of roles says "Student" on every row.
            return not any(other[column] == row[column] and other != row for other in below)
    return False


def read_long(reading: Reading) -> None:
    own_rows.refuse_spilled_cells(reading)
    score = _score_column(reading.header) or 0
    maximum, text = reading.column(*columns.MAXIMUM), reading.column(*columns.QUESTION_TEXT)
    stated = _stated_maximum(reading, score)
    own_rows.choose_students(reading)
    moment_of = own_rows.clock(reading)
    target_of = _long_targets(reading)

    def mark_in(row: list[str]) -> tuple[_Target, str, float | None]:
        own = number(row[maximum]) if maximum is not None else None
        return target_of(row), row[score], stated if own is None else own

    marks = (mark_in(row) for _, row in reading.rows)
    # Beside a column of maxima, a gap in it cannot be taken to mean 1.
    maxima = _maxima(reading, marks, assume_one=maximum is None or not reading.sample(maximum))
    reading.settle()

    for line, row in reading.take_rows():
        target, cell, out_of = mark_in(row)
        if maximum is not None:
            _refuse_thousands(line, cell, row[maximum])
        if not target.question and not target.item:
            reading.skip(line, "not an item of the course" if target.name else "no question or item")
        elif attempt := reading.attempt(line, row, moment_of(row), target.question, target.item):
            _add(reading, attempt, target, cell, maxima.get(target.name, 1) if out_of is None else out_of)
            if text is not None and row[text] and target.question:
                reading.results.question_texts.setdefault(target.question, row[text])


def read_wide(reading: Reading) -> None:
    own_rows.refuse_spilled_cells(reading)
    maximum_row = own_rows.take_maximum_row(reading)
    own_rows.choose_students(reading)
    _refuse_long_without_score(reading)
    targets, stated = _wide_targets(reading)
    for column in targets:
        if maximum_row and (mark := read_mark(maximum_row[column].lstrip("/ "))):
            stated[column] = mark.points
    quiz = reading.column(*columns.QUIZ)
    known = reading.course.questions
    if quiz is None and not any(target.item or target.question in known for target in targets.values()):
        reading.require_quiz()
    moment_of = own_rows.clock(reading)
    marks = ((target, row[c], stated[c]) for _, row in reading.rows for c, target in targets.items())
    maxima = _maxima(reading, marks, assume_one=not any(value not in (None, 1) for value in stated.values()))
    reading.settle()

    repeated = []
    for line, row in reading.rows:
        of = row[quiz] if quiz is not None else ""
        if attempt := reading.attempt(line, row, moment_of(row), of):
            if not attempt.key.endswith("#1"):
                repeated.append(line)
            for column, target in targets.items():
                if of and target.question:
                    target = target._replace(question=_in_quiz(reading, of, target.name))
                out_of = stated[column]
                _add(
                    reading,
                    attempt,
                    target,
                    row[column],
                    maxima.get(target.name, 1) if out_of is None else out_of,
                )
    if repeated:
        reading.results.warnings.append(
            f"Row {repeated[0]} names the same student as an earlier row, and counts as another attempt. "
            "If they are two students, undo this import and give each an id."
        )


def _refuse_long_without_score(reading: Reading) -> None:
    """Read as a wide sheet, all its marks would count on one question, named after their column."""
    column = reading.column(*columns.QUESTION)
    if column is None or not reading.student_columns:
        return
    numbered = any(_NUMBERED.fullmatch(split_maximum(title)[0]) for title in reading.header)
    if not numbered and len(set(reading.sample(column))) > 1:
        raise FormatError(
            f"The sheet has a column {quoted(reading.header[column])}, but none of marks to go with it. "
            "Name that column Score."
        )


def _refuse_thousands(line: int, points: str, maximum: str) -> None:
    """In "800 of 1,000" the comma is not the decimal one that we take it for everywhere else."""
    for cell, other in ((points, maximum), (maximum, points)):
        if _THOUSANDS.fullmatch(cell) and (number(other) or 0) > 100 * (number(cell) or 0):
            raise FormatError(f"Row {line}: write {quoted(cell)} without a separator for thousands.")


def _stated_maximum(reading: Reading, column: int) -> float | None:
    title = reading.header[column]
    if not title.endswith(("%", "%)")) and header_key(title) not in ("percent", "percentage"):
        return split_maximum(title)[1]
    # A workbook shows 75% and stores 0.75.
    return 100 if any((number(row[column]) or 0) > 1 for _, row in reading.rows) else 1


def _score_column(header: list[str]) -> int | None:
    return find_column([split_maximum(title)[0] for title in header], *columns.SCORE)


def _finder(spellings: Iterable[tuple[str, str]]) -> Callable[[str], str | None]:
    """Finds the id that a text names: exactly, or else in any case if only one id fits."""
    exact: dict[str, str] = {}
    loose: dict[str, set[str]] = {}
    for spelling, identifier in spellings:
        if spelling == identifier:
            exact[spelling] = identifier
        loose.setdefault(spelling.casefold(), set()).add(identifier)
    unique = {spelling: ids.pop() for spelling, ids in loose.items() if len(ids) == 1}
    return lambda text: exact.get(text) or unique.get(text.casefold())


def _item_finder(items: Mapping[str, str | None]) -> Callable[[str], str | None]:
    return _finder(
        (spelling, item) for item, title in items.items() for spelling in (item, title) if spelling
    )


def _in_quiz(reading: Reading, quiz: str, name: str) -> str:
    """A sheet with a Quiz column may use Q1 in each quiz, unless the course knows the plain id."""
    plain = reading.question(name)
    within = reading.question(f"{quiz}/{name}")
    known = reading.course.questions
    return plain if not quiz or (plain in known and within not in known) else within


def _long_targets(reading: Reading) -> Callable[[list[str]], _Target]:
    """A row that has both a question and items is about the question, and says what that tests."""
    where = [reading.column(*titles) for titles in (columns.QUIZ, columns.QUESTION, columns.ITEM)]
    find_item = _item_finder(reading.course.items)
    find_question = _finder((question, question) for question in reading.course.questions)

    @functools.cache
    def target(quiz: str, name: str, item: str) -> _Target:
        found = find_item(item)
        if not name:
            # In testing, "item" is also a word for a question.
            return _Target(item, find_question(reading.question(item)) if item and not found else None, found)
        question = _in_quiz(reading, quiz, name)
        question = find_question(question) or question
        if item:
            parts = [item] if found else re.split(r" ?(?:[;,|]|~~) ?", item)
            items = sorted({find_item(part) or part for part in parts if part})
            if reading.results.question_items.setdefault(question, items) != items:
                raise FormatError(
                    f"The rows for {quoted(name)} name different items. Give each question its own name, "
                    "or list all its items in one cell, with semicolons."
                )
        return _Target(f"{quiz}/{name}" if quiz else name, question, None)

    return lambda row: target(*["" if column is None else row[column] for column in where])


def _wide_targets(reading: Reading) -> tuple[dict[int, _Target], dict[int, float | None]]:
    find_item = _item_finder(reading.course.items)
    find_question = _finder((question, question) for question in reading.course.questions)

    def known(name: str) -> _Target | None:
        if question := find_question(reading.question(name)):
            return _Target(name, question, None)
        return _Target(name, None, item) if (item := find_item(name)) else None

    targets, stated, ignored = {}, {}, []
    unnamed = False
    for column, title in enumerate(reading.header):
        if column in reading.student_columns:
            continue
        name, maximum = (
            (title, None) if known(title) else (split_maximum(title)[0], _stated_maximum(reading, column))
        )
        target = known(name)
        if target is None:
            if not title and column > max(reading.student_columns, default=column):
                unnamed = unnamed or any(map(read_mark, reading.sample(column)))
            if header_key(name) in columns.NOT_QUESTIONS or columns.is_summary(name):
                continue
            cells = Counter(row[column] for _, row in reading.rows if row[column].strip("'-"))
            if 2 * sum(count for cell, count in cells.items() if read_mark(cell)) < max(cells.total(), 1):
                ignored.append(title)
                continue
        targets[column], stated[column] = target or _Target(name, reading.question(name), None), maximum
    if not targets:
        raise FormatError(
            "No column holds marks for a question, and a total is not enough. Use a column for each "
            "question, or the columns Student, Question and Score. From an LMS, take the quiz's own report."
        )
    repeated, count = Counter(target[1:] for target in targets.values()).most_common(1)[0]
    if count > 1:
        name = repeated[0] or repeated[1] or ""
        raise FormatError(f"{count} columns are named {quoted(name)}. Give each its own name.")
    if unnamed:
        reading.results.warnings.append("A column of marks has no heading, and was left out.")
    if ignored:
        reading.results.warnings.append(f"No marks were found under {names.listed(ignored)}.")
    return targets, stated


def _maxima(
    reading: Reading, marks: Iterable[tuple[_Target, str, float | None]], *, assume_one: bool
) -> dict[str, float]:
    """The maximum for marks that come without one. It is 1 only if no such mark is above 1."""
    best: dict[str, float] = {}
    for target, cell, stated in marks:
        if stated is None and (target.question or target.item):
            mark = read_mark(cell)
            if mark and mark.maximum is None and mark.points >= best.get(target.name, mark.points):
                best[target.name] = mark.points
    given = {name: value for name in best if (value := reading.given_maximum(name)) is not None}
    unknown = {name: max(mark, 0) for name, mark in best.items() if name not in given}
    # A misspelt name in `max_points` must not leave its question out of 1.
    stray = isinstance(points := reading.options.max_points, Mapping) and len(points) > len(given)
    if stray or not assume_one or any(mark > 1 for mark in unknown.values()):
        reading.ask_maxima(unknown)
    return given


def _add(reading: Reading, attempt: Attempt, target: _Target, cell: str, maximum: float) -> None:
    mark = read_mark(cell)
    if mark and mark.maximum is not None and maximum > 0:
        maximum = mark.maximum
    reading.add(attempt, target.question, mark.points if mark else cell, maximum, item=target.item)
