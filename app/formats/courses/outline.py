"""What a course file says, whatever its format, and how its cells name items."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from app.formats.errors import FormatError, quoted
from app.formats.sheets.own_sheets import unescaped
from app.formats.sheets.sheet import Layout

MAX_ITEMS = 20_000
MAX_NAMES_IN_CELL = 500

_SEPARATOR = re.compile(r"([;,|\n，、；])")
_WEAK_SEPARATORS = (re.compile(r"(?:^|\s)(?:and|&|\+)\s|/", re.IGNORECASE), re.compile(r"\s+"))
_NOTHING = {"none", "no", "n/a", "na", "nil", "null", "-", "--", "–", "—"}
_MAX_SEPARATORS_IN_NAME = 16


@dataclass(frozen=True)
class OutlineItem:
    """None stands for a field that the file's format or columns cannot state."""

    id: str
    title: str | None = None
    prerequisites: tuple[str, ...] | None = None
    chapter: str | None = None


@dataclass(frozen=True)
class Outline:
    format: str
    items: tuple[OutlineItem, ...]
    title: str | None = None
    notes: tuple[str, ...] = ()
    layout: Layout | None = field(default=None, compare=False)  # if it came from a sheet

    def __post_init__(self) -> None:
        if not self.items:
            raise FormatError("The file lists no items.")


def check_item_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise FormatError(f"A course file may list at most {MAX_ITEMS:,} items.")


class ItemNames:
    """Finds items by what a teacher types: an id or a title, in any letter case, several to a cell."""

    def __init__(self, items: Iterable[tuple[str, str | None]]) -> None:
        self._titles = dict(items)
        self._by_id: dict[str, list[str]] = {}
        self._by_title: dict[str, list[str]] = {}
        for item, title in self._titles.items():
            self._by_id.setdefault(loosely(item), []).append(item)
            if title:
                self._by_title.setdefault(loosely(title), []).append(item)
        separators = max((len(_SEPARATOR.findall(name)) for name in self._by_id | self._by_title), default=0)
        self._span = 2 * min(separators, _MAX_SEPARATORS_IN_NAME) + 1

    def in_cell(self, cell: str, *, row: int) -> tuple[str, ...]:
        """The items that a cell lists, in its order."""
        cell = unescaped(cell)
        if whole := self._find(cell, row):
            return (whole,)
        pieces = _SEPARATOR.split(cell)
        if len(pieces) > 2 * MAX_NAMES_IN_CELL:
            raise FormatError(f"Row {row} lists more than {MAX_NAMES_IN_CELL} items in one cell.")
        found: list[str] = []
        start = 0
        while start < len(pieces):
            # A name may itself hold a separator, so the longest run of pieces that names an item wins.
            for end in range(min(len(pieces), start + self._span), start, -2):
                if item := self._find("".join(pieces[start:end]), row):
                    found.append(item)
                    break
            else:
                end = start + 1
                found.extend(self._in_phrase(pieces[start].strip(), row))
            start = end + 1
        return tuple(dict.fromkeys(found))

    def _in_phrase(self, phrase: str, row: int) -> list[str]:
        if means_nothing(phrase):
            return []
        for separator in _WEAK_SEPARATORS:
            items = [self._find(part, row) for part in separator.split(phrase) if part.strip()]
            if items and all(items):
                return [item for item in items if item]
        raise FormatError(f"Row {row} names {quoted(phrase)}, which is not an item.{self._hint(phrase)}")

    def _find(self, name: str, row: int) -> str | None:
        name = name.strip()
        if name in self._titles:
            return name
        items = self._by_id.get(loosely(name)) or self._by_title.get(loosely(name))
        if items and len(items) > 1:
            raise FormatError(
                f"Row {row}: {quoted(name)} could be {quoted(items[0])} or {quoted(items[1])}. Give the id."
            )
        return items[0] if items else None

    def _hint(self, name: str) -> str:
        from rapidfuzz import fuzz, process

        names = self._by_title | self._by_id
        nearest = process.extractOne(loosely(name[:200]), list(names), scorer=fuzz.ratio, score_cutoff=75)
        return f" Did you mean {quoted(names[nearest[0]][0])}?" if nearest else ""


def means_nothing(cell: str) -> bool:
    return not cell or unescaped(cell).casefold() in _NOTHING


def loosely(name: str) -> str:
    """A name as it compares once a spreadsheet or a typist has had it."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
