"""From past students to a model and its cross-validated figures."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.bayes import Classifier, cross_validate, log_losses, make_classifier, measure, stratified_folds
from app.bayes.counting import TooLargeError
from app.bayes.dynamic import DNBN
from app.bayes.grading import TunedIWHNB
from app.bayes.series import PREVIOUS
from app.bayes.table import Floats, Ints
from app.bayes.validation import Progress, part_of
from app.formats.errors import FormatError
from app.grades.model import GradeModel, allow_unseen
from app.grades.options import TrainingOptions
from app.grades.past import PastStudents, read_past_students, training_table

# Beyond this many rows, three folds measure as well as ten.
_LARGE = 20_000
MAX_GROUPS = 12
# The figures of a smaller group are noise, and come close to naming its members.
MIN_GROUP = 10


@dataclass(frozen=True)
class Trained:
    model: GradeModel
    past: PastStudents
    folds: Ints
    held_out: Floats  # (rows, bands), each from a model that never saw that student.
    report: dict[str, Any]


def read_for_training(data: bytes, options: TrainingOptions) -> PastStudents:
    past = read_past_students(data, options, find_series=options.algorithm == "dnbn")
    classifier_for(options.algorithm, past)
    return past


def classifier_for(algorithm: str, past: PastStudents) -> Classifier:
    """The unfitted classifier, told which columns are earlier grades if it can use that."""
    if algorithm == "iwhnb-tuned":
        return make_classifier(algorithm, earlier_grades=past.earlier_grades)
    if algorithm != "dnbn":
        return make_classifier(algorithm)
    if past.series:
        return DNBN(previous=PREVIOUS)
    if not past.earlier_grades:
        raise FormatError(
            "`dnbn` needs a sequence of assessments: `earlier_grades`, or a long table with `student_column` "
            "and `time_column`."
        )
    grades = [attribute for attribute in past.attributes if attribute.kind == "grade"]
    # The floors of a numeric target are marks, which say nothing of a grade that is given in labels.
    on_scale = all(grade.has_band and not (grade.levels and past.scheme.scale) for grade in grades)
    floors = past.scheme.class_starts.tolist() if on_scale else []
    return make_classifier(algorithm, sequence=past.earlier_grades, floors=floors)


def student_folds(past: PastStudents, *, folds: int, seed: int = 0) -> Ints:
    """Stratified folds that keep all of a student's steps together."""
    _, first, student = np.unique(past.students, return_index=True, return_inverse=True)
    if len(first) < 2:
        raise FormatError("Training needs the assessments of at least two students.")
    return stratified_folds(past.labels[first], folds=folds, seed=seed)[student]


def held_out_bands(
    classifier: Classifier, past: PastStudents, *, folds: Ints, progress: Progress = lambda _: None
) -> Floats:
    """(rows, bands), each row's from a model that never saw it."""
    if isinstance(classifier, TunedIWHNB):
        known = np.isfinite(past.table.select(past.earlier_grades).values)
        classifier = classifier.unfitted().set_params(cases=np.unique(known, axis=0).tolist())
    to_bands = past.scheme.to_bands
    held_out = cross_validate(
        classifier, past.table, past.labels, folds=folds, classes=len(to_bands), progress=progress
    )
    return allow_unseen(held_out, rows=len(folds)) @ to_bands


def train(past: PastStudents, *, algorithm: str, source: str, progress: Progress = lambda _: None) -> Trained:
    folds = student_folds(past, folds=10 if len(past.labels) <= _LARGE else 3)
    try:
        classifier = classifier_for(algorithm, past).fit(past.table, past.labels)
        held_out = held_out_bands(
            classifier, past, folds=folds, progress=part_of(progress, 0, 1 + bool(past.unused))
        )
    except TooLargeError as error:
        raise FormatError(str(error)) from None
    metrics = measure(past.bands, held_out)
    model = GradeModel(
        algorithm, source, len(past.labels), past.scheme, past.attributes, list(past.roles), past.series,
        classifier, held_out_loss=metrics.log_loss, fitted_loss=0.0,
    )  # fmt: skip
    fitted = log_losses(past.bands, model.probabilities(past.table) @ past.scheme.to_bands)
    report = past.describe() | {
        "algorithm": algorithm,
        "trained_on": model.trained_on,
        "inputs": [attribute.describe() for attribute in past.attributes],
        "metrics": metrics._asdict(),
        "folds": len(np.unique(folds)),
        "accuracy_by_group": _by_group(past, held_out),
        "with_sensitive_columns": _with_sensitive_columns(classifier, past, folds, part_of(progress, 1, 2)),
    }
    return Trained(replace(model, fitted_loss=float(fitted.mean())), past, folds, held_out, report)


def _with_sensitive_columns(
    classifier: Classifier, past: PastStudents, folds: Ints, progress: Progress
) -> dict[str, float] | None:
    """What leaving them out costs. The models that measure it are thrown away."""
    if not past.unused:
        return None
    wider = replace(past, table=past.table.beside(training_table(past.book, list(past.unused.values()))))
    try:
        metrics = measure(past.bands, held_out_bands(classifier, wider, folds=folds, progress=progress))
    except TooLargeError:
        return None
    return {"accuracy": metrics.accuracy, "log_loss": metrics.log_loss}


def _by_group(past: PastStudents, held_out: Floats) -> dict[str, dict[str, Any]]:
    """Accuracy for each value of each sensitive column, whether or not the model uses it."""
    right = held_out.argmax(axis=1) == past.bands
    report = {}
    for name in past.sensitive:
        cells = past.book.columns[name]
        if len(cells.labels) <= MAX_GROUPS:
            groups = {label: cells.codes == code for code, label in enumerate(cells.labels.values())}
            report[name] = {
                label[:100]: {"rows": int(rows.sum()), "accuracy": float(right[rows].mean())}
                for label, rows in groups.items()
                if len(np.unique(past.students[rows])) >= MIN_GROUP
            }
    return {name: groups for name, groups in report.items() if groups}
