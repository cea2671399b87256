"""Concurrent writers, and the check that what they were promised is what is stored."""

import random
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import numpy as np
from sqlalchemy import func, select

from app.courses.compiled import load_compiled
from app.courses.versions import find_course
from app.evidence.reading import read_trails
from app.kit.db.database import Database
from app.mastery.overlays import load_overlays
from app.mastery.tables import overlays
from app.students.directory import list_students
from tests.helpers import answer
from tests.server import ok

_MOST_SECONDS = 120


class Traffic:
    """Posts batches, some of them late, and remembers which were acknowledged."""

    def __init__(self, course, *, seed=0):
        self.course = course
        self.chance = random.Random(seed)
        self.acknowledged = []
        self.unanswered = []
        self.statuses = Counter()

    @contextmanager
    def flowing(self, client, writers=6):
        stop = threading.Event()
        with ThreadPoolExecutor(writers) as pool:
            running = [pool.submit(self._write, client, stop, self.chance.random()) for _ in range(writers)]
            try:
                yield
            finally:
                stop.set()
        for writer in running:
            writer.result()

    def wait_for(self, batches):
        """Until this many more batches are acknowledged."""
        goal, deadline = len(self.acknowledged) + batches, time.monotonic() + _MOST_SECONDS
        while len(self.acknowledged) < goal:
            assert time.monotonic() < deadline, self.statuses
            time.sleep(0.005)

    def check(self, client, database_url):
        """Every acknowledged record is there once, no batch is partial, and overlays equal rebuilds."""
        stored = Counter(record["id"] for record in all_evidence(client, self.course))
        assert set(stored.values()) <= {1}
        assert all(record["id"] in stored for batch in self.acknowledged for record in batch)
        kept = [{record["id"] in stored for record in batch} for batch in self.unanswered]
        assert all(len(fates) == 1 for fates in kept), "part of a batch was stored"
        landed = [batch for batch, fates in zip(self.unanswered, kept, strict=True) if True in fates]
        assert len(stored) == sum(map(len, self.acknowledged + landed))
        assert_overlays_equal_rebuilds(database_url, self.course.rsplit("/", 1)[1])
        return len(stored)

    def _write(self, client, stop, seed):
        chance, deadline = random.Random(seed), time.monotonic() + _MOST_SECONDS
        while not stop.is_set() and time.monotonic() < deadline:
            batch = [
                answer(
                    f"s{chance.randrange(12)}",
                    chance.choice(["q1", "q2", "q3"]),
                    chance.randrange(3) / 2,
                    chance.randrange(600) if chance.random() < 0.02 else None,
                    id=uuid.uuid4().hex,
                )
                for _ in range(chance.choice([1, 1, 3, 40]))
            ]
            try:
                query = {"mastery": chance.random() < 0.3}
                status = client.post(
                    f"{self.course}/evidence", json={"evidence": batch}, params=query
                ).status_code
            except httpx.TransportError:
                status = None
            self.statuses[status] += 1
            (self.acknowledged if status == 200 else self.unanswered).append(batch)
            if status != 200:
                stop.wait(0.05)


def all_evidence(client, course):
    query = {}
    while True:
        page = ok(client.get(f"{course}/evidence", params=query))
        yield from page["evidence"]
        if page["next"] is None:
            return
        query = {"after": page["next"]}


def assert_overlays_equal_rebuilds(database_url, course_name):
    with closing(Database(database_url)) as database, database.read() as connection:
        content = load_compiled(connection, find_course(connection, course_name).pk)
        ids = [student.pk for student in list_students(connection, content.course.pk)[0]]
        assert connection.scalar(select(func.count()).where(overlays.c.student_pk.in_(ids))) > 0
        served = content.model.mastery(load_overlays(database, connection, content, ids))
        rebuilt = content.model.mastery(
            [content.model.overlay(t.records) for t in read_trails(connection, content, ids)]
        )
    np.testing.assert_allclose(served.probabilities, rebuilt.probabilities, rtol=0, atol=1e-9)
    np.testing.assert_array_equal(served.evidence, rebuilt.evidence)


def crash_repeatedly(server, traffic, *, times):
    """SIGKILL the server at a random moment under writes, start it again, and do so `times` times."""
    for _ in range(times):
        with traffic.flowing(server.admin):
            traffic.wait_for(traffic.chance.randrange(5, 40))
            time.sleep(traffic.chance.random() * 0.05)
            server.kill()
        server.start()
