"""A whole calibration: the class's levels, then the prerequisites' strengths, then the predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from app.learner.fitting.levels import Answers, fit_levels
from app.learner.fitting.slopes import fit_slopes
from app.learner.fitting.strengths import fit_strengths
from app.learner.model import History, StudentModel
from app.learner.parameters import Rows, default_parameters
from app.learner.replay import touch_features
from app.learner.sittings import in_sittings

FEWEST_STUDENTS = 3


class TooLittleEvidence(ValueError):
    """Too few students have answers for a class to be told from its members."""


def fit(model: StudentModel, histories: Sequence[History]) -> StudentModel:
    """The course's model fitted to exactly these records. Any calibration of `model` plays no part."""
    ordered = (history._replace(records=in_sittings(history.records)) for history in histories)
    histories = [history for history in ordered if (history.records["score"] >= 0).any()]
    if len(histories) < FEWEST_STUDENTS:
        raise TooLittleEvidence(
            f"Only {len(histories)} student{' has' if len(histories) == 1 else 's have'} answers on mapped "
            f"questions, which is too few. It takes {FEWEST_STUDENTS}."
        )
    names = {name or "" for history in histories for name in (history.section, *dict(history.moves))}
    sections = {name: number for number, name in enumerate(sorted(names), 1)} if len(names) > 1 else {}
    defaults = default_parameters(items=len(model.items), links=model.parameters.links)
    defaults = defaults._replace(section_levels=np.zeros(len(sections) + 1))
    model = replace(model, sections=sections, parameters=defaults)

    parts = [Answers.of(touches, student) for student, touches in enumerate(_traces(model, histories))]
    answers = Answers._make(map(np.concatenate, zip(*parts, strict=True)))
    widths = np.diff(model.starts).repeat(np.diff(model.starts))
    model = model.with_parameters(fit_levels(defaults, answers, widths=widths, sections=len(sections)))

    found = [touch_features(model.parameters, touches) for touches in _traces(model, histories)]
    expected, features = map(np.concatenate, zip(*found, strict=True))
    parameters = fit_slopes(model.parameters, answers, widths=widths, expected=expected, features=features)
    if model.structure.linked.any():
        parameters.items["strength"] = fit_strengths(
            model, [model.overlay(*history) for history in histories]
        )
    return model.with_parameters(parameters)


def _traces(model: StudentModel, histories: Sequence[History]) -> Iterator[Rows]:
    return (model.trace(*history) for history in histories)
