"""Other people's data, which tests and benchmarks read in place and the repository never holds."""

import csv
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("MASTERYMAP_TEST_DATA", ROOT.parent / "shared" / "data"))


def data_path(relative):
    """The path of a data file. Without it the test skips, and in CI a skip fails the run."""
    path = DATA / relative
    if not path.exists():
        pytest.skip(f"{relative} is not there: set MASTERYMAP_TEST_DATA to the data folder")
    return path


def read_rows(relative, delimiter=","):
    with data_path(relative).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def curriculum(name):
    """Each item of a real curriculum, with its prerequisites as published."""
    prerequisites = {row["item"]: [] for row in read_rows(f"curricula/{name}/nodes.csv")}
    for row in read_rows(f"curricula/{name}/edges.csv"):
        prerequisites[row["item"]].append(row["prerequisite"])
    return prerequisites


def curriculum_document(name):
    """A real curriculum as the body of `PUT /v1/courses/{course}`."""
    return {"items": [{"id": item, "prerequisites": before} for item, before in curriculum(name).items()]}
