"""Simulated students whose true states are known, for tests, benchmarks and demonstrations."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.learner.model import StudentModel
from app.learner.parameters import ANCHORS
from app.learner.prediction import logit, sigmoid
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
    """The chance that a student in these states answers a question right."""
    links = model.parameters.links[model.starts[question] : model.starts[question + 1]]
    logits = logit(np.take(ANCHORS, states[links["item"]])) + links["ease"] + links["stated_ease"]
    return float(links["luck"][0] + (1 - links["luck"][0]) * sigmoid(logits.mean()))


def sample_answers(
    model: StudentModel,
    states: States,
    questions: ArrayLike,
    *,
    rng: np.random.Generator,
    start: int = 0,
) -> Records:
    """One student's answers to `questions` (indices), a minute apart from the time `start`."""
    asked = np.asarray(questions, dtype=np.int64)
    records = blank_records(len(asked))
    records["question"], records["at"] = asked, start + _MINUTE * np.arange(len(asked))
    records["score"] = [rng.random() < true_chance(model, states, question) for question in asked]
    return records
