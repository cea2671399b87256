"""An import spans many transactions, yet ends up whole or not at all."""

from io import BytesIO

import pytest
from sqlalchemy import func, select

from app.access.callers import COMMAND_LINE
from app.courses.documents import save_course
from app.courses.schemas import CourseDocument
from app.courses.versions import find_course
from app.errors import Conflict, Unavailable
from app.evidence.reading import count_records
from app.evidence.tables import evidence
from app.intake.files import history, job, undoing
from app.intake.files.job import run
from app.intake.files.schemas import ImportOptions
from app.intake.files.starting import job_arguments, start_import
from app.jobs import queue
from app.jobs.work import Job
from app.kit import times
from app.kit.paging import Page
from app.students.directory import list_students

SHEET = ("student,a\n" + "".join(f"s{n},1\n" for n in range(6))).encode()


class Importer:
    def __init__(self, database):
        self.database = database
        save_course(database, COMMAND_LINE, "c", CourseDocument(items=[{"id": "a"}]))
        with database.read() as connection:
            self.course = find_course(connection, "c").pk

    def run(self, midway=lambda: None, lease=None):
        def progress(fraction):
            if fraction > 0.7:
                midway()

        arguments = job_arguments(ImportOptions(), None)
        return run(Job(self.database, COMMAND_LINE, self.course, arguments, BytesIO(SHEET), progress, lease))

    def counting(self):
        with self.database.read() as connection:
            return count_records(connection, self.course).total()

    def state(self):
        with self.database.read() as connection:
            listed = history.list_imports(connection, self.course, page=Page()).imports
            return connection.scalar(select(func.count()).select_from(evidence)), [e.status for e in listed]


@pytest.fixture
def importer(database, monkeypatch):
    monkeypatch.setattr(job, "BATCH", 2)
    return Importer(database)


def failing(error):
    def fail():
        raise error

    return fail


def test_an_import_that_is_stopped_takes_back_what_it_stored(importer):
    with pytest.raises(KeyboardInterrupt):
        importer.run(failing(KeyboardInterrupt))
    assert importer.state() == (0, [])


def test_a_job_that_runs_again_reports_the_whole_file(importer, database):
    start_import(database, COMMAND_LINE, importer.course, BytesIO(SHEET), options=ImportOptions())
    lease = database.write(lambda connection: queue.claim(connection, kinds=["import"], duration=times.DAY))
    with pytest.raises(Unavailable):
        importer.run(failing(Unavailable("gone")), lease)
    assert importer.state() == (4, ["unfinished"])
    assert importer.counting() == 0
    assert importer.run(lease=lease)["accepted"] == 6
    # The worker may also be stopped between the import's last commit and the end of its job.
    assert importer.run(lease=lease)["accepted"] == 6
    assert (importer.state(), importer.counting()) == ((6, ["done"]), 6)


def test_an_import_whose_job_fails_for_good_leaves_nothing(importer, database):
    start_import(database, COMMAND_LINE, importer.course, BytesIO(SHEET), options=ImportOptions())
    lease = database.write(lambda connection: queue.claim(connection, kinds=["import"], duration=times.DAY))
    with pytest.raises(Unavailable):
        importer.run(failing(Unavailable("gone")), lease)
    undoing.clear_abandoned(database)
    assert importer.state() == (4, ["unfinished"])
    database.write(lambda connection: queue.finish(connection, lease, problem={}))
    undoing.clear_abandoned(database)
    assert importer.state() == (0, [])
    with database.read() as connection:
        assert list_students(connection, importer.course)[0] == []


def test_an_undo_stops_a_running_import(importer, database):
    def undo():
        undoing.undo_import(database, COMMAND_LINE, importer.course, 1)

    with pytest.raises(Conflict):
        importer.run(undo)
    assert importer.state() == (0, ["undone"])


def test_record_ids_never_change(importer, database):
    """Schools' databases hold ids made by this recipe, and their next import must find them."""
    importer.run()
    with database.read() as connection:
        assert (
            connection.scalar(select(evidence.c.record_id).order_by(evidence.c.id).limit(1))
            == "f1-ade9ae32c6fc38849509611a7a54"
        )
