"""The reference data as tables."""

import json

import numpy as np

from app.bayes import Column, Table, table_from_columns
from app.bayes.table import align
from tests.data import data_path, read_rows


def weka_split(name):
    rows = read_rows(f"weka-reference/{name}.csv")
    levels = json.loads(data_path("weka-reference/levels.json").read_text())
    columns = tuple(Column(name, tuple(levels[name])) for name in rows[0] if name != "class")
    return Table(columns, align(rows, columns)), [row["class"] for row in rows]


def weka_probabilities(name):
    return np.loadtxt(data_path(f"weka-reference/{name}.csv"), delimiter=",", skiprows=1)


def school(subject):
    """The attributes of a UCI school file, and the band of G3 from 0 (A) to 4 (E)."""
    rows = read_rows(f"uci-student/student-{subject}.csv", delimiter=";")
    cells = {name: [int(row[name]) if row[name].isdigit() else row[name] for row in rows] for name in rows[0]}
    bands = 4 - np.digitize(cells.pop("G3"), [10, 12, 14, 16])
    return table_from_columns(cells), bands
