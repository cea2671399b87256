"""A column of dates in any spelling, read as a whole so that one date can settle the others.

dateparser takes about a millisecond a date, and a file may hold a million. So each clock time is
replaced by a stand-in, and the library reads each distinct day once.
"""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from app.formats.errors import Choice, FormatError, Need, OptionsNeeded, quoted

DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
YEARS = range(1971, 2100)

# These languages use the same words for different months: "listopada" is November or October.
_LOOKALIKES = ("pl", "cs", "hr")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?|\d{8}(T\d{4}.*)?")
_NUMBER = re.compile(r"(\d{5}|\d{10}|\d{13})([.,]\d{1,12})?")
_CLOCK = re.compile(
    r"(?:(?<![\d+:])|(?<=:\d\d))(\d\d?)(?::| ?[h時时시] ?|(?<=\d{4} \d)\.|(?<=\d{4} \d\d)\.)(\d\d)"
    r"(?: ?[分분])?(?:[:.](\d\d)(?:[.,](\d{1,9}))?)?(?!\d)"
)
_NUMERIC_DAY = re.compile(r"(?<!\d)(?<!:)\d\d?[/. -] ?\d\d?[/. -] ?\d\d(\d\d)?(?![\d:])")
# A weekday adds nothing, and the Spanish "mar" would pass for a month.
_WEEKDAY = re.compile(r"^[^\W\d]+\.?, (?=\d+\.? [^\W\d])")
# An abbreviation such as IST or CST names several zones, so it counts as none.
_STATED_ZONE = re.compile(r":00.*(UTC|GMT|Z\b|[+-]\d\d:?\d\d)", re.IGNORECASE)
_OFFSET = re.compile(r"(?:UTC|GMT|Z)? ?([+-])(\d\d?)(?::?(\d\d))?|UTC|GMT|Z", re.IGNORECASE)

Days = dict[str, datetime]


class UnreadableDate(FormatError):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.text = text

    def __str__(self) -> str:
        return f"{quoted(self.text)} is not a date that can be read. Write it like 2026-03-02 14:30."


def find_zone(name: str) -> tzinfo:
    """A zone by its name, such as Europe/London, or by its offset, such as +05:30."""
    with contextlib.suppress(ValueError):
        if match := _OFFSET.fullmatch(name.strip()):
            offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
            return timezone(-offset if match[1] == "-" else offset)
    wanted = name.strip().replace(" ", "_").casefold()
    for known in available_timezones():
        if known.casefold() == wanted:
            return ZoneInfo(known)
    raise FormatError(f"{quoted(name)} is not a time zone. Use a name such as Europe/London.")


def read_dates(texts: Iterable[str], *, order: str | None = None, language: str | None = None) -> Days:
    """The date that each text spells. It has a zone only if the text has one."""
    dates, clocks = {}, {}
    for text in texts:
        try:
            if plain := _plain_date(text):
                dates[text] = plain
            else:
                clocks[text] = _cut_clock(text)
        except ValueError:
            raise UnreadableDate(text) from None
    examples = {day: text for text, (day, _) in reversed(clocks.items())}
    days = _read_days(dict(reversed(examples.items())), order, language) if examples else {}
    return dates | {text: days[day] + rest for text, (day, rest) in clocks.items()}


def _plain_date(text: str) -> datetime | None:
    """ISO 8601, a Unix time or a spreadsheet's count of days."""
    moment = None
    if _ISO.fullmatch(text):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(text)
    elif match := _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        if len(match[1]) == 5:
            moment = datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
        else:
            moment = datetime.fromtimestamp(number / (1000 if len(match[1]) == 13 else 1), UTC)
    if len(text) > 80 or (moment and moment.year not in YEARS):
        raise ValueError
    return moment


def _cut_clock(text: str) -> tuple[str, timedelta]:
    """The text with a stand-in for its clock time, and how much later the real time is."""
    text = " ".join(unicodedata.normalize("NFKC", text).replace("\u2212", "-").split())
    text = _WEEKDAY.sub("", text).replace(". m.", ".m.")
    if not (match := _CLOCK.search(text)):
        return text, timedelta()
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if hour > 23 or minute > 59 or second > 59:
        raise ValueError
    # AM and PM move the hours 1 to 11 alike, and 12 in another way.
    stand_in = 1 if 0 < hour < 12 or not any(map(str.isalpha, text)) else min(hour, 13)
    rest = 3600 * (hour - stand_in) + 60 * minute + second + float(f"0.{match[4] or 0}")
    return f"{text[: match.start()]}{stand_in}:00{text[match.end() :]}", timedelta(seconds=rest)


def _read_days(examples: Mapping[str, str], order: str | None, language: str | None) -> Days:
    """Each day, under the one order of day, month and year, and the one language, that suit them all."""
    numeric = {day: text for day, text in examples.items() if _NUMERIC_DAY.search(day)}
    named = {day: text for day, text in examples.items() if day not in numeric}
    orders = [order] if order else list(DATE_ORDERS)
    days = _agree("date_order", numeric, {name: _parse(numeric, language, name)[0] for name in orders})
    found, languages = _parse(named, language, None)
    readings = {"": found}
    if not language and languages.intersection(_LOOKALIKES):
        readings = {name: _parse(named, name, None)[0] for name in _LOOKALIKES}
    return days | _agree("language", named, readings)


def _parse(days: Iterable[str], language: str | None, order: str | None) -> tuple[Days, set[str]]:
    """The days up to the first that cannot be read, and the languages that they are in."""
    from dateparser import DateDataParser

    settings: Any = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "PREFER_LOCALE_DATE_ORDER": False}
    if order:
        settings |= {"DATE_ORDER": order.upper(), "STRICT_DATE_ORDER": "all"}
    parser = DateDataParser([language] if language else None, try_previous_locales=True, settings=settings)
    found, languages = {}, set()
    for day in days:
        try:
            read = parser.get_date_data(day)
        except ValueError:
            raise FormatError(f"{quoted(language or '')} is not a language. Use a code such as pl.") from None
        if not (moment := read.date_obj) or moment.year not in YEARS:
            break
        offset = moment.utcoffset() if _STATED_ZONE.search(day) else None
        found[day] = moment.replace(tzinfo=None if offset is None else timezone(offset))
        languages.add(read.locale or "")
    return found, languages


def _agree(option: str, examples: Mapping[str, str], readings: Mapping[str, Days]) -> Days:
    """The reading that covers every day. If several do and they differ, the sender is asked."""
    whole = {name: days for name, days in readings.items() if len(days) == len(examples)}
    if not whole:
        raise UnreadableDate(list(examples.values())[max(map(len, readings.values()))])
    for day, text in examples.items():
        if len({days[day] for days in whole.values()}) > 1:
            choices = tuple(
                Choice(name, f"{DATE_ORDERS.get(name, name)}: {days[day].day} {days[day]:%B %Y}")
                for name, days in whole.items()
            )
            raise OptionsNeeded(Need(option, "choice", f"Which date is {quoted(text)}?", choices))
    return next(iter(whole.values()))
