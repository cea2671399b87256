"""One course, and every way in which evidence reaches it, without a server."""

import uuid
from contextlib import closing
from io import BytesIO

import pytest

from app.access.callers import COMMAND_LINE
from app.courses.compiled import load_compiled
from app.courses.documents import save_course
from app.courses.questions import map_questions
from app.courses.schemas import CourseDocument, QuestionDocument
from app.courses.versions import find_course
from app.evidence import amendments, reading
from app.evidence.log import Submission, add_evidence
from app.evidence.schemas import RecordDocument
from app.evidence.syncing import sync_attempts
from app.formats.errors import OptionsNeeded
from app.formats.xapi import read_statements
from app.intake.files import job, undoing
from app.intake.files.schemas import ImportOptions
from app.intake.files.starting import job_arguments
from app.intake.xapi.receiving import deliver
from app.intake.xapi.routing import Place
from app.jobs.work import Job
from app.kit.db.database import Database
from app.kit.db.migrate import migrate
from app.kit.paging import Page
from app.students import aliases
from app.students.directory import list_students
from tests.intake.xapi.statements import answered

SITE = "https://moodle.example.org"


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shared_database(request, tmp_path_factory):
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
    else:
        url = f"sqlite:///{tmp_path_factory.mktemp('database') / 'test.db'}"
    with closing(Database(url)) as opened:
        migrate(opened)
        yield opened


def feed_question(number, quiz=412):
    return f"{SITE}/question/question.php?cmid={quiz}&id={5000 + number}"


def attempt_url(attempt, quiz=412):
    return f"{SITE}/mod/quiz/attempt.php?attempt={attempt}&cmid={quiz}"


def moodle_statement(student, question, right, at, attempt):
    """As Moodle's plugin sends it: without an id, and within its attempt."""
    parent = {"id": attempt, "definition": {"type": "http://adlnet.gov/expapi/activities/attempt"}}
    context = {"contextActivities": {"parent": [parent]}}
    actor = {"mbox": f"mailto:{student}"}
    return answered(question=question, right=right, id=None, timestamp=at, context=context, actor=actor)


def moodle_report(*rows):
    """Each row is a student, the minute past nine in which they finished, and their marks out of 1."""
    questions = ",".join(f"Q. {number} /1.00" for number in range(1, len(rows[0][2]) + 1))
    lines = [f"Last name,First name,Email address,Status,Started,Completed,Duration,Grade/10.00,{questions}"]
    for student, minute, marks in rows:
        started, finished = (f"2 March 2026  {hour}:{minute:02} AM" for hour in (8, 9))
        lines.append(
            f"X,{student},{student},Finished,{started},{finished},1 hour,5,{','.join(map(str, marks))}"
        )
    return "\n".join(lines)


def record(**fields):
    return RecordDocument(**fields).to_record()


class Course:
    """It has the items a, b and c, and does not calibrate itself."""

    def __init__(self, database, name=None):
        self.database, self.name = database, name or uuid.uuid4().hex
        if name is None:
            self.retitle()
        self.pk = self.read(find_course, self.name).pk

    def read(self, function, *arguments, **options):
        with self.database.read() as connection:
            return function(connection, *arguments, **options)

    def write(self, function, *arguments):
        return self.database.write(lambda connection: function(connection, COMMAND_LINE, self.pk, *arguments))

    def retitle(self, **titles):
        items = [{"id": item, "title": titles.get(item)} for item in "abc"]
        save_course(self.database, COMMAND_LINE, self.name, CourseDocument(items=items, calibration="manual"))

    def map(self, questions):
        self.write(
            map_questions, [QuestionDocument(id=name, items=list(items)) for name, items in questions.items()]
        )

    def post(self, *records):
        submission = Submission(COMMAND_LINE, self.pk, [record(**fields) for fields in records])
        return [outcome.value for outcome in self.database.write(lambda c: add_evidence(c, submission))]

    def feed(self, *statements):
        delivery = [(Place(0, place), read) for place, read in enumerate(read_statements(list(statements)))]
        self.write(deliver, delivery)

    def sync(self, student, attempt, *records):
        given = [record(student=student, **fields) for fields in records]
        counts = self.write(sync_attempts, {(student, attempt): given})
        return {outcome.value: count for outcome, count in (+counts).items()}

    def upload(self, text, *, by=COMMAND_LINE, name="marks.csv", progress=lambda _: None, **options):
        arguments = job_arguments(ImportOptions(**{"timezone": "UTC"} | options), name)
        data = BytesIO(text.encode() if isinstance(text, str) else text)
        return job.run(Job(self.database, by, self.pk, arguments, data, progress))

    def asked(self, text, **options):
        """The choices that an upload is refused with."""
        with pytest.raises(OptionsNeeded) as refusal:
            self.upload(text, **options)
        (need,) = refusal.value.needs
        assert need.option == "overlap"
        return [choice.value for choice in need.choices]

    def undo(self, report):
        undoing.undo_import(self.database, COMMAND_LINE, self.pk, report["id"])

    def correct(self, listed, **changes):
        fields = {name: value for name, value in listed.items() if name in ("student", "question", "item")}
        self.write(amendments.correct_record, listed["id"], record(**fields | changes))

    def void(self, listed):
        self.write(amendments.void_record, listed["id"])

    def merge(self, student, alias):
        self.write(aliases.merge, student, [alias])

    def split(self, student, alias):
        self.write(aliases.split, student, alias)

    def records(self, limit=1000):
        found, page = [], Page(limit)
        with self.database.read() as connection:
            while page:
                listed = reading.list_evidence(connection, load_compiled(connection, self.pk), page=page)
                found += [document.model_dump(mode="json", exclude_none=True) for document in listed.evidence]
                page = listed.next and Page(limit, listed.next)
        return found

    def students(self):
        return self.read(list_students, self.pk)[0]

    def scores(self):
        """Each student's scores as the model gets them: by time, and then by arrival."""
        students = self.students()
        with self.database.read() as connection:
            trails = reading.read_trails(
                connection, load_compiled(connection, self.pk), [s.pk for s in students]
            )
        scores = {s.id: trail.records["score"].tolist() for s, trail in zip(students, trails, strict=True)}
        assert (
            sum(map(len, scores.values()))
            == len(self.records())
            == self.read(reading.count_records, self.pk).total()
        )
        return {student: own for student, own in scores.items() if own}
