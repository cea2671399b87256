"""Roles for the columns of a teacher's own sheet: long, with a row for each answer, or wide."""

import re

from app.formats.errors import FormatError
from app.formats.results.reading import Part, Reading
from app.formats.sheets.cells import DATE, is_absence, is_summary, number, read_mark
from app.formats.sheets.grid import header_key
from app.formats.sheets.headings import columns_meaning, meaning, names_people
from app.formats.sheets.sheet import TAB, Sheet

_NUMBERED = re.compile(
    r"((.* )?(q|qu|question|task|problem|item|frage|aufgabe|pregunta|exercice|vraag)[.\s_#-]*)?\d{1,3}"
    r"(\.\d\d?)?[ .]?\(?[a-z]?\)?(\(?[ivx]{1,4}\)?)?|[a-z]",
    re.IGNORECASE,
)
_UNIT = r"( ?(?:points?|pts?|marks?|p)\.?)?"
# "Q1 /5", "Q1 (5)", "Q1 (max 5)", "Q1 [5 pts]", "Q1 out of 5". Not "quiz/5", which may be an id.
_MAXIMUM = re.compile(
    rf"(?:(\s/ ?|\sout of |\s?[(\[（](?:/|max\.?:?|out of) ?)|\s?[(\[（])(\d+(?:[.,]\d+)?){_UNIT}[)\]）]?$",
    re.IGNORECASE,
)
_PERCENT = re.compile(r"(\s%|\s?\(%\))$")
_CLOCK = re.compile(r"\d\d?[:.]\d\d(:\d\d)?( ?[ap]\.?m\.?)?", re.IGNORECASE)
_DURATION = re.compile(rf"{_CLOCK.pattern}|\d{{1,4}}([.,]\d+)? ?(s|secs?|mins?|minutes)?", re.IGNORECASE)
_WHEN_ANSWERED = re.compile(
    r"(assessment|exam|attempt|lesson)date|time|taken|submi|complet|finish|answered|^sat|^test|^day$"
)
_BIRTH = re.compile(r"birth|born|dob|geb|naiss|naci")


def is_header(row: list[str]) -> bool:
    return names_people(row) or _is_long(row)


def _is_long(header: list[str]) -> bool:
    names = [split_maximum(title)[0] for title in header]
    about = columns_meaning(names, "question", "item")
    # Beside Q1 and Q2, "Topic" and "Score" describe a whole test.
    return bool(about and columns_meaning(names, "mark")) and sum(map(_is_numbered, names)) < 2


def _is_numbered(name: str) -> bool:
    return len(name) < 100 and _NUMBERED.fullmatch(name) is not None


def split_maximum(title: str) -> tuple[str, float | None, bool]:
    """A column's name, the maximum in its heading, and whether that is more than a number in brackets."""
    if (match := _MAXIMUM.search(title, max(0, len(title) - 40))) and header_key(title[: match.start()]):
        return title[: match.start()].strip(), number(match[2]), bool(match[1] or match[3])
    return _PERCENT.sub("", title) or title, None, False


def propose(reading: Reading) -> None:
    sheet = reading.sheet
    names = [split_maximum(title)[0] for title in sheet.header]
    _refuse_spilled_cells(sheet)
    _refuse_other_shapes(reading)
    _propose_times(sheet)
    for role in ("quiz", "attempt"):
        sheet.propose_one(columns_meaning(sheet.header, role), role)
    asks = any(len(set(sheet.sample(at))) > 1 for at in columns_meaning(names, "question"))
    if (
        sheet.having("question", "item")
        or _is_long(sheet.header)
        or (asks and not any(map(_is_numbered, names)))
    ):
        reading.results.format = "long-sheet"
        for role in ("question", "item", "mark", "maximum", "text"):
            sheet.propose_one(columns_meaning(names, role), role)
        if sheet.having("mark"):
            return
    else:
        reading.results.format = "wide-sheet"
    maxima = sheet.row_of("maximum")
    for at, (title, name) in enumerate(zip(sheet.header, names, strict=True)):
        cells = [cell for cell in sheet.sample(at) if not is_absence(cell)]
        marks = sum(read_mark(cell) is not None or cell in ("x", "X") for cell in cells)
        if sheet.columns[at].role != "ignore" or title == TAB:
            continue
        question, _, word = name.rpartition(" ")
        aspect = (meaning(word) or header_key(word)) if _is_numbered(question) else ""
        if any(reading.find_question(reading.question(n)) or reading.find_item(n) for n in (title, name)):
            sheet.propose(at, "mark")
            if is_summary(name) and marks and at == len(names) - 1:
                sheet.doubt(
                    at, "mark", "It is the name of an item, but may also be a summary of the other columns."
                )
        elif meaning(name) or is_summary(name) or aspect in ("answer", "response", "date", "other"):
            sheet.propose(at, "ignore", "Its heading is not a question's.")
        elif aspect in ("mark", "maximum"):
            sheet.propose(at, aspect)
        elif _is_numbered(name) or split_maximum(title)[2] or (name and number(maxima[at].lstrip("/ "))):
            is_prose = 2 * marks < len(cells) and len(set(cells)) > 6
            sheet.propose(at, "ignore" if is_prose else "mark")
        elif marks and 2 * marks >= len(cells):
            like_ids = all(len(cell) > 3 and cell.isdigit() for cell in cells) or (not name and at == 0)
            reason = "The cells could be marks, but the heading names no question or item of the course."
            sheet.doubt(at, "ignore" if like_ids else "mark", reason)


