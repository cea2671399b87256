"""The import job: read the whole file, then store it batch by batch."""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection, select

from app.courses.compiled import CompiledCourse, load_compiled
from app.courses.questions import Description, describe_questions, map_questions
from app.courses.schemas import QuestionDocument
from app.courses.tables import questions
from app.courses.versions import lock_course
from app.errors import NotFound, Unavailable
from app.evidence.log import Outcome, Submission, add_evidence, preview_evidence
from app.evidence.records import Record
from app.formats.results import Results
from app.intake.files import history, reading, report
from app.intake.files.aliases import use_earlier_ids
from app.intake.files.records import batches
from app.intake.files.schemas import Counts, ImportOptions
from app.intake.inbox.log import Kind, count_arrivals
from app.intake.inbox.reading import fed_by_xapi
from app.jobs import work
from app.jobs.queue import LeaseLost
from app.jobs.work import Job
from app.students.directory import find_students

_READING_SHARE = 0.2


@contextmanager
def _collector_paused() -> Iterator[None]:
    """An import holds millions of rows without cycles, which the collector would search many times."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_collector_paused()
def run(job: Job) -> work.Ending:
    assert job.course_pk is not None
    course_pk = job.course_pk
    options = ImportOptions(**job.arguments["options"])
    with job.database.read() as connection:
        interrupted = job.lease and history.left_unfinished(connection, course_pk, job.lease.job_id)
    if interrupted:
        _take_back(job, course_pk, interrupted)

    with job.database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        known = set(connection.scalars(select(questions.c.name).where(questions.c.course_pk == course_pk)))
        fed = fed_by_xapi(connection, course_pk)
    results = reading.read_file(job.upload.read(), options, compiled, questions=known, fed_by_xapi=fed)
    mappings = reading.new_mappings(results, compiled)
    mapped = {**compiled.questions, **{question.id: tuple(question.items) for question in mappings}}
    students = {answer.student for answer in results.answers}
    with job.database.read() as connection:
        enrolled = find_students(connection, course_pk, students)
        use_earlier_ids(connection, compiled.course, results.answers, enrolled)
    describe = partial(
        report.describe,
        results,
        dry_run=options.dry_run,
        mapped=mapped,
        students=len(students),
        new_students=len(students) - len(enrolled),
    )

    if options.dry_run:
        outcomes = _preview(job, replace(compiled, questions=mapped), results)
        return describe(outcomes, import_id=None).model_dump(mode="json")

    import_id = job.write(partial(history.begin_import, job=job, format=results.format, quiz=options.quiz))
    try:
        outcomes = _store(job, compiled, results, mappings, import_id)
    except BaseException as error:
        # After these two a queued job runs again, and clears up then.
        if not (job.lease and isinstance(error, LeaseLost | Unavailable)):
            _take_back(job, course_pk, import_id)
        raise
    counts = report.count(outcomes, results)
    changed = counts.accepted + counts.held + counts.regraded + counts.retimed
    result = describe(outcomes, import_id=import_id if changed else None).model_dump(mode="json")

    def finish(connection: Connection) -> work.Result:
        lock_course(connection, course_pk)
        history.note_counts(connection, import_id, counts, done=True)
        if not changed:
            history.forget_import(connection, import_id)
        _tell_inbox(connection, course_pk, counts)
        return result

    return finish


def _preview(job: Job, compiled: CompiledCourse, results: Results) -> Counter[Outcome]:
    outcomes: Counter[Outcome] = Counter()
    for records in _batches(job, compiled, results):
        with job.database.read() as connection:
            submission = Submission(job.caller, compiled.course.pk, records, "replace")
            outcomes.update(preview_evidence(connection, compiled, submission))
    return outcomes


def _store(
    job: Job, compiled: CompiledCourse, results: Results, mappings: Sequence[QuestionDocument], import_id: int
) -> Counter[Outcome]:
    course_pk = compiled.course.pk
    outcomes: Counter[Outcome] = Counter()
    if mappings:
        job.write(lambda connection: map_questions(connection, job.caller, course_pk, mappings))

    def store(connection: Connection, records: list[Record]) -> None:
        outcomes.update(
            add_evidence(connection, Submission(job.caller, course_pk, records, "replace", import_id))
        )
        history.note_counts(connection, import_id, report.count(outcomes, results))

    for records in _batches(job, compiled, results):
        job.write(partial(store, records=records))
    answered = {answer.question for answer in results.answers}
    if texts := {
        name: Description(text) for name, text in results.question_texts.items() if name in answered
    }:
        job.write(lambda connection: describe_questions(connection, course_pk, texts))
    return outcomes


def _batches(job: Job, compiled: CompiledCourse, results: Results) -> Iterator[list[Record]]:
    done = 0
    for records in batches(results, compiled.course.id):
        job.progress(_READING_SHARE + (1 - _READING_SHARE) * done / len(results.answers))
        yield records
        done += len(records)
        gc.collect(0)  # only what this batch left


def _take_back(job: Job, course_pk: int, import_id: int) -> None:
    def take_back(connection: Connection) -> None:
        history.undo_import(connection, job.caller, course_pk, import_id)
        history.forget_import(connection, import_id)

    with suppress(NotFound):  # Somebody has undone it, or deleted the course.
        job.write(take_back)


def _tell_inbox(connection: Connection, course_pk: int, counts: Counts) -> None:
    arrivals = {
        Kind("accepted"): counts.accepted,
        Kind("held"): counts.held,
        Kind("duplicate"): counts.duplicates,
        Kind("regraded"): counts.regraded,
        Kind("ignored", "Rows that an import skipped; its report gives the reasons."): counts.skipped_count,
    }
    count_arrivals(connection, course_pk, source="file", counts=arrivals)
