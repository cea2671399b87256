"""Several classifiers on the same folds of a table of past students."""

import time
from itertools import combinations
from typing import Any

import numpy as np

from app.bayes import Classifier, confusion_matrix, mcnemar, measure
from app.bayes.counting import TooLargeError
from app.bayes.table import Ints
from app.bayes.validation import Progress, part_of
from app.formats.errors import FormatError
from app.grades.comparisons.charts import metrics_chart
from app.grades.comparisons.history import add_comparison
from app.grades.comparisons.options import CONTENDERS, PEERS, ComparisonOptions
from app.grades.past import PastStudents, read_past_students
from app.grades.training import classifier_for, held_out_bands, student_folds
from app.jobs.work import Ending, Job

# Leave-one-out fits every classifier once per student. Well before this size, ten folds tell the same.
MAX_LEFT_OUT = 2000


def make_peer(name: str) -> Classifier:
    from app.bayes.peers import BackPropagation, Tree

    return BackPropagation() if name == "backprop" else Tree(name.removeprefix("tree-"))


def run(job: Job) -> Ending:
    """The comparison job. Its result holds no student's row."""
    options = ComparisonOptions.model_validate_json(job.arguments["options"])
    result = compare(job.upload.read(), options, progress=job.progress)
    return lambda connection: add_comparison(connection, result, source=job.arguments["source"])


def read_for_comparison(data: bytes, options: ComparisonOptions) -> PastStudents:
    """As in training, asking for `dnbn` in particular says that a long table is meant as one."""
    wants_series = "dnbn" in options.algorithms and options.algorithms != list(CONTENDERS)
    return read_past_students(data, options, find_series=wants_series)


def compare(
    data: bytes, options: ComparisonOptions, *, progress: Progress = lambda _: None
) -> dict[str, Any]:
    """A classifier that cannot take the table is listed under `skipped`, and the others still run."""
    past = read_for_comparison(data, options)
    folds = _folds(past, options)
    answers, seconds, skipped = {}, {}, []
    for done, name in enumerate(options.algorithms):
        started, step = time.perf_counter(), part_of(progress, done, len(options.algorithms))
        try:
            classifier = make_peer(name) if name in PEERS else classifier_for(name, past)
            answers[name] = held_out_bands(classifier, past, folds=folds, progress=step)
            seconds[name] = time.perf_counter() - started
        except (FormatError, TooLargeError) as error:
            skipped.append({"algorithm": name, "reason": str(error)})
    if not answers:
        raise FormatError(skipped[0]["reason"])
    metrics = {name: measure(past.bands, answer) for name, answer in answers.items()}
    return past.describe() | {
        "validation": options.validation,
        "folds": len(np.unique(folds)),
        "classifiers": [
            {
                "algorithm": name,
                "metrics": metrics[name]._asdict(),
                "confusion_matrix": confusion_matrix(past.bands, answer).tolist(),
                "seconds": seconds[name],
            }
            for name, answer in answers.items()
        ],
        "band_order": past.scheme.bands,
        "skipped": skipped,
        "mcnemar": [
            {"first": one, "second": other, **mcnemar(past.bands, answers[one], answers[other])._asdict()}
            for one, other in combinations(answers, 2)
        ],
        "chart": metrics_chart(
            metrics, title=f"{options.validation} cross-validation on {len(folds):,} rows"
        ),
    }


def _folds(past: PastStudents, options: ComparisonOptions) -> Ints:
    if options.validation == "10-fold":
        return student_folds(past, folds=10, seed=options.seed)
    students = len(np.unique(past.students))
    if students > MAX_LEFT_OUT:
        raise FormatError(
            f"Leave-one-out takes at most {MAX_LEFT_OUT:,} students, not {students:,}. Use 10-fold."
        )
    return student_folds(past, folds=students)
