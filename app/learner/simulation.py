"""Simulated students whose true states are known, for tests, benchmarks and demonstrations."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.learner.model import StudentModel
from app.learner.records import Records, blank_records

States = NDArray[np.int8]

_MINUTE = 60_000_000


def sample_states(model: StudentModel, *, students: int, rng: np.random.Generator) -> States:
    """(students, items): states drawn from the model's network, 0 for E to 3 for N."""
    network = model.network.network
    states = np.zeros((students, len(network.parents)), np.int8)
    for node in model.structure.order:
        rows = np.zeros(students, np.int64)
        for parent in network.parents[node]:
            rows = 4 * rows + states[:, parent]
        bounds = np.cumsum(network.tables[node][rows], axis=1)[:, :3]
        states[:, node] = (rng.random((students, 1)) >= bounds).sum(axis=1)
    return states[:, : len(model.items)]


def true_chance(model: StudentModel, states: States, question: int) -> float:
    """The chance that one student, of average ability and in these states, answers a question right."""
    members = model.question_items(question)
    items, row = model.parameters.items[members], model.parameters.questions[question]
    logits = items["logits"][np.arange(len(members)), states[members]] * row["discrimination"]
    return float(np.exp(-np.logaddexp(0, items["difficulty"] + row["difficulty"] - logits).mean()))


def sample_answers(
    model: StudentModel,
    states: States,
    questions: ArrayLike,
    *,
    rng: np.random.Generator,
    start: int = 0,
    learning: bool = False,
) -> Records:
    """One student's answers to `questions` (indices), a minute apart from the time `start`.

    With `learning`, an item's state may change between answers as the model expects. `states` is then
    changed in place, and ends as the truth at each item's last answer.
    """
    asked = np.asarray(questions, dtype=np.int64)
    records = blank_records(len(asked))
    records["question"], records["at"] = asked, start + _MINUTE * np.arange(len(asked))
    met: set[int] = set()
    for position, question in enumerate(asked):
        for item in model.question_items(question) if learning else ():
            if item in met:
                states[item] = _next_state(states[item], model.parameters.items[item], rng=rng)
            met.add(item)
        records["score"][position] = rng.random() < true_chance(model, states, question)
    return records


def _next_state(state: int, item: np.void, *, rng: np.random.Generator) -> int:
    while state > 0 and rng.random() < item["learning"][state - 1]:
        state -= 1
    while state < 3 and rng.random() < item["forgetting"][state]:
        state += 1
    return state
