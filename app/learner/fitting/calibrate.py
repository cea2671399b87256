"""A whole calibration: the class's levels, then the prerequisites' strengths, then the predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from app.learner.fitting.levels import Answers, fit_levels
from app.learner.fitting.slopes import fit_slopes
from app.learner.fitting.strengths import fit_strengths
from app.learner.model import History, StudentModel
from app.learner.parameters import Floats, Rows, default_parameters
from app.learner.replay import touch_features
from app.learner.sittings import in_sittings

FEWEST_STUDENTS = 3
# Past this many answers, predictions are fitted on a sample of the students. Levels always use everybody.
_MOST_PREDICTED = 400_000


class TooLittleEvidence(ValueError):
    """Too few students have answers for a class to be told from its members."""


def fit(model: StudentModel, histories: Sequence[History]) -> StudentModel:
    """The course's model fitted to exactly these records. Any calibration of `model` plays no part."""
    ordered = (history._replace(records=in_sittings(history.records)) for history in histories)
    histories = [history for history in ordered if (history.records["score"] >= 0).any()]
    if len(histories) < FEWEST_STUDENTS:
        who = {0: "No student has", 1: "Only 1 student has"}.get(
            len(histories), f"Only {len(histories)} students have"
        )
        raise TooLittleEvidence(
            f"{who} answers on mapped questions, which is too few. It takes {FEWEST_STUDENTS}."
        )
    names = {name or "" for history in histories for name in (history.section, *dict(history.moves))}
    sections = {name: number for number, name in enumerate(sorted(names), 1)} if len(names) > 1 else {}
    defaults = default_parameters(items=len(model.items), links=model.parameters.links)
    defaults = defaults._replace(section_levels=np.zeros(len(sections) + 1))
    defaults.links["all_or_nothing"] = _all_or_nothing(model, histories).repeat(np.diff(model.starts))
    model = replace(model, sections=sections, parameters=defaults)

    parts = [Answers.of(touches, student) for student, touches in enumerate(_traces(model, histories))]
    widths = np.diff(model.starts).repeat(np.diff(model.starts))
    model = model.with_parameters(fit_levels(defaults, _joined(parts), widths=widths, sections=len(sections)))

    every = 1 + sum(len(part.link) for part in parts) // _MOST_PREDICTED
    found = [touch_features(model.parameters, touches) for touches in _traces(model, histories[::every])]
    expected, features = map(np.concatenate, zip(*found, strict=True))
    parameters = fit_slopes(
        model.parameters, _joined(parts[::every]), widths=widths, expected=expected, features=features
    )
    if model.structure.linked.any():
        parameters.items["strength"] = fit_strengths(
            model, [model.overlay(*history) for history in histories]
        )
    return model.with_parameters(parameters)


def _all_or_nothing(model: StudentModel, histories: Sequence[History]) -> Floats:
    """For each question and then each item, near 1 if it is worth several marks but gives no part marks.

    A multiple-choice question that is worth ten marks is still one answer.
    """
    records = np.concatenate([own[(own["points"] > 1) & (own["score"] >= 0)] for own, _, _ in histories])
    rows = np.where(records["item"] >= 0, len(model.starts) - 2 - records["item"], records["question"])
    parts = np.bincount(rows, records["score"] % 1 > 0, len(model.starts) - 1)
    whole = np.bincount(rows, minlength=len(parts)) - parts
    # Few of a paper's marks are 0 or full, so one part mark outweighs several of those.
    return np.maximum(whole - 5 * parts, 0) / (whole + 3)


def _joined(parts: Sequence[Answers]) -> Answers:
    return Answers._make(map(np.concatenate, zip(*parts, strict=True)))


def _traces(model: StudentModel, histories: Sequence[History]) -> Iterator[Rows]:
    return (model.trace(*history) for history in histories)
