"""The server's side of jobs: claim one, hand it to a child process, and renew its lease meanwhile."""

import logging
import multiprocessing
import pkgutil
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any

from app.errors import Unavailable
from app.jobs import queue, work
from app.jobs.queue import Lease, LeaseLost
from app.jobs.tables import jobs
from app.kit import times
from app.kit.db.database import Database

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.1
# A child stays for the next job, which spares it seconds of imports, and then gives its memory back.
_IDLE_SECONDS = 60


class Runner:
    """Runs two jobs at a time, so that a long calibration does not hold up a short import.

    Each kind in `background` has a slot of its own instead, and so never delays what a teacher waits for.
    `periodic` names functions of the database, each with its period in seconds. Every server calls them.
    """

    def __init__(
        self,
        database: Database,
        handlers: Mapping[str, str],
        *,
        lease_seconds: float,
        background: Collection[str] = (),
        periodic: Mapping[str, float] | None = None,
    ) -> None:
        awaited = {kind: handler for kind, handler in handlers.items() if kind not in background}
        # The second slot waits a moment before it claims, which leaves a job to the warm first if it is free.
        self._database = database
        self._slots = [
            *(_Slot(database, awaited, lease_seconds, patience) for patience in (0, times.SECOND)),
            *(_Slot(database, {kind: handlers[kind]}, lease_seconds, 0) for kind in background),
        ]
        self._threads: list[_Slot | _Timer] = [
            *self._slots,
            _Timer("wake slots", self._wake_slots, _POLL_SECONDS),
            *(
                _Timer(task, partial(_call_by_name, task, database), seconds)
                for task, seconds in (periodic or {}).items()
            ),
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """End running jobs now, and leave them for the next server to claim."""
        for thread in self._threads:
            thread.stopping.set()
        for slot in self._slots:
            slot.woken.set()
        for thread in self._threads:
            thread.join()

    def _wake_slots(self) -> None:
        """One query serves all the slots, so an idle server costs its database little."""
        with self._database.read() as connection:
            waits = queue.longest_waits(connection)
        for slot in self._slots:
            if slot.wants(waits):
                slot.woken.set()


def _call_by_name(task: str, database: Database) -> None:
    pkgutil.resolve_name(task)(database)


class _Timer(threading.Thread):
    def __init__(self, name: str, task: Callable[[], None], seconds: float) -> None:
        super().__init__(name=name, daemon=True)
        self.stopping = threading.Event()
        self._task, self._seconds = task, seconds

    def run(self) -> None:
        while not self.stopping.wait(self._seconds):
            try:
                with suppress(Unavailable):
                    self._task()
            except Exception:  # This thread must outlive any one failure, or the task would not run again.
                log.exception("periodic task failed", extra={"fields": {"task": self.name}})
                self.stopping.wait(1)


class _Slot(threading.Thread):
    def __init__(
        self, database: Database, handlers: Mapping[str, str], lease_seconds: float, patience: int
    ) -> None:
        super().__init__(daemon=True)
        self.stopping, self.woken = threading.Event(), threading.Event()
        self._database = database
        self._handlers = handlers
        self._lease_seconds = lease_seconds
        self._duration = int(lease_seconds * times.SECOND)
        self._patience = patience
        self._child: ProcessPoolExecutor | None = None

    def wants(self, waits: Mapping[str, int]) -> bool:
        return any(kind in self._handlers and max(wait, 0) >= self._patience for kind, wait in waits.items())

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                if not self.woken.wait(_IDLE_SECONDS):
                    self._end_child()
                self.woken.clear()
                while not self.stopping.is_set() and (lease := self._claim()):
                    self._supervise(lease)
            except Unavailable:
                self.stopping.wait(1)
            except Exception:  # This thread must outlive any one failure, or no job would run again.
                log.exception("job runner failed")
                self._end_child()
                self.stopping.wait(1)
        self._end_child()

    def _claim(self) -> Lease | None:
        with self._database.read() as connection:
            if not self.wants(queue.longest_waits(connection)):
                return None
        return self._database.write(partial(queue.claim, kinds=list(self._handlers), duration=self._duration))

    def _supervise(self, lease: Lease) -> None:
        if self._child is None:
            self._child = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), work.prepare_child)
        running = self._child.submit(work.run_claimed, self._database.url, self._handlers, lease)
        renewed = time.monotonic()
        while not wait([running], timeout=_POLL_SECONDS).done and not self.stopping.is_set():
            if time.monotonic() - renewed > self._lease_seconds / 4:
                self._hold(lease, lease_until=times.now() + self._duration)
                renewed = time.monotonic()
        if not running.done() or running.exception():
            log.warning("job interrupted", extra={"fields": {"job": lease.job_id, "attempt": lease.attempt}})
            self._end_child()
            self._hold(lease, lease_until=0, pauses=jobs.c.pauses + int(self.stopping.is_set()))

    def _hold(self, lease: Lease, **values: Any) -> None:
        with suppress(LeaseLost, Unavailable):
            self._database.write(lambda connection: queue.hold(connection, lease, **values))

    def _end_child(self) -> None:
        if self._child is not None:
            # The executor has no public way to stop a running call before Python 3.14.
            for process in list(self._child._processes.values()):
                process.kill()
            self._child.shutdown()
            self._child = None