def read_heading(reading: Reading, part: Part) -> None:
    """Take a column's question and maximum from its heading, or from the row of maxima."""
    title = reading.sheet.header[part.at] or reading.sheet.columns[part.at].name
    part.name, part.maximum, is_plain = split_maximum(title)
    if reading.find_question(reading.question(title)) or reading.find_item(title):
        part.name, part.maximum = title, None
    best = max((number(cell) or 0 for (cell,) in reading.tally(part.at)), default=0)
    if _PERCENT.search(title) or header_key(title) in ("percent", "percentage"):
        part.maximum, part.in_percent = 100 if best > 1 else 1, True
    elif part.maximum is not None:
        # In "fractions (2026)" and "ratio (10.11)" the number is a date.
        fits = (
            part.maximum <= (100 if _is_numbered(part.name) else min(100, max(5, 2 * best)))
            and best <= part.maximum
            and part.maximum % 0.5 == 0
        )
        if not (fits or (is_plain and (best <= 2 * part.maximum or not part.maximum))):
            part.maximum, part.doubted = None, True


def _propose_times(sheet: Sheet) -> None:
    def holds_dates(at: int) -> bool:
        """A column named Time may hold durations, and one named Completed a yes or no."""
        cells = (cell for cell in sheet.sample(at) if len(cell) >= 5 or "/" in cell)
        return any(re.search(r"\d", cell) and not _DURATION.fullmatch(cell) for cell in cells)

    named = columns_meaning(sheet.header, "date")
    sheet.propose_one(list(filter(holds_dates, named)), "date")
    for at, key in enumerate(map(header_key, sheet.header)):
        if not sheet.having("date") and not _BIRTH.search(key) and (cells := sheet.sample(at)):
            if all(map(DATE.match, cells)) and _WHEN_ANSWERED.search(key):
                sheet.propose(at, "date")
            elif all(map(DATE.match, cells)):
                sheet.doubt(at, "date", "It holds dates, which may not be when the marks were earned.")
    if sheet.having("date"):
        hours = [at for at in named if header_key(sheet.header[at]) == "time"]
        sheet.propose_one([at for at in hours if any(map(_CLOCK.fullmatch, sheet.sample(at)))], "time")


def _refuse_spilled_cells(sheet: Sheet) -> None:
    """A bare comma in "0,5" or "Quill, Ada" moves the rest of its row under the wrong headings."""
    beyond = 1 + max((at for at, title in enumerate(sheet.header) if title), default=0)
    if beyond < len(sheet.header) and not sheet.columns[beyond].given:
        for line, row in sheet.rows:
            if read_mark(row[beyond]):
                raise FormatError(
                    f"Row {line} has a mark beyond the last heading. Name that column, or put quotes around "
                    "any cell that holds a comma."
                )


def _refuse_other_shapes(reading: Reading) -> None:
    sheet = reading.sheet
    if (
        names_people(sheet.header)
        or _is_long(sheet.header)
        or sheet.having("student")
        or reading.options.student_column
    ):
        return
    numbers = [value for heading in sheet.header if (value := number(heading)) is not None]
    if 0 in numbers or numbers != sorted(set(numbers)):
        raise FormatError("The first row holds marks. Add a row of headings above it, such as Name, Q1, Q2.")
    labels = [split_maximum(cell)[0] for cell in sheet.sample(0)]
    asked = sum(
        bool(reading.find_item(label) or (_is_numbered(label) and label[0] in "Qq")) for label in labels
    )
    if len(set(labels)) == len(labels) and 2 * asked > len(labels):
        raise FormatError(
            "The sheet has a column for each student. Give each student a row instead: copy the table, and "
            "paste it with Paste Special > Transpose."
        )
