"""Compares a new model with its rivals on the new data, and decides whether it may replace the active one."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from app.bayes import log_losses
from app.bayes.table import Floats, Ints
from app.formats.errors import FormatError
from app.grades.class_columns import match_columns
from app.grades.class_file import read_inputs
from app.grades.model import GradeModel
from app.grades.past import PastStudents
from app.grades.training import Trained

# Clearly worse: no more accurate, with a log-loss higher by two paired standard errors and by this much.
MARGIN = 0.03
_RIVALS = {"active_model": "the active model", "latest_grade_rule": "the band of the latest grade"}


class Review(NamedTuple):
    comparisons: dict[str, Any]
    objection: str | None  # Why the model should not be activated.


def review(trained: Trained, *, active: GradeModel | None) -> Review:
    past = trained.past
    comparisons: dict[str, Any] = dict.fromkeys(_RIVALS)
    objections = []
    shares = partial(held_out_shares, past.bands, folds=trained.folds, bands=len(past.scheme.bands))
    if active and (theirs := _predictions_of(active, past)) is not None:
        loss = float(log_losses(past.bands, theirs).mean())
        # The new file may hold students that the active model was trained on, where its loss is too low.
        optimism = np.clip(active.held_out_loss - loss, 0, max(active.held_out_loss - active.fitted_loss, 0))
        comparisons["active_model"] = _compare(trained, theirs, theirs.argmax(axis=1), allowance=optimism)
    if (latest := _latest_bands(past)) is not None:
        rule = shares(by=latest)
        guesses = np.where(latest < len(past.scheme.bands), latest, rule.argmax(axis=1))
        comparisons["latest_grade_rule"] = _compare(trained, rule, guesses)
    for key, rival in _RIVALS.items():
        if (figures := comparisons[key]) and figures["clearly_better"]:
            objections.append(
                f"On this data it is clearly worse than {rival}: log-loss "
                f"{trained.model.held_out_loss:.3f} against {figures['log_loss']:.3f}."
            )
    # If the file's rows were mixed up, the rivals do badly too, so also compare with guessing.
    blind = log_losses(past.bands, shares(by=np.zeros_like(past.bands))).mean()
    if not objections and trained.model.held_out_loss > blind - MARGIN:
        objections.append(
            "It predicts no better than guessing from the bands' overall shares. Check the file."
        )
    return Review(comparisons, " ".join(objections) or None)


def unflattered(on_this_file: Mapping[str, Any], active: Mapping[str, Any]) -> dict[str, Any]:
    """The active model's figures, given its report.

    No model keeps its students, so nothing tells whether the new file holds some. If it does better there
    than it did in cross-validation, that is the likely cause, and its cross-validated figures stand instead.
    """
    own = {name: active["metrics"][name] for name in ("accuracy", "log_loss")}
    flattered = on_this_file["log_loss"] < own["log_loss"]
    named = {"model": active["model"], "version": active["version"]}
    return {
        **on_this_file,
        **(own if flattered else {}),
        **named,
        "measured_on": "its own folds" if flattered else "this file",
    }


def _compare(trained: Trained, rival: Floats, guesses: Ints, *, allowance: float = 0) -> dict[str, Any]:
    truth = trained.past.bands
    theirs = log_losses(truth, rival)
    excess = log_losses(truth, trained.held_out) - theirs - allowance
    accuracy = float(np.mean(guesses == truth))
    clear = excess.mean() > max(MARGIN, 2 * excess.std(ddof=1) / np.sqrt(len(excess)))
    return {
        "accuracy": accuracy,
        "log_loss": float(theirs.mean()),
        "clearly_better": bool(clear and accuracy >= np.mean(trained.held_out.argmax(axis=1) == truth)),
    }


def _predictions_of(active: GradeModel, past: PastStudents) -> Floats | None:
    """None unless the bands agree, and the file has the columns that the model leans on."""
    if not active.scheme.agrees_with(past.scheme) or bool(active.series) != bool(past.series):
        return None
    if past.series:
        names = [column.name for column in active.classifier.columns_]
        inputs = past.table.select(names) if set(names) <= set(past.table.names) else None
        alike = inputs and all(
            (ours.levels is None) == (theirs.levels is None)
            for ours, theirs in zip(inputs.columns, active.classifier.columns_, strict=True)
        )
        return active.probabilities(inputs) @ active.scheme.to_bands if inputs and alike else None
    needed = [attribute for attribute in active.attributes if attribute.kind == "grade"] or active.attributes
    found = [past.book.find(attribute.name) for attribute in needed]
    if not all(cells and past.roles[cells.name].role not in ("target", "leak") for cells in found):
        return None
    try:
        table, _ = read_inputs(active, past.book, match_columns(active, past.book), strict=False)
    except FormatError:
        return None
    return active.probabilities(table) @ active.scheme.to_bands


def _latest_bands(past: PastStudents) -> Ints | None:
    """The band of each row's latest grade, and one past the last band where it has none."""
    grades = [attribute for attribute in past.attributes if attribute.has_band]
    if not grades:
        return None
    bands = np.full(len(past.labels), len(past.scheme.bands))
    for grade in grades:
        values = past.table.select([grade.name]).values[:, 0]
        bands = np.where(np.isnan(values), bands, past.scheme.bands_of(values, labelled=bool(grade.levels)))
    return bands


def held_out_shares(truth: Ints, *, by: Ints, folds: Ints, bands: int) -> Floats:
    """For each row, the bands' shares among the other folds' rows with the same `by`."""
    counts = np.zeros((folds.max() + 1, by.max() + 1, bands))
    np.add.at(counts, (folds, by, truth), 1)
    others = (counts.sum(axis=0) - counts)[folds, by] + 0.5
    shares: Floats = others / others.sum(axis=1, keepdims=True)
    return shares
