"""The rows of a teacher's own sheet: whose each is, when it was answered, and which are not answers."""

import re
from collections.abc import Callable, Mapping
from itertools import dropwhile, takewhile

from app.formats.errors import Choice, FormatError, Need, quoted
from app.formats.results import names
from app.formats.results import own_columns as columns
from app.formats.results.reading import Moment, Reading, number
from app.formats.sheets.grid import header_key

_MAXIMUM_ROW = names.keys(*columns.MAXIMUM)
_EXTREMES = {"max", "min"}
_TOTALS = "a row of totals"
_CLOCK = re.compile(r"\d\d?[:.]\d\d(:\d\d)?( ?[ap]\.?m\.?)?", re.IGNORECASE)
_DATE = re.compile(r"\d{4}[/.-]\d\d?[/.-]\d|\d\d?([/.-]\d\d?[/.-]|\.? \w{3,12}\.? )\d{4}")
_BIRTH = re.compile(r"birth|born|dob|geb|naiss|naci")


def choose_students(reading: Reading) -> None:
    """Pick the column of students, and drop the rows of totals that it shows."""
    found = (reading.column(title) for title in columns.STUDENT)
    present = list(dict.fromkeys(c for c in found if c is not None and reading.sample(c)))
    sure = present and not any(_disagree(reading, present[0], other) for other in present[1:])
    reading.choose_students(present[0] if sure else None, among=range(len(reading.header)))

    def label(row: list[str]) -> str:
        return next((row[column] for column in reading.student_columns if row[column]), row[0])

    labels = {label(row) for _, row in reading.rows}
    if reading.student_columns and (title := reading.header[reading.student_columns[0]]) in labels:
        _refuse_second_table(reading, title)
    summaries = set(filter(columns.is_summary, labels))
    # Max and Min are names, unless they end the table together, or beneath a row of totals.
    upwards = (label(row) for _, row in reversed(reading.rows))
    foot = list(takewhile(lambda text: text in summaries or header_key(text) in _EXTREMES, upwards))[::-1]
    if not set(map(header_key, foot)) >= _EXTREMES:
        foot = list(dropwhile(lambda text: text not in summaries, foot))
    for _ in foot:
        reading.skip(reading.rows.pop()[0], _TOTALS)
    if summaries:
        reading.drop_rows(lambda row: _TOTALS if label(row) in summaries else None)


def _refuse_second_table(reading: Reading, title: str) -> None:
    """Its marks would count on the first table's questions."""
    column = reading.student_columns[0]
    for line, row in reading.rows:
        if row[column] == title and any(row[column + 1 :]) and not any(map(columns.read_mark, row)):
            raise FormatError(f"Row {line} begins another table, with other columns. Import each by itself.")


def _disagree(reading: Reading, chosen: int, other: int) -> bool:
    """Whether another column that names students casts doubt on the chosen one."""
    pairs = {(row[chosen], row[other].casefold()) for _, row in reading.rows if row[chosen] and row[other]}
    # "ID" may only number the rows.
    if header_key(reading.header[chosen]) == "id":
        return len(reading.rows) == len(pairs) > len({name for _, name in pairs})
    # A name that goes with two addresses belongs to two students.
    identifies = header_key(reading.header[other]) in names.keys(
        *names.EMAIL, *names.STUDENT_ID, *names.LOGIN
    )
    numbers_rows = header_key(reading.header[other]) == "id" and reading.results.format == "long-sheet"
    return identifies and not numbers_rows and len(pairs) > len(dict(pairs))


def refuse_spilled_cells(reading: Reading) -> None:
    """A bare comma in "0,5" or "Quill, Ada" moves the rest of its row under the wrong headings."""
    beyond = 1 + max(column for column, title in enumerate(reading.header) if title)
    for line, row in reading.rows if beyond < len(reading.header) else ():
        if columns.read_mark(row[beyond]):
            raise FormatError(
                f"Row {line} has a mark beyond the last heading. Name that column, or put quotes around "
                "any cell that holds a comma."
            )


def clock(reading: Reading) -> Callable[[list[str]], Moment | None]:
    """When each row was answered. Its `written` also holds whatever else tells attempts apart."""
    time = _time_column(reading)
    hour = reading.column("time")
    if time is not None and hour is not None and hour != time:
        for _, row in reading.rows:
            if row[time] and _CLOCK.fullmatch(row[hour]):
                row[time] = f"{row[time].removesuffix(' 00:00:00')} {row[hour]}"
    moments: Mapping[str, Moment] = reading.moments(time) if time is not None else {}
    date = reading.options.date
    default = reading.read_moments([date]).get(date) if date else Moment(None, "") if time is None else None
    # An item has no quiz in its id, so without this a second test on it would pass for a regrade.
    labels = [c for c in (reading.column(*columns.QUIZ), reading.column(*columns.ATTEMPT)) if c is not None]
    quiz = reading.options.quiz or ""

    def moment_of(row: list[str]) -> Moment | None:
        moment = default if time is None else moments.get(row[time], default)
        if moment and (labels or quiz):
            return Moment(moment.at, "|".join([moment.written, quiz, *(row[c] for c in labels)]))
        return moment

    return moment_of


def _time_column(reading: Reading) -> int | None:
    named = (reading.column(title) for title in columns.TIME)
    for column in named:
        if column is not None and _holds_dates(reading.sample(column)):
            return column
    for column, title in enumerate(reading.header):
        cells = reading.sample(column)
        if cells and all(map(_DATE.match, cells)) and not _BIRTH.search(header_key(title)):
            return column
    return None


def _holds_dates(cells: list[str]) -> bool:
    """A column named Time may hold durations, and one named Completed a yes or no."""
    return any(
        (len(cell) >= 5 or "/" in cell) and re.search(r"\d", cell) and not _is_duration(cell)
        for cell in cells
    )


def _is_duration(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell) or re.fullmatch(r"\d{1,4}([.,]\d+)? ?(s|secs?|mins?|minutes)?", cell))


def take_maximum_row(reading: Reading) -> list[str] | None:
    rows = reading.rows
    for index, (line, row) in (*enumerate(rows[:2]), *zip((-1, -2), reversed(rows), strict=False)):
        label = next((cell for cell in row[:4] + row[-1:] if header_key(cell) in _MAXIMUM_ROW), "")
        # Beneath the marks, a maximum may as well be the best mark.
        if not label or (index < 0 and header_key(label) in ("max", "maximum")):
            continue
        if header_key(label) != "max" or _means_maximum(reading, line, row, label):
            del rows[index]
            reading.skip(line, "the row of maxima")
            return row
    return None


def _means_maximum(reading: Reading, line: int, row: list[str], label: str) -> bool:
    """Max is also a name."""
    tops = {column: top for column, cell in enumerate(row) if (top := number(cell)) is not None}
    beaten = any((number(other[c]) or 0) > top for _, other in reading.rows for c, top in tops.items())
    if beaten or sum(map(bool, row)) > len(tops) + 1:
        return False
    others = [cell for cell in reading.sample(row.index(label)) if cell != label]
    if not any(cell.isalpha() and cell.istitle() == label.istitle() for cell in others):
        return True
    if not reading.options.max_row:
        choices = (Choice("maxima", "each question's maximum"), Choice("student", "a student"))
        reading.ask(Need("max_row", "choice", f"What is {quoted(label)} in row {line}?", choices))
    return reading.options.max_row != "student"
