"""A course's question bank, and which of the course's questions each of its entries is."""

import re
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select

from app.courses.tables import question_banks
from app.courses.versions import lock_course
from app.errors import Invalid
from app.formats.courses.moodle_xml import MAX_QUESTIONS, BankQuestion
from app.formats.courses.outline import loosely
from app.formats.courses.suggestions import Labels, Wording

# How Moodle's xAPI feed names a question.
_FEED_ID = re.compile(r"/question/question\.php\?(?:.*&)?id=(\d+)")
_POSITION = re.compile(r"^[\d.]+$|^[^/]*/[\d.]+$|(^|/)(q|question)\W*\d[\d.]*[a-z]?$", re.IGNORECASE)
# Reports add a question's choices after these, which a bank's wording lacks.
_CHOICES = re.compile(r"\s+(?::\s|\{)")


def read_bank(connection: Connection, course_pk: int) -> list[BankQuestion]:
    stored = select(question_banks.c.questions).where(question_banks.c.course_pk == course_pk)
    return [BankQuestion(**entry) for entry in connection.scalar(stored) or ()]


def add_to_bank(connection: Connection, course_pk: int, new: Sequence[BankQuestion]) -> None:
    lock_course(connection, course_pk)
    entries = [entry._asdict() for entry in merged(read_bank(connection, course_pk), new)]
    connection.execute(delete(question_banks).where(question_banks.c.course_pk == course_pk))
    connection.execute(insert(question_banks), {"course_pk": course_pk, "questions": entries})


def merged(old: Sequence[BankQuestion], new: Sequence[BankQuestion]) -> list[BankQuestion]:
    """A later export replaces the entries that have its numbers or its wordings."""
    numbers, texts = {entry.id for entry in new if entry.id}, {(entry.name, entry.text) for entry in new}
    kept = [entry for entry in old if entry.id not in numbers and (entry.name, entry.text) not in texts]
    if len(kept) + len(new) > MAX_QUESTIONS:
        raise Invalid(f"A course's question banks may hold at most {MAX_QUESTIONS:,} questions in all.")
    return [*kept, *new]


class Bank:
    def __init__(self, entries: Sequence[BankQuestion], labels: Labels) -> None:
        self._labels = labels
        self._by_number = {entry.id: entry for entry in entries if entry.id}
        self._by_text: dict[str, list[BankQuestion]] = defaultdict(list)
        self._by_name: dict[str, list[BankQuestion]] = defaultdict(list)
        for entry in entries:
            self._by_text[_text_key(entry.text)].append(entry)
            for spelling in {loosely(entry.name), loosely(entry.idnumber or "")}:
                self._by_name[spelling].append(entry)

    def find(self, question_id: str, text: str | None) -> Wording | None:
        """The bank's wording and labels for a question. Entries that fit alike must agree on the items."""
        entries = self._entries(question_id, text) if self._by_text else []
        found = [self.wording(entry) for entry in entries]
        agree = len({frozenset(self._labels.items(wording.labels)) for wording in found}) == 1
        return found[0] if agree else None

    def wording(self, entry: BankQuestion) -> Wording:
        """Tags say more than a category, so one is added only if no tag names an item."""
        if self._labels.items(entry.tags):
            return Wording(entry.text, entry.tags)
        naming = [category for category in entry.category if self._labels.items([category])]
        return Wording(entry.text, [*entry.tags, *(naming or entry.category)[-1:]])

    def _entries(self, question_id: str, text: str | None) -> list[BankQuestion]:
        number = _FEED_ID.search(question_id)
        numbered = self._by_number.get(number[1]) if number else None
        if text:
            keys = (_text_key(spelling) for spelling in (text, _CHOICES.split(text)[0]))
            same = next((self._by_text[key] for key in keys if key and key in self._by_text), [])
            # Numbers repeat from one Moodle site to another, so the wording has to agree as well.
            return [numbered] if numbered in same and numbered else same
        if numbered:
            return [numbered]
        if is_position(question_id):
            return []
        return self._by_name.get(loosely(question_id)) or self._by_name.get(
            loosely(question_id.rpartition("/")[2]), []
        )


def is_position(question_id: str) -> bool:
    """Whether an id only numbers a question, as `week-1/Q2` does, and so says nothing of its content."""
    return _POSITION.search(question_id) is not None


def _text_key(text: str) -> str:
    """Moodle's reports put bold words in capitals, emphasis in underscores, and blanks at any length."""
    return re.sub(r"[\s_*]+", "", loosely(text))[:300]
