"""A simulated school year with known truth, for the demo, the tests and the benchmarks.

The truth is deliberately not the student model. Each student has a continuous skill on each item, which
teaching sets, practice raises and time wears down.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.evidence.records import Record
from app.kit import times

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

WEEK = 7 * times.DAY
START = times.to_microseconds(datetime(2025, 9, 1, tzinfo=UTC))  # A Monday.
HOLIDAYS = frozenset({7, 16, 17, 24, 31, 32})  # In weeks from the start.
# Midway between the typical scores of states F and A.
MASTERED_FROM = 0.575
ANSWER = np.dtype([("student", "i4"), ("question", "i4"), ("week", "i4"), ("at", "i8"), ("score", "f8")])

_QUESTIONS_PER_ITEM, _ITEMS_PER_CHAPTER = 8, 6
_GUESS, _SLIP = 0.12, 0.04
_ABSENT, _BADLY_TAUGHT, _RETEACHING_WORKS = 0.06, 0.08, 0.5
# Skills and their changes are in logits.
_UNTAUGHT, _TAUGHT, _BAD_LESSON, _MISSED_LESSON, _PRACTICE, _GOOD_RETEACHING = -2.5, 1.1, -2, -0.8, 0.08, 1.5
# Forgetting closes this share of the distance to its limit each week. Practice undoes half of it.
_FORGETTING_RATE, _FORGETTING_LIMIT = 0.04, 1.4
_SLIP_WEEK, _SLIP_SIZE = 23, -3.5
_RETEACH_EVERY, _CHECK_QUESTIONS, _EXAM_QUESTIONS = 8, 2, 60


class Reteaching(NamedTuple):
    section: int
    item: int
    week: int
    at: int  # The start of its day. That week's quiz follows, with two new questions on the item.
    worked: bool


@dataclass(frozen=True)
class SchoolYear:
    """Arrays index `items`, `questions`, `students` and `sections`. Weeks count from 0, holidays included."""

    items: list[dict[str, Any]]  # As in a course document, in the order of teaching.
    questions: list[str]
    question_item: Indices
    students: list[str]
    sections: list[str]
    section_of: Indices
    start: int
    answers: NDArray[np.void]  # ANSWER rows in time order. A student's answers in one week are one attempt.
    skill: NDArray[np.float32]  # (weeks, students, items): the true chance on a typical question.
    taught_in: Indices  # Each item's week.
    badly_taught: NDArray[np.bool_]  # (sections, items)
    reteachings: list[Reteaching]
    miskeyed: list[int]
    final_marks: Indices  # Out of 100, in an exam after the last week.

    def end_of(self, week: int) -> int:
        """A time after that week's quiz and before anything of the next week."""
        return self.start + week * WEEK + 5 * times.DAY

    def mastered(self, week: int) -> NDArray[np.bool_]:
        return np.asarray(self.skill[week] >= MASTERED_FROM)

    def course_document(self) -> dict[str, Any]:
        pairs = zip(self.questions, self.question_item.tolist(), strict=True)
        return {
            "items": self.items,
            "questions": [{"id": q, "items": [self.items[i]["id"]]} for q, i in pairs],
        }

    def records(self, *, until: int | None = None) -> Iterator[Record]:
        """The answers up to a time."""
        answers = self.answers if until is None else self.answers[self.answers["at"] <= until]
        for row, place, week, at, score in answers.tolist():
            student, question, quiz = self.students[row], self.questions[place], f"week-{week + 1}"
            yield Record(
                student, question, score=score, at=at, id=f"{quiz}/{student}/{question}", attempt=quiz
            )

    def evidence(self, *, until: int | None = None) -> Iterator[dict[str, Any]]:
        """The same, as the records of `POST .../evidence`."""
        for record in self.records(until=until):
            fields = {name: value for name, value in record._asdict().items() if value is not None}
            yield fields | {"at": times.to_datetime(fields["at"]).isoformat()}


