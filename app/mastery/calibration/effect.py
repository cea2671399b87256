"""What a new fit does to the figures that a teacher sees, and whether it keeps to the marks."""

from collections.abc import Sequence

import numpy as np

from app.kit.db.database import chunks
from app.learner.advice.standing import Standing, judge
from app.learner.model import History, StudentModel
from app.learner.overlay import MARKS, WEIGHT
from app.learner.parameters import ANCHORS
from app.mastery.calibration.schemas import Effect, ItemChange

# Practice and easy questions can honestly set the mean expected score this far from the mean mark.
_ANCHOR_TOLERANCE = 0.15
_LISTED_ITEMS, _VISIBLE_CHANGE = 5, 0.05
_BATCH_CELLS = 100_000


def measure_effect(old: StudentModel, new: StudentModel, histories: Sequence[History], *, at: int) -> Effect:
    count = len(new.items)
    arrivals = np.zeros(len(Standing), np.int64)
    assessed, before, after = np.zeros((3, count))
    weight = marks = expected = 0.0
    for some in chunks(histories, max(2, _BATCH_CELLS // count)):
        overlays = [new.overlay(*history) for history in some]
        was = judge(old.mastery([old.overlay(*history) for history in some], at=at))
        reading = new.read(overlays, at=at)
        now = judge(reading.mastery)
        arrivals += np.bincount(now.standing[now.standing != was.standing], minlength=len(Standing))
        seen = now.evidence > 0
        assessed += seen.sum(axis=0)
        before += was.expected.sum(axis=0, where=seen)
        after += now.expected.sum(axis=0, where=seen)
        for overlay, scores in zip(overlays, reading.estimates["own"] @ ANCHORS, strict=True):
            tallies, items = overlay.cells["tally"], overlay.cells["item"]
            weight, marks = weight + tallies[:, WEIGHT].sum(), marks + tallies[:, MARKS].sum()
            expected += tallies[:, WEIGHT] @ scores[items]

    # Ratings may have replaced every answer.
    mean_score, mean_expected = (marks / weight, expected / weight) if weight else (0.5, 0.5)
    before, after = before / np.maximum(assessed, 1), after / np.maximum(assessed, 1)
    largest = np.argsort(-np.abs(after - before) * np.sqrt(assessed), kind="stable")[:_LISTED_ITEMS]
    return Effect(
        standings=int(assessed.sum()),
        to_weak=arrivals[Standing.WEAK],
        to_unclear=arrivals[Standing.UNCLEAR],
        to_secure=arrivals[Standing.SECURE],
        moved=arrivals.sum(),
        items=[
            ItemChange(item=new.items[item], before=before[item], after=after[item])
            for item in largest
            if abs(after[item] - before[item]) >= _VISIBLE_CHANGE
        ],
        mean_score=mean_score,
        mean_expected=mean_expected,
        anchored=abs(mean_expected - np.clip(mean_score, ANCHORS[-1], ANCHORS[0])) <= _ANCHOR_TOLERANCE,
    )
