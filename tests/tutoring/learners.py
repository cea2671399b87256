"""Simulated learners who do not follow our model, and the plain tutors that ours is held against."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from app.courses.compiled import CompiledCourse
from app.courses.schemas import ItemDocument
from app.evidence.reading import Trail
from app.kit.times import DAY, SECOND
from app.learner.model import History
from app.learner.records import blank_records
from app.students.directory import Student
from app.tutoring.next_question import next_question
from app.tutoring.schemas.students import NextRequest
from app.tutoring.views import StudentView

START = 20_000 * DAY


@dataclass(frozen=True)
class Kind:
    """How a learner learns. Skill runs from 0 to 1, and an item counts as learnt from 0.8."""

    guess: float = 0.25
    slip: float = 0.08
    rate: float = 0.25  # The chance to learn at a question or, if `gradual`, the share of the way gone.
    unprepared: float = 0.0  # The share of that rate left while a prerequisite is not learnt.
    gradual: bool = False
    head_start: float = 0.15  # The chance to know an item already, given its prerequisites.
    spread: float = 0.3  # Of the logarithm of the rate, among items.


KINDS = {
    "guesses, and needs the prerequisites": Kind(),
    "guesses half the time": Kind(guess=0.5),
    "learns gradually": Kind(guess=0.2, slip=0.05, rate=0.25, unprepared=0.3, gradual=True),
    "careless, with a head start": Kind(guess=0.15, slip=0.2, unprepared=0.3, head_start=0.7),
    "slow, and needs no prerequisites": Kind(guess=0.2, rate=0.12, unprepared=1, spread=0.5),
}


class Learner:
    """Items are numbered with prerequisites first. A seed fixes each item's luck, whichever tutor asks."""

    def __init__(self, kind, before, seed):
        self.kind, self.before = kind, before
        rng = np.random.default_rng(seed)
        self.rates = np.minimum(0.9, kind.rate * rng.lognormal(0, kind.spread, len(before)))
        self.luck = rng.spawn(len(before))
        self.skill = np.zeros(len(before))
        for item in range(len(before)):
            self.skill[item] = rng.random() < kind.head_start and self.prepared(item)

    def prepared(self, item):
        return all(self.skill[other] >= 0.8 for other in self.before[item])

    @property
    def learnt(self):
        return int((self.skill >= 0.8).sum())

    def answer(self, item):
        kind, (marking, learning) = self.kind, self.luck[item].random(2)
        right = marking < kind.guess + (1 - kind.slip - kind.guess) * self.skill[item]
        rate = self.rates[item] * (1 if self.prepared(item) else kind.unprepared)
        self.skill[item] += (1 - self.skill[item]) * (rate if kind.gradual else learning < rate)
        return int(right)


# A tutor is a generator of items. It is sent each answer.


def compile_graph(before, *, questions=10):
    items = {
        f"i{n}": ItemDocument(id=f"i{n}", prerequisites=[f"i{other}" for other in own])
        for n, own in enumerate(before)
    }
    mapped = {f"{item}/{n}": (item,) for item in items for n in range(questions)}
    return CompiledCourse(None, None, items, mapped, {}, None)


class Session:
    """One student's answers, and what the `next` route makes of them, without a server."""

    def __init__(self, compiled):
        self.compiled, self.records = compiled, blank_records(0)

    def ask(self, now, **request):
        trail, overlay = Trail(self.records, None), self.compiled.model.overlay(self.records)
        view = StudentView(
            self.compiled, Student(0, "s", None, None), trail, History(self.records), overlay, now
        )
        return next_question(view, NextRequest(**request))

    def tell(self, question, score, now):
        record = blank_records(1)
        record["at"], record["question"], record["score"] = (
            now,
            self.compiled.model.question_index[question],
            score,
        )
        self.records = np.append(self.records, record)


def our_tutor(compiled, *, a_day=25):
    session = Session(compiled)
    for turn in count():
        now = START + turn // a_day * DAY + turn % a_day * 60 * SECOND
        if (step := session.ask(now, purpose="practise")).done:
            return
        session.tell(step.question, (yield int(step.items[0][1:])), now)


def five_in_a_row(before, *, most=30):
    for item in range(len(before)):
        run = 0
        for _ in range(most):
            run = run + 1 if (yield item) else 0
            if run == 5:
                break


def knowledge_tracing(before, *, threshold, patience=8, most=40):
    """The textbook filter on each item in turn. Every `patience` tries it rechecks the prerequisites."""
    guess, slip, rate = 0.25, 0.1, 0.2
    known, asked = np.full(len(before), 0.2), np.zeros(len(before), int)

    def practise(item):
        while asked[item] < most:
            right = yield item
            yes, no = (1 - slip, guess) if right else (slip, 1 - guess)
            now = known[item] * yes / (known[item] * yes + (1 - known[item]) * no)
            known[item] = now + (1 - now) * rate
            asked[item] += 1
            if known[item] >= threshold:
                return
            if asked[item] % patience == 0:
                for other in before[item]:
                    known[other] = min(known[other], 0.8)
                    yield from practise(other)

    for item in range(len(before)):
        yield from practise(item)


def learning_curve(tutor, learner, *, most):
    """Items learnt after each number of questions up to `most`, and how many the tutor asked."""
    curve, right = [learner.learnt], None
    for _ in range(most):
        try:
            item = tutor.send(right)
        except StopIteration:
            break
        right = learner.answer(item)
        curve.append(learner.learnt)
    return np.pad(curve, (0, most + 1 - len(curve)), mode="edge"), len(curve) - 1


def random_graph(size, rng):
    """Each item builds on one or two of the six before it."""
    return [
        sorted({int(other) for other in n - 1 - rng.integers(6, size=2) if other >= 0}) for n in range(size)
    ]


class Memory:
    """A success lengthens an item's half-life, most when recall was low. A miss shortens it."""

    def __init__(self, size, seed):
        self.rng = np.random.default_rng(seed)
        self.half_life, self.seen = self.rng.lognormal(np.log(40), 0.8, size), np.zeros(size)

    def recall(self, day):
        return 0.5 ** (np.maximum(day - self.seen, 0) / self.half_life)

    def answer(self, item, day):
        recall = self.recall(day)[item]
        recalled = self.rng.random() < recall
        self.half_life[item] *= 1 + 3 * (1 - recall) if recalled else 0.9
        self.seen[item] = day
        return int(self.rng.random() < (0.92 if recalled else 0.25))


def retention(compiled, seed, *, a_day, days=60):
    """Mean recall `days` after a course of one item a day: with no review, a random one, and ours."""
    size, session = len(compiled.items), Session(compiled)
    memories = [Memory(size, seed) for _ in range(3)]
    ours = memories[2]
    for item in range(size):
        for n in range(5):
            right = int(ours.rng.random() < 0.92)
            session.tell(f"i{item}/{n}", right, START + item * DAY + n * 60 * SECOND)
    for memory in memories:
        memory.seen[:] = np.arange(size)
    for day in range(size, size + days):
        for turn in range(a_day):
            now = START + day * DAY + turn * 60 * SECOND
            if not (step := session.ask(now, purpose="review")).done:
                session.tell(step.question, ours.answer(int(step.items[0][1:]), day), now)
                memories[1].answer(memories[1].rng.integers(size), day)
    return [memory.recall(size + days).mean() for memory in memories]
