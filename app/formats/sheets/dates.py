"""A column of dates in whatever spelling, read as a whole so that one date can settle the others.

A text is cut into its clock time and the rest. A file has few distinct days, so the slow part, which
is working out what the rest means, runs a few hundred times however many rows there are.
"""

import contextlib
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from app.formats.errors import Choice, FormatError, Need, OptionsNeeded, quoted
from app.formats.sheets.calendar_words import Meaning, Words, meanings, words_of

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
YEARS = range(1971, 2100)

_MAX_LENGTH = 80
_MAX_PHRASES = 1_000
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?|\d{8}(T\d{4}.*)?")
_NUMBER = re.compile(r"(\d{5}|\d{10}|\d{13})([.,]\d{1,12})?")
_CLOCKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?<![\d+])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?!\d)",
        r"(?<!\d)(\d\d?) ?[h時时시] ?(\d\d?)(?: ?[分분] ?(?:(\d\d?) ?[秒초])?)?()(?!\d)",
        r"(?<= )(\d\d?)\.(\d\d)(?:\.(\d\d))?()(?= ?(?:[ap]\.?m\.?)?$)",
        r"(?<= )(\d\d?)()()()(?= ?[ap]\.?m\b)",
    )
]
_OFFSET = r"(?:UTC|GMT|Z)? ?([+-])(\d\d?)(?::?(\d\d))?|UTC|GMT|Z"
_ZONE = re.compile(rf"(?:^|(?<=[\sm])) ?\(?(?:{_OFFSET})\)?(?= ?\(| \d{{4}}$|$)", re.IGNORECASE)


class UnreadableDate(FormatError):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text

    def __str__(self) -> str:
        return f"{quoted(self.text)} is not a date that can be read. Write it like 2026-03-02 14:30."


class _Day(NamedTuple):
    """All of a date's text but its clock time."""

    numbers: tuple[str, ...]
    words: Words
    zone: tzinfo | None
    example: str


def find_zone(name: str) -> tzinfo:
    """A zone by its name, such as Europe/London, or by its offset, such as +05:30."""
    with contextlib.suppress(ValueError):
        if match := re.fullmatch(_OFFSET, name.strip(), re.IGNORECASE):
            return _fixed_zone(match)
    wanted = name.strip().replace(" ", "_").casefold()
    for known in available_timezones():
        if known.casefold() == wanted:
            return ZoneInfo(known)
    raise FormatError(f"{quoted(name)} is not a time zone. Use a name such as Europe/London.")


def read_dates(
    texts: Iterable[str], *, order: str | None = None, language: str | None = None
) -> dict[str, datetime]:
    """The date that each text spells. It has a zone only if the text has one."""
    dates: dict[str, datetime] = {}
    days: dict[tuple[str, str], _Day] = {}
    pending = []
    for text in texts:
        try:
            if plain := _plain_date(text):
                dates[text] = plain
                continue
            around, clock = _cut_clock(text)
            if around not in days:
                days[around] = _day(*around, example=text)
            pending.append((text, days[around], clock))
        except ValueError:
            raise UnreadableDate(text) from None

    said = _meanings(list(days.values()), language)
    calendar = _calendar(list(days.values()), said, order)
    for text, day, clock in pending:
        if (afternoon := said[day.words].afternoon) is not None and clock.hour <= 12:
            clock = clock.replace(hour=clock.hour % 12 + 12 * afternoon)
        dates[text] = datetime.combine(calendar[day], clock, day.zone)
    return dates


def _plain_date(text: str) -> datetime | None:
    """ISO 8601, a Unix time or a spreadsheet's count of days."""
    moment = None
    if len(text) > _MAX_LENGTH:
        raise ValueError
    if _ISO.fullmatch(text):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(text)
    elif match := _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        if len(match[1]) == 5:
            moment = datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
        else:
            moment = datetime.fromtimestamp(number / (1000 if len(match[1]) == 13 else 1), UTC)
    if moment and moment.year not in YEARS:
        raise ValueError
    return moment


def _cut_clock(text: str) -> tuple[tuple[str, str], time]:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    for pattern in _CLOCKS:
        match = pattern.search(text)
        # "2 Mar 26.03" has a time, but "Mon 02.03.26" has only a date.
        if match and (pattern is _CLOCKS[0] or re.search(r"\d", text[: match.start()])):
            hour, minute, second, fraction = match.groups()
            microsecond = int(fraction[:6].ljust(6, "0")) if fraction else 0
            clock = time(int(hour), int(minute or 0), int(second or 0), microsecond)
            return (text[: match.start()], text[match.end() :]), clock
    return (text, ""), time()


def _day(before: str, after: str, *, example: str) -> _Day:
    zone = None
    if match := _ZONE.search(after):
        zone, after = _fixed_zone(match), after[: match.start()] + after[match.end() :]
    rest = f"{before} {after}"
    numbers = tuple(re.findall(r"\d+", rest))
    if len(numbers) not in (2, 3) or any(len(number) not in (1, 2, 4) for number in numbers):
        raise ValueError
    return _Day(numbers, words_of(rest), zone, example)


def _fixed_zone(match: re.Match[str]) -> tzinfo:
    sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset)


def _meanings(days: list[_Day], language: str | None) -> dict[Words, Meaning]:
    phrases = {day.words for day in days}
    if len(phrases) > _MAX_PHRASES:
        raise FormatError("The dates are spelt in too many ways. Write them like 2026-03-02 14:30.")
    by_language = meanings(phrases, language=language)
    if not by_language:
        raise FormatError(f"{quoted(language or '')} is not a known language. Use a code such as pl.")
    first, *others = by_language.values()
    for day in days:
        if len(day.numbers) == 2 and any(
            other[day.words].month != first[day.words].month for other in others
        ):
            prompt = f"The month in {quoted(day.example)} depends on the language. Which is the file in?"
            choices = tuple(
                Choice(name, f"{name}: month {said[day.words].month}")
                for name, said in by_language.items()
                if said[day.words].month
            )
            raise OptionsNeeded(Need("language", "choice", prompt, choices))
    return first


def _calendar(days: list[_Day], said: dict[Words, Meaning], order: str | None) -> dict[_Day, date]:
    """Each day's date, under the one order of day, month and year that suits them all."""
    readings: dict[str, dict[_Day, date]] = {name: {} for name in ([order] if order else DATE_ORDERS)}
    for day in days:
        for name in list(readings):
            try:
                readings[name][day] = _date(day.numbers, said[day.words].month, name)
            except ValueError:
                del readings[name]
        if not readings:
            raise UnreadableDate(day.example)
    first, *others = readings.values()
    for day in days:
        if any(other[day] != first[day] for other in others):
            choices = tuple(
                Choice(name, f"{DATE_ORDERS[name]}: {dates[day].day} {dates[day]:%B %Y}")
                for name, dates in readings.items()
            )
            raise OptionsNeeded(
                Need("date_order", "choice", f"Which date is {quoted(day.example)}?", choices)
            )
    return first


def _date(numbers: tuple[str, ...], named_month: int | None, order: str) -> date:
    if len(numbers) == 2:
        if named_month is None:
            raise ValueError
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        month = str(named_month)
    else:
        parts = dict(zip("ymd" if len(numbers[0]) == 4 else order, numbers, strict=True))
        year, month, day = parts["y"], parts["m"], parts["d"]
    full_year = int(year) + (2000 if len(year) == 2 else 0)
    if full_year not in YEARS:
        raise ValueError
    return date(full_year, int(month), int(day))
