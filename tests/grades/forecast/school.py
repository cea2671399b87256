"""Two small simulated years, loaded through the API."""

from functools import cache

from app.admin.demo.school_year import START, WEEK, simulate_year
from tests.grades.forecast.years import BANDS
from tests.server import ok

SIZE = {"sections": 2, "section_size": 20, "items": 18, "weeks": 12}
FIELDS = {"target": "Exam", "bands": ", ".join(f"{band}={mark}" for band, mark in BANDS.items())}


@cache
def last_year():
    return simulate_year(1, start=START - 52 * WEEK, **SIZE)


@cache
def this_year():
    return simulate_year(2, **SIZE)


def load(client, course, year, *, until=None, title=None):
    ok(client.put(f"/v1/courses/{course}", json=year.course_document() | {"title": title}))
    post(client, course, year.evidence(until=until))


def post(client, course, records):
    ok(client.post(f"/v1/courses/{course}/evidence", json={"evidence": list(records)}))


def mark_sheet(year):
    return "Student,Exam\n" + "".join(map("{},{}\n".format, year.students, year.final_marks))


def upload(client, course, sheet, **fields):
    return client.post(
        f"/v1/courses/{course}/final-marks", files={"file": ("marks.csv", sheet)}, data=FIELDS | fields
    )
