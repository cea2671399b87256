"""Predicting each of a student's answers from their earlier records."""

import numpy as np

from app.learner import prediction
from app.learner.estimates import ESTIMATE, estimate_touches
from app.learner.model import StudentModel
from app.learner.parameters import DAY, Floats, Parameters, Rows
from app.learner.records import Records
from app.learner.sittings import sitting_order

# Sittings are propagated in batches of about this many nodes, to bound memory.
_BATCH_NODES = 100_000


def replay(model: StudentModel, records: Records) -> Floats:
    """For one student, each record's expected score from strictly earlier sittings, or else NaN."""
    order, ordered = sitting_order(_split_interrupted_attempts(records))
    touches = model.trace(ordered)
    expected, found = touch_features(model.parameters, touches)
    if model.structure.linked.any():
        expected = _through_the_network(model, ordered, touches)
    links = touches["link"]
    logits = prediction.base_logits(model.parameters, links, expected=expected, repeats=touches["repeats"])
    logits += prediction.corrections(model.parameters, links, found)
    firsts = np.flatnonzero(np.diff(touches["record"], prepend=-1))
    chances = np.full(len(records), np.nan)
    chances[order[touches["record"][firsts]]] = prediction.joint_chances(logits, firsts=firsts)
    return chances


def touch_features(parameters: Parameters, touches: Rows) -> tuple[Floats, Floats]:
    """Just before each touch: the item's expected score without related items, and the `features`."""
    estimates = np.empty(len(touches), ESTIMATE)
    estimate_touches(touches, parameters, estimates)
    found = prediction.features(estimates, touches["cell"], touches["head"])
    return prediction.unrelated_scores(estimates), found


def _split_interrupted_attempts(records: Records) -> Records:
    """An attempt is timed by its end, so its first answers would see any record from the middle of it."""
    order = np.lexsort((records["attempt"], records["at"]))
    attempts, records = records["attempt"][order], records.copy()
    records["attempt"][order] = np.cumsum(np.diff(attempts, prepend=0) != 0) * (attempts != 0)
    return records


def _through_the_network(model: StudentModel, records: Records, touches: Rows) -> Floats:
    """The expected score of each touch's item, from the student's mastery just before its sitting."""
    firsts, sitting = np.unique(
        records["at"].searchsorted(records["at"][touches["record"]]), return_inverse=True
    )
    days, items = records["at"][firsts] // DAY, touches["cell"]["item"]
    batch = np.arange(len(firsts)) // max(1, _BATCH_NODES // len(model.node_names))
    expected, overlay, absorbed = np.empty(len(touches)), None, 0
    # One reading has one day.
    for some in np.split(np.arange(len(firsts)), np.flatnonzero(np.diff(days) | np.diff(batch)) + 1):
        overlays = []
        for first in firsts[some].tolist():
            overlay, absorbed = model.overlay(records[absorbed:first], start=overlay), first
            overlays.append(overlay)
        if overlays:
            part = slice(*sitting.searchsorted([some[0], some[-1] + 1]))
            mastery = model.mastery(overlays, at=days[some[0]] * DAY)
            expected[part] = mastery.expected[sitting[part] - some[0], items[part]]
    return expected
