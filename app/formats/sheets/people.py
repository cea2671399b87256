"""Which columns of a sheet say who a row is about, and which of a course's students that is."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from app.formats.sheets.cells import is_email
from app.formats.sheets.grid import header_key
from app.formats.sheets.headings import IDS, columns_meaning, meaning
from app.formats.sheets.own_sheets import unescaped
from app.formats.sheets.sheet import Sheet

_OTHERS = re.compile(r"parent|guardian|carer|mother|father|contact|teacher|tutor|staff|home", re.IGNORECASE)


class People(NamedTuple):
    """Positions of columns. `ids` and `sections` have the likeliest first; `names` join into one name."""

    ids: list[int]
    names: list[int]
    sections: list[int]


def find_people(sheet: Sheet) -> People:
    header = sheet.header

    def filled(*meanings: str) -> list[int]:
        return [at for at in columns_meaning(header, *meanings) if sheet.sample(at)]

    ids, whole, first, last = filled(*IDS), filled("name"), filled("first name"), filled("last name")
    if not filled("email"):
        unknown = (at for at, title in enumerate(header) if not meaning(title) and not _OTHERS.search(title))
        ids += [at for at in unknown if (cells := sheet.sample(at)) and all(map(is_email, cells))][:1]
    # Canvas, and many teachers, head the names "Student". As ids they would merge namesakes.
    for at in filled("student"):
        if len(ids) > 1 and "id" not in header_key(header[at]) and holds_names(sheet.sample(at)):
            ids.remove(at)
            whole.append(at)
    # Beside "Surname", "Name" is the first name. Beside "Vorname", it is the last.
    if whole and header_key(header[whole[0]]) == "name" and bool(first) != bool(last):
        pairs = [(row[whole[0]], row[(first or last)[0]]) for _, row in sheet.rows[:200]]
        if not all(name_words(part) <= name_words(name) for name, part in pairs):
            first, last, whole = first or whole, last or whole, []
    return People(ids, whole[:1] or first[:1] + last[:1], filled("section"))


def holds_names(cells: Sequence[str]) -> bool:
    return 2 * sum(" " in cell or (cell.isalpha() and cell.istitle()) for cell in cells) >= len(cells)


def in_name_order(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    place = {"first name": -1, "last name": 1}
    return sorted(columns, key=lambda at: place.get(meaning(sheet.header[at]), 0))


def joined(row: list[str], columns: Sequence[int]) -> str:
    """The cells of several columns as one line of text."""
    return " ".join(" ".join([unescaped(row[at]) for at in columns]).split())


def name_words(name: str) -> frozenset[str]:
    """The form in which "Quill, Ada" and "ada QUILL" are equal."""
    return frozenset(filter(None, map(header_key, re.split(r"[\s,-]+", name))))


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether a column runs 1, 2, 3, as the numbers of rows do."""
    return sorted(cells) == sorted(map(str, range(1, len(cells) + 1)))


class Known(NamedTuple):
    id: str  # the primary one
    name: str | None
    section: str | None = None


class KnownStudents:
    """A course's students, found by any of their ids or by name."""

    def __init__(self, by_id: Mapping[str, Known] | None = None) -> None:
        self.by_id = by_id or {}
        self._by_name: dict[frozenset[str], list[Known]] | None = None

    def named(self, name: str) -> list[Known]:
        """Everyone with this name. A student without a display name may have one as their id."""
        if self._by_name is None:
            self._by_name = {}
            for student in dict.fromkeys(self.by_id.values()):
                if student.name or " " in student.id:
                    self._by_name.setdefault(name_words(student.name or student.id), []).append(student)
        return self._by_name.get(name_words(name), []) if name else []

    def is_someone_else(self, student_id: str, name: str) -> bool:
        """Whether this id belongs to a student whose name has no word in common with this one."""
        known = self.by_id.get(student_id)
        return bool(name and known and known.name and name_words(name).isdisjoint(name_words(known.name)))
