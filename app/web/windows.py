"""A long list, one numbered page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Generic, TypeVar

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Window(Generic[Entry]):
    entries: Sequence[Entry]
    number: int
    pages: int
    first: int  # counted from 1
    total: int


def window(entries: Sequence[Entry], *, number: int, size: int) -> Window[Entry]:
    """A number past the end gives the last page, since lists shrink while a link to them stands."""
    pages = max(1, ceil(len(entries) / size))
    number = min(number, pages)
    start = (number - 1) * size
    return Window(entries[start : start + size], number, pages, start + 1, len(entries))
