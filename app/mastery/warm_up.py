"""Load the numba kernels before the first request, or on the very first start compile them."""

from app.learner.course import Item
from app.learner.model import build_model
from app.learner.records import blank_records


def warm_up() -> None:
    model = build_model([Item("a"), Item("b", ("a",))], {"q": ["b"]})
    records = blank_records(1)
    records["question"], records["score"] = 0, 1
    overlay = model.overlay(records)
    model.mastery([overlay, model.overlay(records[:0], start=overlay)])
    model.expected_scores(overlay)
