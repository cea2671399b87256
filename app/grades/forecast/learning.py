"""From earlier years and this year so far to each student's forecast, and how well it did on those years."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from app.bayes import log_losses, stratified_folds
from app.bayes.table import Floats, Ints
from app.grades.forecast.answers import Point, Year
from app.grades.forecast.classifier import Forecaster, Regression
from app.grades.forecast.features import Features, describe, last_quiz_scores, mean_scores, on_scale_of
from app.grades.past import MIN_ROWS
from app.grades.review import held_out_shares
from app.grades.scheme import Scheme

FOLDS = 5
MAX_REASONS = 3
# A chapter's score must be this far from the average to be given as a reason.
_NOTICEABLE = 0.03


class TooLittleToLearnFrom(Exception):
    """Its message tells a teacher why there is no forecast."""


class PastYear(NamedTuple):
    year: Year
    marks: Floats  # By student. NaN for those without a final mark.


class Forecast(NamedTuple):
    students: dict[int, dict[str, Any]]  # By place in the year, for those who have answered anything.
    basis: dict[str, Any]


@dataclass(frozen=True)
class Examples:
    """The past students who have a final mark and, by the point reached, an answer."""

    scheme: Scheme
    reference: Features  # The year on whose scale the others are put.
    features: Floats
    mean_scores: Floats
    last_quiz_scores: Floats
    marks: Floats


def examples_at(point: Point, past: Sequence[PastYear], scheme: Scheme) -> Examples:
    """The one place where earlier years are read. Everything after `point` is dropped before any sum."""
    known = [PastYear(year.until(point), marks) for year, marks in past if len(year.answers)]
    usable = [np.isfinite(marks) & (year.counts() > 0) for year, marks in known]
    if (count := sum(int(rows.sum()) for rows in usable)) < MIN_ROWS:
        raise TooLittleToLearnFrom(
            f"A forecast needs {MIN_ROWS} earlier students who have a final mark and had answered a quiz by "
            f"this point of their year, and there are {count}."
        )

    def gathered(by_year: Sequence[Floats]) -> Floats:
        return np.concatenate([values[rows] for values, rows in zip(by_year, usable, strict=True)])

    years = [describe(year) for year, _ in known]
    largest = max(years, key=lambda described: len(described.usual))
    marks = gathered([marks for _, marks in known])
    if len(np.unique(scheme.bands_of(marks))) < 2:
        raise TooLittleToLearnFrom("Every earlier student is in the same band, so there is nothing to learn.")
    return Examples(
        scheme,
        largest,
        gathered([on_scale_of(largest, year).values() for year in years]),
        gathered([mean_scores(year) for year, _ in known]),
        gathered([last_quiz_scores(year) for year, _ in known]),
        marks,
    )


def forecast(year: Year, past: Sequence[PastYear], scheme: Scheme) -> Forecast:
    if not len(year.answers):
        raise TooLittleToLearnFrom("This course has no answers on mapped questions yet.")
    examples = examples_at(point := year.point(), past, scheme)
    forecaster = Forecaster(scheme, examples.features, examples.marks)
    described = on_scale_of(examples.reference, describe(year))
    classes = forecaster.probabilities(described.values())
    bands = (classes @ scheme.to_bands).tolist()
    reasons = _reasons(described, forecaster.regression.slopes[:2], scheme)
    counts = year.counts()
    students = {
        place: {
            "band": scheme.bands[np.argmax(bands[place])],
            "probabilities": dict(zip(scheme.bands, bands[place], strict=True)),
            "risk": None if scheme.failing is None else min(float(classes[place] @ scheme.failing), 1.0),
            "answers": int(counts[place]),
            "reasons": reasons[place],
        }
        for place in np.flatnonzero(counts).tolist()
    }
    basis = {
        "day": point.day + 1,
        "usual_answers": int(np.median(counts[counts > 0])),
        "past_students": len(examples.marks),
        "bands": scheme.bands,
        "accuracy": _cross_validated(examples),
    }
    return Forecast(students, basis)


def _reasons(described: Features, slopes: Floats, scheme: Scheme) -> list[list[dict[str, Any]]]:
    """By student, the chapters that move the expected mark furthest from an average classmate's."""
    year, answers = described.year, described.year.answers
    pairs, pair = np.unique(answers["student"] * len(year.chapters) + answers["chapter"], return_inverse=True)
    student, chapter = np.divmod(pairs, len(year.chapters))
    effect = np.bincount(pair, described.parts @ slopes)
    score, usual = (
        np.bincount(pair, values * answers["points"]) / np.bincount(pair, answers["points"])
        for values in (answers["score"], described.usual.clip(0, 1))
    )
    gain = -effect if scheme.lowest_is_best else effect
    # Recent answers weigh more, so the two can differ in sign. Such a chapter would explain nothing.
    (clear,) = np.nonzero((gain * (score - usual) > 0) & (np.abs(score - usual) >= _NOTICEABLE))
    ranked = clear[np.lexsort((-np.abs(effect[clear]), student[clear]))]
    places = np.arange(len(ranked)) - student[ranked].searchsorted(student[ranked])
    reasons: list[list[dict[str, Any]]] = [[] for _ in range(year.students)]
    for row in ranked[places < MAX_REASONS].tolist():
        reasons[student[row]].append(
            {
                "chapter": year.chapters[chapter[row]],
                "direction": "up" if gain[row] > 0 else "down",
                "score": float(score[row]),
                "class_score": float(usual[row]),
                "marks": float(effect[row]) if scheme.scale else None,
            }
        )
    return reasons


def _cross_validated(examples: Examples) -> dict[str, dict[str, float] | None]:
    """The forecast and the simple rules, each judged on students that it did not learn from."""
    scheme, marks = examples.scheme, examples.marks
    truth = scheme.bands_of(marks)
    folds = stratified_folds(truth, folds=FOLDS)

    def held_out(learn: Callable[..., Forecaster | Regression], features: Floats) -> Floats:
        answers = np.empty((len(marks), len(scheme.bands)))
        for fold in range(FOLDS):
            model = learn(scheme, features[folds != fold], marks[folds != fold])
            answers[folds == fold] = model.probabilities(features[folds == fold]) @ scheme.to_bands
        return answers

    def figures(chances: Floats, guesses: Ints | None = None) -> dict[str, float]:
        right = (chances.argmax(axis=1) if guesses is None else guesses) == truth
        return {"accuracy": float(right.mean()), "log_loss": float(log_losses(truth, chances).mean())}

    def shares(by: Ints) -> Floats:
        return held_out_shares(truth, by=by, folds=folds, bands=len(scheme.bands))

    last = bands_of_scores(examples.last_quiz_scores, scheme) if scheme.scale else None
    return {
        "forecast": figures(held_out(Forecaster, examples.features)),
        "mean_mark_regression": figures(held_out(Regression, examples.mean_scores[:, None])),
        "last_quiz_band": None if last is None else figures(shares(last), last),
        "commonest_band": figures(shares(np.zeros_like(truth))),
    }


def bands_of_scores(scores: Floats, scheme: Scheme) -> Ints:
    """The band that each share of the marks would get on the final mark's scale."""
    assert scheme.scale
    worst, best = scheme.scale[::-1] if scheme.lowest_is_best else scheme.scale
    return scheme.bands_of((worst + scores * (best - worst)).round(6))
