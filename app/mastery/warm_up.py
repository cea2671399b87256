"""Load the numba kernels before the first request, or on the very first start compile them."""

import numpy as np

from app.learner.advice.tracing import to_steps, trace
from app.learner.course import Item
from app.learner.fitting.calibrate import FEWEST_STUDENTS, fit
from app.learner.model import History, build_model
from app.learner.records import blank_records
from app.learner.replay import replay


def warm_up() -> None:
    model = build_model([Item("a"), Item("b", ("a",))], {"q": ["b"]})
    records = blank_records(1)
    records["question"], records["score"] = 0, 1
    replay(fit(model, [History(records)] * FEWEST_STUDENTS), records)
    trace(model, to_steps(model, records, guesses=np.full(1, np.nan)))
