"""Short ways to fill a class and to ask about it."""

from datetime import UTC, datetime, timedelta

from app.kit import times
from app.kit.db.database import chunks
from tests.helpers import post
from tests.server import ok


def day(number):
    """09:00 UTC, so many days after 2 March 2026."""
    return (datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(days=number)).isoformat()


def quiz(students, item, score, at=None, times=3):
    return [
        {"student": s, "item": item, "score": score, "at": at or day(0)}
        for s in students
        for _ in range(times)
    ]


def get(server, course, path, **query):
    return ok(server.admin.get(f"{course}/{path}", params=query))


def names(students):
    return "".join(student["student"] for student in students)


def tally(entry):
    return entry["weak"], entry["unclear"], entry["secure"], entry["not_assessed"]


def enrol(server, course, **sections):
    for section, students in sections.items():
        for student in students:
            ok(server.admin.put(f"{course}/students/{student}", json={"section": section}))


def load_year(server, course, year, *, until=None, calibrate=True):
    """Put a simulated year into a course, with its reteachings marked."""
    ok(server.admin.put(course, json=year.course_document()))
    for student, section in zip(year.students, year.section_of, strict=True):
        ok(server.admin.put(f"{course}/students/{student}", json={"section": year.sections[section]}))
    for some in chunks(list(year.evidence(until=until)), 10_000):
        post(server.admin, course, *some)
    if calibrate:
        server.result(server.admin.post(f"{course}/calibration"))
    for lesson in year.reteachings:
        if until is None or lesson.at <= until:
            sent = {"item": year.items[lesson.item]["id"], "section": year.sections[lesson.section]}
            date = times.to_datetime(lesson.at).date().isoformat()
            ok(server.admin.post(f"{course}/reteachings", json=sent | {"date": date}))
