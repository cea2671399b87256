"""A simulated year, whose truth is known and does not follow the model."""

import numpy as np

from app.admin.demo.school_year import MASTERED_FROM, WEEK, simulate_year
from app.kit import times
from benchmarks.calibration.courses import Course, by_student, header, row

# The model's settings were chosen on seeds from 100 up.
SEEDS = range(12)
WEEKS = {"Mid-year": 20, "The end": 41}


def enrol(server, year):
    course = Course(server, year.course_document())
    course.place({name: year.sections[n] for name, n in zip(year.students, year.section_of, strict=True)})
    return course


def measure(course, year, week):
    at, items = times.to_datetime(year.end_of(week)).isoformat(), [item["id"] for item in year.items]
    read = {each["student"]: each["items"] for each in course.get("mastery", at=at, limit=1000)["students"]}
    figures = np.array(
        [[read[name][item]["E"] + read[name][item]["F"] for item in items] for name in year.students]
    )
    answers = year.answers[year.answers["week"] <= week]
    cell, (marks, counts, seen) = (
        (answers["student"], year.question_item[answers["question"]]),
        np.zeros((3, *figures.shape)),
    )
    np.add.at(marks, cell, answers["score"])
    np.add.at(counts, cell, 1)
    np.maximum.at(seen, cell, answers["at"])
    truth, assessed = year.mastered(week), counts > 0
    by_average = ((marks >= MASTERED_FROM * counts) == truth)[assessed].mean()
    by_figure = ((figures >= 0.5) == truth)[assessed].mean()

    found = []
    for number, section in enumerate(year.sections):
        own = year.section_of == number
        asked = np.flatnonzero(counts[own].sum(axis=0))
        worst = set(asked[year.skill[week][own].mean(axis=0)[asked].argsort()[:5]])
        lowest = asked[(marks[own].sum(axis=0)[asked] / counts[own].sum(axis=0)[asked]).argsort()[:5]]
        listed = course.get("reteach", section=section, at=at, limit=5)["items"]
        found.append(
            [len(worst.intersection(top)) for top in (lowest, [items.index(e["item"]) for e in listed])]
        )
    unseen = assessed & (seen <= year.end_of(week) - 20 * WEEK)
    stale = (figures[unseen].mean(), truth[unseen].mean()) if week > 30 else (np.nan, np.nan)
    return by_average, by_figure, *np.mean(found, axis=0), *stale


def run(server):
    results = {when: [] for when in WEEKS}
    for seed in SEEDS:
        year, sent = simulate_year(seed, course_seed=seed), 0
        course = enrol(server, year)
        for when, week in WEEKS.items():
            records = list(year.evidence(until=year.end_of(week)))
            course.post(by_student(records[sent:]))
            course.calibrate()
            results[when].append(measure(course, year, week))
            sent = len(records)
    called, worst, unseen = "Called rightly", "Of the five worst items", "Unseen for 20 weeks"
    header(
        "When",
        f"{called}: average",
        "figure",
        f"{worst}: average",
        "reteach list",
        f"{unseen}: figure",
        "truth",
    )
    for when, found in results.items():
        row(when, *np.mean(found, axis=0))
