"""One student, read once from one snapshot. Advice is then worked out from the view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from app.access.limits import limit_of
from app.courses.compiled import CompiledCourse, load_compiled
from app.errors import Invalid, NotFound
from app.evidence.reading import Trail, read_trails, to_trails
from app.kit import times
from app.kit.db.database import Database
from app.kit.paging import Page
from app.learner.advice.graph import course_graph
from app.learner.advice.practice import Progress, assess_progress
from app.learner.advice.standing import Figures, Flags, Indices, judge
from app.learner.advice.steps import known
from app.learner.conditional_tables import Floats
from app.learner.course import STATES
from app.learner.model import History, Mastery, Overlay
from app.mastery.dates import reading_time
from app.mastery.histories import read_sections
from app.students.directory import Student, find_student, find_students
from app.tutoring.schemas.students import Figure, NamedItem, StandingCounts
from app.tutoring.words import STANDINGS

T = TypeVar("T")

WHOLE = Page()


@dataclass(frozen=True)
class StudentView:
    """Arrays follow the order of `compiled.model.items`."""

    compiled: CompiledCourse
    student: Student
    trail: Trail
    history: History
    overlay: Overlay
    at: int  # The time that figures are aged to.

    @cached_property
    def mastery(self) -> Mastery:
        return self.compiled.model.mastery([self.overlay], at=self.at)

    @cached_property
    def figures(self) -> Figures:
        return judge(self.mastery).of(0)

    @cached_property
    def progress(self) -> Progress:
        compiled = self.compiled
        guesses = np.full(len(compiled.model.questions), np.nan)
        for question, stated in compiled.stated.items():
            guesses[compiled.model.question_index[question]] = (
                np.nan if stated.guess is None else stated.guess
            )
        return assess_progress(compiled.model, self.trail.records, self.figures, guesses=guesses, now=self.at)

    @cached_property
    def known(self) -> Flags:
        """The items that the student may build on."""
        return known(course_graph(self.compiled.model), self.figures, self.progress.confirmed)

    def today(self) -> "StudentView":
        """Aged to now, and not to the course's latest evidence: what to do next depends on today."""
        return replace(self, at=times.now())

    @property
    def probabilities(self) -> Floats:
        return np.asarray(self.mastery.probabilities[0])

    def figure(self, item: str) -> Figure:
        return to_figure(self.compiled, self.figures, find_item(self.compiled, item))


def read_student(
    database: Database, course_pk: int, name: str, *, at: int | None = None, may_be_new: bool = False
) -> StudentView:
    """The student now, or from their records up to and including the time `at`."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        if may_be_new and not limit_of(connection) and not find_students(connection, course_pk, [name]):
            student, (trail,) = Student(0, name, None, None), to_trails(compiled, [], [0])
        else:
            student = find_student(connection, course_pk, name)
            (trail,) = read_trails(connection, compiled, [student.pk])
        section, moves = read_sections(connection, [student.pk]).get(student.pk, (None, ()))
        aged_to = reading_time(connection, compiled, at)
    if at is not None:
        stop = trail.records["at"].searchsorted(at, side="right")
        trail = Trail(trail.records[:stop], trail.rows[:stop])
    history = History(trail.records, section, moves)
    return StudentView(compiled, student, trail, history, compiled.model.overlay(*history), aged_to)


def find_item(compiled: CompiledCourse, item: str) -> int:
    if item not in compiled.items:
        raise NotFound(f"This course has no item {item!r}.")
    return compiled.model.item_index[item]


def name_item(compiled: CompiledCourse, place: int) -> NamedItem:
    item = compiled.items[compiled.model.items[place]]
    return NamedItem(item=item.id, title=item.title or item.id)


def to_figure(compiled: CompiledCourse, figures: Figures, place: int) -> Figure:
    return Figure(
        **dict(name_item(compiled, place)),
        mastered=min(1.0, figures.mastered[place]),
        standing=STANDINGS[figures.standing[place]],
        level=(*STATES, None)[figures.level[place]],
        evidence=int(figures.evidence[place]),
        inferred=bool(figures.inferred[place]),
        expected=figures.expected[place],
        last_seen=times.to_datetime(int(figures.last_seen[place])) if figures.evidence[place] else None,
        stale=bool(figures.stale[place]),
    )


def to_counts(counts: Indices) -> StandingCounts:
    return StandingCounts(**dict(zip(STANDINGS, counts.tolist(), strict=True)))


def by_state(probabilities: Floats) -> dict[str, float]:
    return dict(zip(STATES, probabilities.tolist(), strict=True))


def page_of(
    entries: Sequence[T], page: Page, *, cursor: Callable[[T], str] = str
) -> tuple[Sequence[T], str | None]:
    """One page of a list that is already in memory, and the next cursor."""
    start = 0
    if page.after is not None:
        start = next((place for place, entry in enumerate(entries, 1) if cursor(entry) == page.after), 0)
        if not start:
            raise Invalid("`after` is not a cursor that this list gave.")
    stop = start + page.limit
    return entries[start:stop], cursor(entries[stop - 1]) if stop < len(entries) else None
