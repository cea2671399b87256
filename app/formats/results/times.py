"""When each row of results was answered."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from app.formats.errors import FormatError, Need, OptionsNeeded, quoted
from app.formats.results.reading import Reading
from app.formats.sheets.cells import is_blank
from app.formats.sheets.dates import UnreadableDate, find_zone, read_dates


class Moment(NamedTuple):
    at: datetime | None
    written: str  # the same for every spelling of a date, and under every time zone option


Clock = Callable[[list[str]], Moment | None]


def clock(reading: Reading, column: int | None, *, fixed: str | None = None) -> Clock:
    """A row's time, from a column or else the `fixed` text. `written` holds all that tells attempts apart."""
    sheet, options = reading.sheet, reading.options
    hour, started = sheet.first("time"), sheet.first("started")
    if column is not None and hour is not None:
        for _, row in sheet.rows:
            if row[column] and re.match(r"\d\d?[:.]\d\d", row[hour]):
                row[column] = f"{row[column].removesuffix(' 00:00:00')} {row[hour].replace('.', ':', 1)}"
    dated = [at for at in (column, started) if at is not None]
    try:
        moments = _read(reading, [row[at] for at in dated for _, row in sheet.rows])
    except UnreadableDate as error:
        line, at = next((line, at) for line, row in sheet.rows for at in dated if row[at] == error.text)
        raise FormatError(f"Row {line}, column {quoted(sheet.header[at])}: {error}") from None
    if fixed:
        texts = (cell for cell in sheet.row_of("date") if re.search(r"\d", cell))
        default = _read(reading, texts).get(fixed)
    else:
        default = _read(reading, [options.date]).get(options.date) if options.date else None
    default = default or (Moment(None, "") if column is None else None)
    # An item has no quiz in its id, so without the labels a second test on it would pass for a regrade.
    labels = [*sheet.having("quiz")[:1], *sheet.having("attempt")[:1]]
    quiz = options.quiz or ""
    labelled = not reading.export.bare_attempts and (labels or quiz)

    def moment_of(row: list[str]) -> Moment | None:
        moment = default if column is None else moments.get(row[column], default)
        if moment and started is not None and (start := moments.get(row[started])):
            moment = Moment(moment.at, start.written)
        if moment and labelled:
            written = f"{moment.written}|{quiz}"
            for at in labels:
                written = f"{written}|{row[at]}"
            return Moment(moment.at, written)
        return moment

    return moment_of


def _read(reading: Reading, texts: Iterable[str]) -> dict[str, Moment]:
    options = reading.options
    zone = reading.export.zone or (find_zone(options.timezone) if options.timezone else None)
    present = [text for text in dict.fromkeys(texts) if not is_blank(text)]
    told = {"order": options.date_order, "language": options.language}
    while True:
        try:
            dates = read_dates(present, **told)
            break
        except OptionsNeeded as asked:
            # Whether a date has a zone does not depend on the answer, so any will do to find out.
            reading.sheet.ask(need := asked.needs[0])
            told[need.option.removeprefix("date_")] = need.choices[0].value
    if zone is None and (local := next((text for text in dates if not dates[text].tzinfo), None)):
        prompt = f"Times such as {quoted(local)} do not say their time zone. Which is it?"
        reading.sheet.ask(Need("timezone", "timezone", prompt))
    moments = {}
    for text, date in dates.items():
        at = datetime.combine(date, date.time(), date.tzinfo or zone or UTC).astimezone(UTC)
        moments[text] = Moment(at, (at if date.tzinfo else date).isoformat())
    return moments