def simulate_year(
    seed: int = 0,
    *,
    sections: int = 12,
    section_size: int = 25,
    items: int | Sequence[Mapping[str, Any]] = 60,
    weeks: int = 42,
    quiz_length: int = 8,
    miskeyed: int = 1,
    slipping: int = 0,
    start: int = START,
    course_seed: int = 0,
) -> SchoolYear:
    """`items` is a number, or a course's own items with prerequisites first.

    Years that share `course_seed` have the same course and questions, and different students. The ablest
    `slipping` students do much worse from the spring on.
    """
    course = _Course(items, weeks=weeks, miskeyed=miskeyed, rng=np.random.default_rng([0, course_seed]))
    school = _School(course, sections, section_size, rng=np.random.default_rng([1, seed]))
    skill = np.empty((weeks, *school.learnt.shape), np.float32)
    for week in range(weeks):
        monday = start + week * WEEK
        school.pass_a_week()
        if week == _SLIP_WEEK:
            ablest = np.argsort(-school.ability)[:slipping]
            school.ability[ablest] += _SLIP_SIZE
            school.learnt[ablest] += _SLIP_SIZE
        if week in course.school_weeks:
            school.teach(np.flatnonzero(course.taught_in == week))
            paper = course.paper(week, quiz_length)
            for section in range(sections):
                check = school.reteach(section, week, at=monday + times.DAY)
                school.sit(section, (check + paper)[:quiz_length], week, monday=monday)
        skill[week] = _chance(school.skill)
    answers = np.concatenate(school.answers)
    exam = course.rng.integers(len(course.question_item), size=_EXAM_QUESTIONS)
    right = school.rng.random((len(school.section_of), len(exam))) < course.chances(school.skill, exam)
    return SchoolYear(
        items=course.items,
        questions=[f"{item['id']}/Q{n + 1}" for item in course.items for n in range(_QUESTIONS_PER_ITEM)],
        question_item=course.question_item,
        students=[f"sim-{number + 1:02}" for number in range(sections * section_size)],
        sections=[f"Section {chr(65 + n) if sections <= 26 else n + 1}" for n in range(sections)],
        section_of=school.section_of,
        start=start,
        answers=answers[answers["at"].argsort(kind="stable")],
        skill=skill,
        taught_in=course.taught_in,
        badly_taught=school.badly_taught,
        reteachings=school.reteachings,
        miskeyed=course.miskeyed,
        final_marks=np.rint(100 * right.mean(axis=1)).astype(np.int64),
    )


def _chance(logits: Floats) -> Floats:
    return np.asarray(_GUESS + (1 - _GUESS - _SLIP) / (1 + np.exp(-logits)))


