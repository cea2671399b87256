"""The forecast beside the simple rules: learn from one year, and forecast the next one's exam.

python -m benchmarks.forecast [simulated] [open-university] [speed]
"""

import sys
import time
from statistics import median

import numpy as np
from sklearn.linear_model import LogisticRegression

from app.admin.demo.school_year import START, WEEK, simulate_year
from app.bayes import log_losses
from app.grades.forecast.classifier import Regression
from app.grades.forecast.features import last_quiz_scores, mean_scores
from app.grades.forecast.learning import bands_of_scores, examples_at, forecast
from benchmarks.grades import print_table
from tests.grades.forecast.school import mark_sheet, post, upload
from tests.grades.forecast.years import SCHEME, OpenUniversity, simulated
from tests.server import ADMIN_KEY, Server, ok
from tests.web.browser import sign_in

METHODS = ("Forecast", "Band of the last exam", "Linear regression", "Logistic regression")
POINTS = {"1/3": 1 / 3, "2/3": 2 / 3}
# Every pair of consecutive presentations whose exam marks are in the data.
PAIRS = [
    ("CCC", "2014B", "2014J"),
    ("DDD", "2013B", "2013J"),
    ("DDD", "2013J", "2014B"),
    ("DDD", "2014B", "2014J"),
]
SEEDS = range(10)


def scored(past, now):
    """(students, methods, 2): whether each method was right, and its log-loss."""
    year, marks = now
    students = forecast(year, [past], SCHEME).students
    rows = [place for place in students if np.isfinite(marks[place])]
    truth = SCHEME.bands_of(marks[rows])
    examples = examples_at(year.point(), [past], SCHEME)
    past_bands = SCHEME.bands_of(examples.marks)

    last = bands_of_scores(last_quiz_scores(year)[rows], SCHEME)
    followed = np.full((5, 5), 0.5)
    np.add.at(followed, (bands_of_scores(examples.last_quiz_scores, SCHEME), past_bands), 1)

    then, means = examples.mean_scores[:, None], mean_scores(year)[rows, None]
    logistic = LogisticRegression().fit((then - then.mean()) / then.std(), past_bands)
    by_logistic = np.full((len(rows), 5), 0.0004)
    by_logistic[:, logistic.classes_] += 0.998 * logistic.predict_proba((means - then.mean()) / then.std())

    chances = [
        np.array([list(students[place]["probabilities"].values()) for place in rows]),
        (followed / followed.sum(axis=1, keepdims=True))[last],
        Regression(SCHEME, then, examples.marks).probabilities(means),
        by_logistic,
    ]
    guesses = [last if place == 1 else each.argmax(axis=1) for place, each in enumerate(chances)]
    return np.stack(
        [np.c_[g == truth, log_losses(truth, c)] for g, c in zip(guesses, chances, strict=True)], axis=1
    )


def row(name, point, runs):
    results = np.concatenate(runs)
    lead = results[:, 0] - results[:, 2]
    mean, error = lead.mean(axis=0), lead.std(axis=0) / np.sqrt(len(lead))
    cells = [f"{accuracy:.1%} / {loss:.3f}" for accuracy, loss in results.mean(axis=0)]
    gap = f"{100 * mean[0]:+.1f} ± {100 * error[0]:.1f} / {mean[1]:+.3f} ± {error[1]:.3f}"
    return [name, point, f"{len(results):,}", *cells, gap]


def simulated_rows():
    for sections in (12, 2):
        schools = [
            (
                simulate_year(seed, course_seed=seed, sections=sections),
                simulate_year(seed + 20, course_seed=seed),
            )
            for seed in SEEDS
        ]
        for point, share in POINTS.items():
            runs = [
                scored(simulated(last), simulated(this, until=this.end_of(round(42 * share) - 1)))
                for last, this in schools
            ]
            yield row(f"Simulated, {25 * sections} past students", point, runs)


def open_university_rows():
    data = OpenUniversity()
    for point, share in POINTS.items():
        runs = [
            scored(data.year(module, last), data.year(module, this, share=share))
            for module, last, this in PAIRS
        ]
        for (module, last, this), run in zip(PAIRS, runs, strict=True):
            yield row(f"{module}, {last} to {this}", point, [run])
        yield row("All four", point, runs)


def speed():
    """300 students on 200 items, two thirds of the way through the year."""
    last, this = (
        simulate_year(n, items=200, quiz_length=10, start=START + (n - 1) * 52 * WEEK) for n in (0, 1)
    )
    answers = {"last": list(last.evidence()), "this": list(this.evidence(until=this.end_of(27)))}
    with Server() as server:
        admin, browser, path = server.admin, sign_in(server, ADMIN_KEY), "/courses/this/forecast"
        for course, records in answers.items():
            ok(admin.put(f"/v1/courses/{course}", json=this.course_document()))
            for start in range(0, len(records), 10_000):
                post(admin, course, records[start : start + 10_000])

        def timed(call, *, times=5, changed=False):
            seconds = []
            for _ in range(times):
                if changed:
                    post(admin, "this", [{"student": "sim-01", "item": "item-001", "score": 1}])
                started = time.perf_counter()
                call()
                seconds.append(time.perf_counter() - started)
            return f"{1000 * median(seconds):,.0f}"

        def page():
            assert "outlooks" in browser.get(path).text

        rows = [
            ["Upload 300 final marks", timed(lambda: ok(upload(admin, "last", mark_sheet(last))))],
            [
                "The job, to its result",
                timed(
                    lambda: server.result(admin.post(f"/v1{path}", json={"learn_from": ["last"]})), times=3
                ),
            ],
            ["The page", timed(page)],
            ["`GET`", timed(lambda: ok(admin.get(f"/v1{path}")))],
            ["The page after a new answer", timed(page, changed=True)],
            ["`GET` after a new answer", timed(lambda: ok(admin.get(f"/v1{path}")), changed=True)],
        ]
    print_table([f"{len(answers['last']):,} and {len(answers['this']):,} answers", "Median, ms"], rows)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["simulated", "open-university", "speed"]
    for name, rows in (("simulated", simulated_rows), ("open-university", open_university_rows)):
        if name in parts:
            print_table(["Data", "Point", "Students", *METHODS, "Forecast less linear"], list(rows()))
    if "speed" in parts:
        speed()
