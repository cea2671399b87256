"""Tables of past students: simulated ones, and the UCI files with changes."""

import csv
import io

import numpy as np

from app.grades.options import TrainingOptions, parse_options
from app.grades.training import read_for_training, train
from tests.data import read_rows

BANDS = '{"Distinction": 75, "Merit": 60, "Pass": 45, "Fail": 0}'
OWN = {"target": "Final", "bands": BANDS}


def simulated(count=200, seed=0):
    """Marks out of 100 that follow a hidden ability."""
    random = np.random.default_rng(seed)
    ability = random.normal(58, 15, count)

    def marks(noise):
        return np.clip(ability + random.normal(0, noise, count), 0, 100).round().astype(int).tolist()

    return {
        "Pupil": [f"pupil-{seed}-{number}" for number in range(count)],
        "Gender": random.choice(["girl", "boy"], count).tolist(),
        "Set": random.choice(["Red", "Blue", "Green"], count).tolist(),
        "Days absent": random.poisson(np.exp(3 - ability / 40)).tolist(),
        "Autumn": marks(8),
        "Spring": marks(4),
        "Final": marks(4),
    }


def in_bands(marks, names=("Fail", "Pass", "Merit", "Distinction")):
    return [names[place] for place in np.searchsorted([45, 60, 75], marks, "right")]


def simulated_long(count=60, seed=0):
    random = np.random.default_rng(seed)
    rows = [
        (f"pupil-{student}", f"Week {week}", int(np.clip(ability + random.normal(0, 5), 0, 100)))
        for student, ability in enumerate(random.normal(58, 15, count))
        for week in range(7, 13)
    ]
    random.shuffle(rows)
    return dict(zip(("student", "week", "mark"), map(list, zip(*rows, strict=True)), strict=True))


def uci(subject="por"):
    rows = read_rows(f"uci-student/student-{subject}.csv", delimiter=";")
    return {name: [int(row[name]) if row[name].isdigit() else row[name] for row in rows] for name in rows[0]}


def as_file(columns, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue().encode()


def past(columns, /, **fields):
    data = columns if isinstance(columns, bytes) else as_file(columns)
    return read_for_training(data, parse_options(TrainingOptions, fields))


def trained(columns, algorithm="iwhnb-tuned", **fields):
    return train(past(columns, algorithm=algorithm, **fields), algorithm=algorithm, source="a test")


def roles(columns, /, **fields):
    return {name: given.role for name, given in past(columns, **fields).roles.items()}
