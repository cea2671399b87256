"""Month names and AM/PM in some 200 languages, from dateparser's tables.

Its parser takes milliseconds a date and picks a language for each on its own. We need microseconds,
and one language for a whole file.
"""

import functools
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_FILLERS = {"t", "st", "nd", "rd", "th", "at", "of"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Meaning:
    month: int | None = None
    afternoon: bool | None = None


def words_of(text: str) -> Words:
    """The words of a date without case, dots or accents, so that "p. m." and "PM" are the same."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    text = re.sub(r"\b([ap])\.\s?m\b", r"\1m", text)
    return tuple(re.findall(r"[^\d\s.,:;/'’()+-]+", text))


def meanings(phrases: Collection[Words], *, language: str | None = None) -> dict[str, dict[Words, Meaning]]:
    """What each phrase says, in every language that accounts for as many of the words as any does."""
    english = _english()
    if language is None and all(word in _FILLERS or (word,) in english for p in phrases for word in p):
        return {"en": {phrase: _read(phrase, english)[0] for phrase in phrases}}
    found: dict[str, dict[Words, Meaning]] = {}
    best = -1
    for name, vocabulary in _vocabularies().items():
        if language not in (None, name):
            continue
        read = {phrase: _read(phrase, vocabulary) for phrase in phrases}
        explained = sum(letters for _, letters in read.values())
        if explained > best:
            found, best = {}, explained
        if explained == best:
            found[name] = {phrase: meaning for phrase, (meaning, _) in read.items()}
    return found


def _read(phrase: Words, vocabulary: dict[Words, Meaning]) -> tuple[Meaning, int]:
    month, afternoon, letters = None, None, 0
    for part in _known_parts(phrase, vocabulary):
        meaning = vocabulary[part]
        # Weekdays come first and can be spelt like a month, as the Spanish "mar" is.
        month = meaning.month or month
        afternoon = afternoon if meaning.afternoon is None else meaning.afternoon
        letters += sum(map(len, part))
    return Meaning(month, afternoon), letters


def _known_parts(phrase: Words, vocabulary: dict[Words, Meaning]) -> Iterator[Words]:
    start = 0
    while start < len(phrase):
        part = next((p for size in (3, 2, 1) if (p := phrase[start : start + size]) in vocabulary), None)
        if part:
            yield part
        start += len(part) if part else 1


@functools.cache
def _english() -> dict[Words, Meaning]:
    vocabulary: dict[Words, Meaning] = {("sept",): Meaning(9), **_half_days()}
    for name in _WEEKDAYS:
        vocabulary[name,] = vocabulary[name[:3],] = Meaning()
    for number, name in enumerate(_MONTHS, 1):
        vocabulary[name,] = vocabulary[name[:3],] = Meaning(number)
    return vocabulary


def _half_days() -> dict[Words, Meaning]:
    return {("am",): Meaning(afternoon=False), ("pm",): Meaning(afternoon=True)}


@functools.cache
def _vocabularies() -> dict[str, dict[Words, Meaning]]:
    from dateparser.languages.loader import default_loader

    keys = {
        **dict.fromkeys(_WEEKDAYS, Meaning()),
        **{key: meaning for (key,), meaning in _half_days().items()},
        **{name: Meaning(number) for number, name in enumerate(_MONTHS, 1)},
    }
    return {
        locale.shortname: _half_days()
        | {
            words_of(name): meaning
            for key, meaning in keys.items()
            for name in locale.info.get(key, ())
            if not any(map(str.isdigit, name))
        }
        for locale in default_loader.get_locales()
    }
