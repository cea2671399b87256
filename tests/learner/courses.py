"""Small courses, records and simulated classes for the learner's tests."""

import numpy as np

from app.learner.course import Item
from app.learner.model import History, build_model
from app.learner.parameters import DAY
from app.learner.records import blank_records
from app.learner.simulation import sample_answers, sample_states
from tests.data import curriculum

HOURS = DAY // 4

# An undirected loop, and an item on its own.
DIAMOND = [Item("a"), Item("b", ("a",)), Item("c", ("a",)), Item("d", ("b", "c")), Item("lone")]


def curriculum_items(name):
    return [Item(item, tuple(before)) for item, before in curriculum(name).items()]


def chain(length):
    return [Item(f"i{n:04}", (f"i{n - 1:04}",) if n else ()) for n in range(length)]


def wide(size=160):
    """A generated course with prerequisites from anywhere earlier, which is too wide for exact inference."""
    rng = np.random.default_rng(0)
    return [
        Item(f"w{n:03}", tuple(f"w{before:03}" for before in rng.permutation(n)[: rng.integers(1, 5)]))
        for n in range(size)
    ]


def questions_on(items, each):
    return {f"{item.id}/{n}": [item.id] for item in items for n in range(each)}


def answers(*runs):
    """Records at successive times, from runs of (item index, scores)."""
    records = blank_records(sum(len(scores) for _, scores in runs))
    records["at"] = np.arange(len(records))
    records["item"] = [item for item, scores in runs for _ in scores]
    records["score"] = [score for _, scores in runs for score in scores]
    return records


def observations(given, at=0):
    """One sitting, from item index to a state's index or a likelihood."""
    records = blank_records(len(given))
    records["at"], records["item"] = at, list(given)
    for record, value in zip(records, given.values(), strict=True):
        record["state" if np.isscalar(value) else "likelihood"] = value
    return records


def mixed_records(model, count, rng):
    """Answers, part marks, ratings and likelihoods, over many days and with many shared times."""
    records = blank_records(count)
    records["at"] = rng.integers(0, count // 2 + 1, count) * HOURS
    records["points"], records["hints"] = rng.choice([1, 1, 1, 5], count), rng.choice([0, 0, 0, 2], count)
    kinds = rng.choice(4, count, p=[0.6, 0.3, 0.04, 0.06])
    records["question"][kinds == 0] = rng.integers(0, len(model.questions), count)[kinds == 0]
    records["item"][kinds > 0] = rng.integers(0, len(model.items), count)[kinds > 0]
    records["score"][kinds < 2] = rng.choice([0, 0, 0.3, 0.5, 1, 1], count)[kinds < 2]
    records["state"][kinds == 2] = rng.integers(0, 4, count)[kinds == 2]
    records["likelihood"][kinds == 3] = rng.random((count, 4))[kinds == 3]
    return records


def probabilities(model, records):
    return model.mastery([model.overlay(records)]).probabilities[0]


def mastered(model, *students):
    """(students, items): E + F."""
    return model.mastery([model.overlay(records) for records in students]).probabilities[..., :2].sum(axis=-1)


def true_model(items, questions, rng, *, strength=2.5):
    """A world that the defaults do not fit: questions differ in difficulty, and prerequisites in strength."""
    model = build_model(items, questions)
    rows, links = model.parameters.items.copy(), model.parameters.links.copy()
    rows["strength"][:-1] = strength
    links["ease"] = rng.normal(0, 0.8, len(links))
    return model.with_parameters(model.parameters._replace(items=rows, links=links))


def simulate(truth, rng, *, students, answers=None):
    """Each student's answers to some or all of the questions."""
    return [
        History(sample_answers(truth, own, rng.permutation(len(truth.questions))[:answers], rng=rng))
        for own in sample_states(truth, students=students, rng=rng)
    ]
