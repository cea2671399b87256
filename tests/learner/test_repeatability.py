"""Nothing may depend on the order in which a process happens to walk a set of names."""

import os
import subprocess
import sys

import numpy as np

from app.learner.course import Item
from app.learner.model import build_model
from app.learner.records import blank_records


def figures():
    """Mastery on a course that must be cut to fit, where the choice of cuts would show in the numbers."""
    rng = np.random.default_rng(0)
    items = [
        Item(f"{x},{y}", (f"{x - 1},{y}",) * (x > 0) + (f"{x},{y - 1}",) * (y > 0))
        for x in range(13)
        for y in range(13)
    ]
    model = build_model(items, {})
    assert not model.exact
    records = blank_records(200)
    records["at"], records["score"] = np.arange(200), rng.integers(2, size=200)
    records["item"] = [model.item_index[items[place].id] for place in rng.integers(len(items), size=200)]
    probabilities = model.mastery([model.overlay(records)]).probabilities[0]
    return probabilities[[model.item_index[item.id] for item in items]]


def test_another_hash_seed_gives_the_same_numbers():
    script = f"from {__name__} import figures; print(*figures().ravel())"
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
        np.testing.assert_allclose(np.array(printed.split(), float), figures().ravel(), rtol=0, atol=1e-9)
