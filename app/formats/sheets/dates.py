"""A column of dates in any spelling, read as a whole so that one date can settle the others.

dateparser takes about a millisecond a date, and a file may hold a million. So the clock time and the day
are replaced by stand-ins, and the library reads what is left, such as a month, PM and a zone, once.
"""

import contextlib
import functools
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
    r"(?<![\d+:])(\d\d?)(?::| ?[h時时시] ?|\.(?:(?<=[\d, ]\d\d[\d, ] \d\.)|(?<=[\d, ]\d\d[\d, ] \d\d\.)))"
    r"(\d\d)(?: ?[分분])?(?:[:.](\d\d)(?:[.,](\d{1,9}))?)?(?!\d)"
)
_NUMERIC_DAY = re.compile(r"(?<![\d:])(\d{4}|\d\d?)[/. -] ?(\d\d?)[/. -] ?(\d{4}|\d\d?)(?![\d:])")
_SMALL_NUMBER = re.compile(r"(?<![\d:+])\d\d?(?![\d:])")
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
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if not (match := _CLOCK.search(text)):
        return _with_stand_in(text, None, "")[0], timedelta()
    hour, minute, second, fraction = match.groups("0")
    if minute > "59" or second > "59":
        raise ValueError
    day, seconds = _with_stand_in(text[: match.start()], int(hour), text[match.end() :])
    return day, timedelta(0, seconds + 60 * int(minute) + float(f"{second}.{fraction}"))


@functools.lru_cache(maxsize=2**15)
def _with_stand_in(before: str, hour: int | None, after: str) -> tuple[str, int]:
    """AM and PM move the hours 1 to 11 alike, and 12 in another way."""
    stand_in = 0
    if hour is not None:
        if hour > 23:
            raise ValueError
        stand_in = 1 if 0 < hour < 12 or not any(map(str.isalpha, before + after)) else min(hour, 13)
        before = f"{before}{stand_in}:00{after}"
    return _WEEKDAY.sub("", " ".join(before.split())).replace(". m.", ".m."), 3600 * ((hour or 0) - stand_in)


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


def _cut_day(text: str, order: str | None) -> tuple[str, dict[str, int]]:
    """The text with a stand-in for its day, and the parts of the date that were replaced."""
    if order and (match := _NUMERIC_DAY.search(text)):
        parts = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=True))
        year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
        real = {"year": year, "month": int(parts["m"]), "day": int(parts["d"])}
        return f"{text[: match.start()]}2001/01/13{text[match.end() :]}", real
    if len(small := _SMALL_NUMBER.findall(text)) == 1 and re.search(r"\d{4}", text):
        return _SMALL_NUMBER.sub("13", text), {"day": int(small[0])}
    if not 2 <= len(small) <= 4:
        raise ValueError
    return text, {}


def _parse(days: Iterable[str], language: str | None, order: str | None) -> tuple[Days, set[str]]:
    """The days up to the first that cannot be read, and the languages that they are in."""
    from dateparser import DateDataParser

    settings: Any = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "PREFER_LOCALE_DATE_ORDER": False}
    parser = DateDataParser([language] if language else None, try_previous_locales=True, settings=settings)
    parse = functools.cache(parser.get_date_data)
    try:
        parse("2001/01/13")
    except ValueError:
        raise FormatError(f"{quoted(language or '')} is not a language. Use a code such as pl.") from None
    found, languages = {}, set()
    with contextlib.suppress(ValueError):
        for day in days:
            text, real = _cut_day(day, order)
            read = parse(text)
            if not read.date_obj or (moment := read.date_obj.replace(**real)).year not in YEARS:  # type: ignore[arg-type]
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
