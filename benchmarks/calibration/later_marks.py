"""Does a cell's figure foretell the marks that the student goes on to get on that item?"""

import zlib
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from benchmarks.calibration.courses import Course, by_student, document, header, row, timed_log, untimed_log
from tests.data import read_rows
from tests.server import segment

DRAWS = 3
WEAK_UP_TO = 0.3


class Trial(NamedTuple):
    questions: dict
    kept: list  # The records that the course is given.
    later: dict  # From (student, item) to the mean later mark.
    read_at: dict  # A time for some students. The others are read on the default date.


def is_scored(student):
    """The model's settings were chosen on the other half."""
    return zlib.crc32(student.encode()) % 2 == 1


def cells(questions, records):
    found = defaultdict(list)
    for record in records:
        found[record["student"], questions[record["question"]][0]].append(record)
    return found


def mean_score(records):
    return np.mean([record["score"] for record in records])


def first_answers(name):
    """Of 100 students with 60 answers or more: a cell's first 1 to 6 answers, and then its next 3 to 5."""
    questions, train, test = untimed_log(name)
    questions = {question: on for question, on in questions.items() if len(on) == 1}
    students = [
        [r for r in own if r["question"] in questions] for own in train + test if is_scored(own[0]["student"])
    ]
    students = [own for own in students if len(own) >= 60]
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        records = [record for n in rng.permutation(len(students))[:100] for record in students[n]]
        kept, later = set(), {}
        for cell, own in cells(questions, records).items():
            count = rng.integers(1, 7)
            kept.update(map(id, own[:count]))
            if len(own) >= count + 3:
                later[cell] = mean_score(own[count : count + 5])
        yield Trial(questions, [record for record in records if id(record) in kept], later, {})


def first_half(name):
    questions, records = timed_log(name)
    ambiguous = {entry["student"] for entry in read_rows(f"answer-logs/{name}/ambiguous_students.csv")}
    records = [r for r in records if is_scored(r["student"]) and r["student"] not in ambiguous]
    kept, rest = records[: len(records) // 2], records[len(records) // 2 :]
    later = {cell: mean_score(own) for cell, own in cells(questions, rest).items() if len(own) >= 2}
    yield Trial(questions, kept, later, {})


def post_test(name):
    questions, records = timed_log(name)
    tested = cells(questions, [r for r in timed_log(name, "posttest.csv")[1] if is_scored(r["student"])])
    starts = {own[0]["student"]: own[0]["at"] for own in by_student(own[0] for own in tested.values())}
    later = {cell: own[0]["score"] for cell, own in tested.items()}
    yield Trial(questions, [record for record in records if is_scored(record["student"])], later, starts)


def rivals(trial):
    """Each cell's average, and that average shrunk toward the item's mean plus the student's surplus."""
    given, on_item, surpluses = cells(trial.questions, trial.kept), defaultdict(list), defaultdict(list)
    for (_, item), own in given.items():
        on_item[item] += own
    means = {item: mean_score(own) for item, own in on_item.items()}
    for (student, item), own in given.items():
        surpluses[student] += [record["score"] - means[item] for record in own]
    found = {}
    for (student, item), own in given.items():
        usual = means[item] + sum(surpluses[student]) / (len(surpluses[student]) + 8)
        found[student, item] = mean_score(own), (len(own) * mean_score(own) + 4 * usual) / (len(own) + 4)
    return found


def measure(server, trial):
    course = Course(server, document(trial.questions), by_student(trial.kept))
    course.calibrate()
    read = {each["student"]: each["items"] for each in course.get("mastery", limit=1000)["students"]}
    for student in read.keys() & trial.read_at.keys():
        read[student] = course.get(f"students/{segment(student)}/mastery", at=trial.read_at[student])["items"]
    given = rivals(trial)
    scored = [cell for cell in trial.later if cell in given]
    marks, figures = np.array([trial.later[cell] for cell in scored]), [read[s][item] for s, item in scored]
    mastered = np.array([figure["E"] + figure["F"] for figure in figures])
    guesses = (
        *zip(*map(given.get, scored), strict=True),
        mastered,
        [figure["expected"] for figure in figures],
    )
    correlations = (np.corrcoef(guess, marks)[0, 1] for guess in guesses)
    return len(scored), *correlations, marks[mastered <= WEAK_UP_TO].mean()


def run(server):
    header(
        "Log",
        "Cells",
        "The cell's average",
        "The formula",
        "The figure",
        "`expected`",
        "Later marks of weak cells",
    )
    logs = {
        "assist09": first_answers,
        "statics": first_answers,
        "forget-se": first_half,
        "statistics-cloze": post_test,
    }
    results = []
    for name, trials in logs.items():
        count, *found = np.mean([measure(server, trial) for trial in trials(name)], axis=0)
        results.append(found)
        row(name, f"{count:,.0f}", *found)
    row("Mean", "", *np.mean(results, axis=0))
