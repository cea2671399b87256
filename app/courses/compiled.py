"""One version of a course, ready for use: its items, its question map and its student model."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cachetools import LRUCache
from sqlalchemy import Connection, select

from app.courses.schemas import Calibration, ItemDocument
from app.courses.tables import courses, parameter_versions, questions
from app.courses.versions import Course, get_course
from app.learner.course import Item

if TYPE_CHECKING:
    from app.learner.model import StudentModel


class Stated(NamedTuple):
    """What a teacher says of a question. `QuestionDocument` gives the meanings."""

    difficulty: float | None
    guess: float | None


@dataclass(frozen=True)
class CompiledCourse:
    """Shared between requests, so nothing in it may be changed."""

    course: Course
    title: str | None
    items: Mapping[str, ItemDocument]  # in the document's order
    questions: Mapping[str, tuple[str, ...]]  # the mapped questions, and the items that each counts on
    question_rows: Mapping[str, int]  # their primary keys in the `questions` table
    parameters: Mapping[str, Any] | None
    calibration: Calibration = "auto"
    stated: Mapping[str, Stated] = field(default_factory=dict)  # the mapped questions that state either
    renamed: Mapping[str, str] = field(default_factory=dict)  # from an item's former id to its present one
    left_out: frozenset[str] = frozenset()  # the mapped questions whose answers do not count

    @cached_property
    def model(self) -> "StudentModel":
        """Compiled on first use: storing evidence does not need it."""
        return compile_course(self.items.values(), self.questions, self.parameters, self.stated)

    @cached_property
    def question_index(self) -> Mapping[int, int]:
        """From the primary key of a question that counts to its index in the model."""
        index = self.model.question_index
        return {row: index[key] for key, row in self.question_rows.items() if key not in self.left_out}

    @cached_property
    def titles(self) -> Mapping[str, str]:
        """Each item's title or, if it has none, its id."""
        return {key: item.title or key for key, item in self.items.items()}

    def holds(self, *, question: str | None, item: str | None) -> bool:
        """Whether a record waits for its question to be mapped, or for its item to come back."""
        return question not in self.questions if item is None else item not in self.items


def _weight(compiled: CompiledCourse) -> int:
    """Roughly its memory, in units of what one question takes: 400 bytes."""
    return 200 + 20 * len(compiled.items) + len(compiled.questions)


# Parents come from senders, who may make a cycle of them.
_MOST_NESTING = 10
_CACHE_WEIGHT = 1_000_000
_cache: LRUCache[int, CompiledCourse] = LRUCache(
    _CACHE_WEIGHT, lambda compiled: min(_weight(compiled), _CACHE_WEIGHT)
)
_cache_lock = threading.Lock()


def load_compiled(connection: Connection, course_pk: int) -> CompiledCourse:
    """The course as this transaction sees it. The version is always read from the database."""
    return compiled_version(connection, get_course(connection, course_pk))


def compiled_version(connection: Connection, course: Course) -> CompiledCourse:
    """Like `load_compiled`, for a `course` that this transaction has already read or locked."""
    with _cache_lock:
        compiled = _cache.get(course.pk)
    if compiled is None or compiled.course != course:
        compiled = _read(connection, course)
        with _cache_lock:
            _cache[course.pk] = compiled
    return compiled


def compile_course(
    items: Iterable[ItemDocument],
    mapped: Mapping[str, tuple[str, ...]],
    parameters: Mapping[str, Any] | None = None,
    stated: Mapping[str, Stated] | None = None,
) -> "StudentModel":
    # numba costs a second and 80 MB, which a job or a command that only stores evidence is spared.
    from app.learner.model import build_model

    return build_model(learner_items(items), mapped, parameters, stated=stated)


def learner_items(items: Iterable[ItemDocument]) -> list[Item]:
    return [
        Item(
            item.id, tuple(item.prerequisites), None if item.table is None else tuple(map(tuple, item.table))
        )
        for item in items
    ]


def _nearest_items(
    question: str, own: Mapping[str, tuple[str, ...]], parents: Mapping[str, str]
) -> tuple[str, ...]:
    """A question's own items, or else those of the nearest container that has any."""
    for _ in range(_MOST_NESTING):
        if own.get(question) or question not in parents:
            break
        question = parents[question]
    return own.get(question, ())


def _read(connection: Connection, course: Course) -> CompiledCourse:
    title, stored, calibration, renamed = connection.execute(
        select(*courses.c["title", "items", "calibration", "renamed"]).where(courses.c.id == course.pk)
    ).one()
    items = {item["id"]: ItemDocument.model_validate(item) for item in stored}
    rows = connection.execute(
        select(*questions.c["id", "name", "items", "parent", "difficulty", "guess", "left_out"])
        .where(questions.c.course_pk == course.pk)
        .where(questions.c["items"].is_not(None) | questions.c.parent.is_not(None))
        .order_by(questions.c.name)
    ).all()
    own = {key: tuple(item for item in listed or () if item in items) for _, key, listed, *_ in rows}
    parents = {row.name: row.parent for row in rows}
    mapped = {key: found for key in own if (found := _nearest_items(key, own, parents))}
    parameters = connection.scalar(
        select(parameter_versions.c.parameters).where(
            parameter_versions.c.course_pk == course.pk, parameter_versions.c.active
        )
    )
    pks = {row.name: row.id for row in rows if row.name in mapped}
    stated = {row.name: Stated(*row[4:6]) for row in rows if row.name in mapped and row[4:6] != (None, None)}
    left_out = frozenset(row.name for row in rows if row.left_out and row.name in mapped)
    return CompiledCourse(
        course, title, items, mapped, pks, parameters, calibration or "auto", stated, renamed or {}, left_out
    )
