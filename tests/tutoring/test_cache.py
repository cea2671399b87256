"""The class's cached records equal a fresh reading of the log, whatever has happened since."""

import random

import numpy as np

from app.courses.compiled import load_compiled
from app.evidence.reading import read_trails
from app.tutoring.classes.cache import read_windows, student_keys
from tests.evidence.sources import Course
from tests.helpers import answer


def assert_cache_is_current(school, connection):
    compiled, students = load_compiled(connection, school.pk), school.students()
    cached = read_windows(connection, compiled, student_keys(connection, compiled, students))
    fresh = read_trails(connection, compiled, [student.pk for student in students])
    for records, trail in zip(cached, fresh, strict=True):
        for field in ("at", "question", "score"):
            np.testing.assert_array_equal(records[field], trail.records[field])


def test_late_records_corrections_and_merges_reach_the_cache(database):
    school, chance = Course(database), random.Random(0)
    school.map({"q": "a", "r": "b"})
    school.post(*(answer(name, "q", 1, 5) for name in "xyz"))
    for turn in range(30):
        school.post(answer(chance.choice("xyz"), chance.choice("qr"), turn / 30, chance.randrange(9)))
        if turn % 7 == 3:
            school.correct(chance.choice(school.records()), score=0.99)
        if turn % 9 == 4:
            school.void(chance.choice(school.records()))
        if turn in (10, 20):
            (school.merge if turn == 10 else school.split)("x", "y")
        if chance.random() < 0.7:
            school.read(lambda connection: assert_cache_is_current(school, connection))


def test_an_earlier_snapshot_does_not_see_what_a_later_one_cached(database):
    school = Course(database)
    school.map({"q": "a"})
    school.post(answer("x", "q", 1, 1))
    with database.read() as earlier:
        load_compiled(earlier, school.pk)
        school.post(answer("x", "q", 0, 2))
        school.read(lambda connection: assert_cache_is_current(school, connection))
        assert_cache_is_current(school, earlier)
