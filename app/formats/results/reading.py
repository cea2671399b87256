"""A sheet of results on its way to answers, and the description of a known export."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from operator import itemgetter

from app.formats.results.model import CourseNames, Options, Results, question_id
from app.formats.sheets.sheet import Sheet

ROLES = {
    "student": "Student",
    "name": "Name",
    "section": "Section",
    "date": "Date",
    "mark": "Mark",
    "maximum": "Maximum",
    "question": "Question",
    "item": "Item",
    "quiz": "Quiz",
    "attempt": "Attempt",
    "time": "Time of day",
    "started": "Start time",
    "text": "Wording",
    "override": "Overriding mark",
}
UNMARKED = "not marked yet"


@dataclass
class Part:
    """A column of marks, with the columns that belong to it: its maximum, its question and so on."""

    at: int
    name: str  # what the sheet, and so `max_points`, calls its question
    maximum: float | None = None
    doubted: bool = False  # whether a maximum must be asked for, even if no mark is above 1
    in_percent: bool = False
    unit: float = 1.0  # the size of one mark, where the file has rescaled them
    last_digit: float = 0.0  # where the file has rounded them
    left_out: str = ""  # the reason, if it is
    companions: dict[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Export:
    """A known export. Its patterns match whole headings in any case, and a space stands for any gap."""

    signs: tuple[str, ...] = ()  # it has a heading for each
    columns: Mapping[str, str] = field(default_factory=dict)  # the groups `q` and `max` are a question's
    students: tuple[str, ...] = ()  # the likeliest first
    numbers_questions: bool = False  # by position, as Q1, Q2
    has_question_ids: bool = False  # so it needs no `quiz`
    bare_attempts: bool = False  # an attempt is known by its time alone
    zone: tzinfo | None = None
    maximum: float | None = None
    words: Mapping[str, float] = field(default_factory=dict)
    # For what patterns cannot say: a test of the header, and steps before and after columns are grouped.
    test: Callable[[list[str], list[list[str]]], object] | None = None
    propose: Callable[["Reading"], None] | None = None
    amend: Callable[["Reading", list[Part]], None] | None = None

    def matches(self, header: list[str], below: list[list[str]]) -> object:
        if self.test:
            return self.test(header, below)
        return all(matching(sign, header) for sign in self.signs)


def matching(pattern: str, header: list[str]) -> dict[int, re.Match[str]]:
    compiled = re.compile(pattern.replace(" ", r"[\s_]*"), re.IGNORECASE | re.DOTALL)
    return {at: match for at, heading in enumerate(header) if (match := compiled.fullmatch(heading[:5_000]))}


def cells_at(columns: Sequence[int]) -> Callable[[list[str]], tuple[str, ...]]:
    first = columns[0]
    return itemgetter(*columns) if len(columns) > 1 else lambda row: (row[first],)


class Reading:
    def __init__(self, sheet: Sheet, export: Export | None, options: Options, course: CourseNames) -> None:
        self.sheet, self.options, self.course = sheet, options, course
        self.by_hand = export is None
        self.export = export or Export()
        self.results = Results(sheet.format, warnings=sheet.notes)
        self.warn = self.results.warnings.append
        self.question = functools.cache(lambda name: question_id(name, options.quiz))
        self.find_question = _finder((question, question) for question in course.questions)
        names = ((name, item) for item, title in course.items.items() for name in (item, title) if name)
        present, former = _finder(names), _finder(course.former_names.items())
        self.find_item: Callable[[str], str | None] = lambda name: present(name) or former(name)

    def follow_description(self) -> None:
        """A pattern that matches several headings without naming their questions numbers them in order."""
        for pattern, role in self.export.columns.items():
            found = matching(pattern, self.sheet.header)
            for place, (at, match) in enumerate(found.items(), 1):
                column, groups = self.sheet.columns[at], match.groupdict()
                self.sheet.propose(at, role)
                column.question = groups.get("q") or (str(place) if "q" in groups else "")
                column.maximum = float(groups["max"].replace(",", ".")) if groups.get("max") else None

    def propose_marks_beside(self, role: str) -> None:
        """For an export whose marks are headed by the bare name of their question."""
        for name in (self.sheet.columns[at].question for at in self.sheet.having(role)):
            if (at := self.sheet.find(name)) is not None:
                self.sheet.propose(at, "mark")
                self.sheet.columns[at].question = name

    def tally(self, *columns: int) -> Counter[tuple[str, ...]]:
        """How often each combination of cells occurs in these columns."""
        return Counter(map(cells_at(columns), map(itemgetter(1), self.sheet.rows))) if columns else Counter()

    def given_maximum(self, *names: str) -> float | None:
        """From `max_points`, under a question's name or id."""
        given = self.options.max_points
        keys = (key for name in names for key in (self.question(name), name))
        return next((given[key] for key in keys if key in given), None) if isinstance(given, dict) else None


def _finder(spellings: Iterable[tuple[str, str]]) -> Callable[[str], str | None]:
    """Finds the id that a text names: exactly, or else in any case if only one id fits."""
    exact: dict[str, str] = {}
    loose: dict[str, set[str]] = {}
    for spelling, identifier in spellings:
        if spelling == identifier:
            exact[spelling] = identifier
        loose.setdefault(spelling.casefold(), set()).add(identifier)
    unique = {spelling: ids.pop() for spelling, ids in loose.items() if len(ids) == 1}
    return lambda text: exact.get(text) or unique.get(text.casefold())