class _Course:
    """The items, their questions and the year's plan, which all sections share."""

    def __init__(
        self, items: int | Sequence[Mapping[str, Any]], *, weeks: int, miskeyed: int, rng: np.random.Generator
    ) -> None:
        self.rng = rng
        self.items = self._generate(items) if isinstance(items, int) else [dict(item) for item in items]
        count, places = len(self.items), {item["id"]: place for place, item in enumerate(self.items)}
        self.before = [[places[name] for name in item.get("prerequisites", ())] for item in self.items]
        self.school_weeks = [week for week in range(weeks) if week not in HOLIDAYS]
        self.taught_in = np.array(self.school_weeks)[np.arange(count) * len(self.school_weeks) // count]
        self.ease = rng.normal(0, 0.5, count)
        self.question_item = np.arange(count).repeat(_QUESTIONS_PER_ITEM)
        difficulty = rng.normal(0, 0.6, (count, _QUESTIONS_PER_ITEM))
        self.difficulty = (difficulty - difficulty.mean(axis=1, keepdims=True)).ravel()
        self.discrimination = rng.lognormal(0, 0.2, len(self.question_item))
        # The first question on some items, spread over the year.
        self.miskeyed = [count * (n + 1) // (miskeyed + 1) * _QUESTIONS_PER_ITEM for n in range(miskeyed)]

    def _generate(self, count: int) -> list[dict[str, Any]]:
        return [
            {
                "id": f"item-{n + 1:03}",
                "chapter": f"Chapter {n // _ITEMS_PER_CHAPTER + 1}",
                "prerequisites": [f"item-{m + 1:03}" for m in sorted(set(back)) if m >= 0],
            }
            for n, back in enumerate(
                (np.arange(count)[:, None] - self.rng.integers(1, 9, (count, 2))).tolist()
            )
        ]

    def paper(self, week: int, length: int) -> list[int]:
        """The item of each question: three quarters on the week's items, then review of earlier ones."""
        latest = np.flatnonzero(self.taught_in == self.taught_in[self.taught_in <= week].max())
        earlier = np.flatnonzero(self.taught_in < self.taught_in[latest[0]])
        fresh = np.resize(latest, min(length, max(len(latest), length * 3 // 4), 3 * len(latest)))
        if not len(earlier):
            return [int(item) for item in np.resize(latest, min(length, _QUESTIONS_PER_ITEM * len(latest)))]
        # Recent items are reviewed most, so that many early ones go unseen for months.
        weights = 1 / (week - self.taught_in[earlier])
        review = self.rng.choice(earlier, length - len(fresh), p=weights / weights.sum())
        return [int(item) for item in (*fresh, *review)]

    def chances(self, skill: Floats, questions: Indices) -> Floats:
        margin = skill[:, self.question_item[questions]] - self.difficulty[questions]
        return _chance(self.discrimination[questions] * margin)


class _School:
    """The students as the year goes by."""

    def __init__(self, course: _Course, sections: int, size: int, *, rng: np.random.Generator) -> None:
        self.course, self.rng, self.section_of = course, rng, np.arange(sections).repeat(size)
        students, items = len(self.section_of), len(course.items)
        self.ability = rng.normal(0, 0.9, students) + rng.normal(0, 0.25, sections)[self.section_of]
        self.drift = rng.normal(0, 0.012, students)
        self.forgetfulness = _FORGETTING_LIMIT * rng.lognormal(-0.08, 0.4, (students, 1))
        self.badly_taught = rng.random((sections, items)) < _BADLY_TAUGHT
        self.learnt = _UNTAUGHT + 0.4 * self.ability[:, None] + rng.normal(0, 0.4, (students, items))
        self.forgotten, self.taught = np.zeros((students, items)), np.zeros(items, np.bool_)
        self.absent = np.zeros(students, np.bool_)
        # For each section and item: questions asked so far, and the sum and count of recent scores.
        self.asked = np.zeros((sections, items), np.int64)
        self.recent = np.zeros((2, sections, items))
        self.answers: list[NDArray[np.void]] = []
        self.reteachings: list[Reteaching] = []

    @property
    def skill(self) -> Floats:
        return self.learnt - self.forgotten

    def pass_a_week(self) -> None:
        self.ability += self.drift + self.rng.normal(0, 0.04, len(self.ability))
        self.forgotten += _FORGETTING_RATE * (self.forgetfulness - self.forgotten) * self.taught
        self.absent = self.rng.random(len(self.ability)) < _ABSENT

    def teach(self, items: Indices) -> None:
        for item in items.tolist():
            lesson = self.rng.normal(0, 0.35, len(self.asked)) + _BAD_LESSON * self.badly_taught[:, item]
            level = self.ability + self.course.ease[item] + lesson[self.section_of]
            if before := self.course.before[item]:
                # Gaps in the prerequisites carry over, beyond what ability explains.
                level += 0.3 * (self.skill[:, before].mean(axis=1) - self.ability - 0.8)
            own = self.rng.normal(0, 0.7, len(level)) + _MISSED_LESSON * self.absent
            self.learnt[:, item], self.taught[item] = _TAUGHT + level + own, True

    def reteach(self, section: int, week: int, *, at: int) -> list[int]:
        """Now and then, reteach the item with the lowest recent marks. Gives the items to ask again."""
        turn = self.course.school_weeks.index(week) + 1 - section % 3
        scores, counts = self.recent[:, section]
        if turn <= 0 or turn % _RETEACH_EVERY or not counts.any():
            return []
        enough = counts >= 0.5 * counts.max()
        enough[[done.item for done in self.reteachings if done.section == section]] = False
        item = int(np.where(enough, scores / np.maximum(counts, 1), np.inf).argmin())
        self.recent[:, section] = 0
        if worked := bool(self.rng.random() < _RETEACHING_WORKS):
            present = (self.section_of == section) & ~self.absent
            self.learnt[present, item] += self.rng.normal(_GOOD_RETEACHING, 0.5, present.sum())
            self.forgotten[present, item] = 0
        self.reteachings.append(Reteaching(section, item, week, at, worked))
        return [item] * _CHECK_QUESTIONS

    def sit(self, section: int, items: list[int], week: int, *, monday: int) -> None:
        """A quiz on Thursday or Friday, with the section's next unused question on each item."""
        rows = np.flatnonzero((self.section_of == section) & ~self.absent)
        asked = []
        for item in items:
            asked.append(item * _QUESTIONS_PER_ITEM + self.asked[section, item] % _QUESTIONS_PER_ITEM)
            self.asked[section, item] += 1
        questions = np.unique(asked)
        chances = self.course.chances(self.learnt[rows] - self.forgotten[rows], questions)
        # Under a wrong key, one of three distractors is marked right.
        chances = np.where(np.isin(questions, self.course.miskeyed), (1 - chances) / 3, chances)
        scores = self.rng.random(chances.shape) < chances
        on = self.course.question_item[questions]
        np.add.at(self.recent[0, section], on, scores.sum(axis=0))
        np.add.at(self.recent[1, section], on, len(rows))
        self.learnt[np.ix_(rows, on)] += _PRACTICE
        self.forgotten[np.ix_(rows, on)] /= 2
        lesson = monday + (3 + section % 2) * times.DAY + (9 + section % 6) * 3600 * times.SECOND
        sheet = np.empty(scores.shape, ANSWER)
        sheet["student"], sheet["question"], sheet["week"], sheet["score"] = (
            rows[:, None],
            questions,
            week,
            scores,
        )
        sheet["at"] = lesson + self.rng.integers(600, 1800, (len(rows), 1)) * times.SECOND
        self.answers.append(sheet.ravel())
