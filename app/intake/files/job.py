"""The import job: read the whole file, store it batch by batch, and put it in force with the last commit."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import Connection

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import CompiledCourse, compiled_version, load_compiled
from app.courses.questions import Description, describe_questions, map_questions
from app.courses.versions import lock_course, reserve_times
from app.errors import NotFound, Unavailable
from app.evidence.claims import MARK, OLDER_MARK
from app.evidence.log import append_claims
from app.evidence.reading import has_more_rows
from app.formats.results import Answer, Results
from app.intake.files import history, reading, undoing
from app.intake.files.comparing import BATCH
from app.intake.files.planning import Plan, plan_import
from app.intake.files.records import time_span, to_claims
from app.intake.files.schemas import Counts, ImportOptions
from app.intake.inbox.log import Kind, count_arrivals
from app.jobs import work
from app.jobs.queue import LeaseLost, enqueue_once
from app.jobs.work import Job
from app.kit.db.database import chunks
from app.students.directory import student_rows

_READING_SHARE = 0.3
# A fit takes about 3 s for each 100,000 answers. Past either size it follows as a job of its own.
_LARGE_FILE, _LARGE_COURSE = 150_000, 500_000


@contextmanager
def _collector_paused() -> Iterator[None]:
    """An import holds millions of rows without cycles, which the collector would search many times."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def run(job: Job) -> work.Ending:
    assert job.course_pk is not None
    course_pk = job.course_pk
    options = ImportOptions(**job.arguments["options"])
    with job.database.read() as connection:
        earlier_run = job.lease and history.begun_by(connection, course_pk, job.lease.job_id)
    if earlier_run and earlier_run.status == "done":
        report: work.Result = earlier_run.report
    else:
        if earlier_run:
            undoing.take_back(job.database, course_pk, earlier_run.id)
        report = _import(job, course_pk, options)
    if report["id"]:
        _refit(job, course_pk, new=report["accepted"] + report["held"])
    return report


@_collector_paused()
def _import(job: Job, course_pk: int, options: ImportOptions) -> work.Result:
    results = reading.read_file(job.database, course_pk, job.upload, options)
    job.progress(_READING_SHARE / 2)
    with job.database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        plan = plan_import(connection, job.caller, compiled, results, options)
    if options.dry_run:
        return plan.report.model_dump(mode="json")

    import_id = _store(job, course_pk, results, plan) if plan.is_needed else None
    report = plan.report.model_copy(update={"id": import_id})

    def finish(connection: Connection) -> work.Result:
        course = lock_course(connection, course_pk)
        if plan.mappings:
            map_questions(connection, job.caller, course_pk, plan.mappings)
        answered = {answer.question for answer in results.answers} if results.question_texts else ()
        texts = {name: Description(text) for name, text in results.question_texts.items() if name in answered}
        describe_questions(connection, course_pk, texts)
        reading.keep_details(connection, course_pk, results)
        if import_id:
            history.finish_import(connection, course, report, titles=_titles(compiled, results))
            audit.record(
                connection,
                job.caller,
                "evidence.add",
                course=course.id,
                detail=f"{len(results.answers)} records",
            )
        _tell_inbox(connection, course_pk, report)
        return report.model_dump(mode="json")

    return job.write(finish)


def _refit(job: Job, course_pk: int, *, new: int) -> None:
    """The figures are final when the job ends, unless the fit would keep the teacher waiting long."""
    with job.database.read() as connection:
        is_large = new > _LARGE_FILE or has_more_rows(connection, course_pk, _LARGE_COURSE)
    if is_large and job.lease:
        job.write(partial(_queue_refit, caller=job.caller, course_pk=course_pk))
        return
    # The fit needs numba, which a dry run is spared.
    from app.mastery.calibration.refit import refit

    refit(job.database, course_pk)


def _queue_refit(connection: Connection, *, caller: Caller, course_pk: int) -> None:
    lock_course(connection, course_pk)
    enqueue_once(connection, caller, "self-calibration", course_pk=course_pk)


def _store(job: Job, course_pk: int, results: Results, plan: Plan) -> int:
    """Store the claims, withheld, and give the import's id."""
    import_id = job.write(partial(history.begin_import, job=job, format=results.format, quiz=plan.quiz))
    span, kind = time_span(results.answers), OLDER_MARK if plan.is_older else MARK

    def store(connection: Connection, answers: Sequence[Answer]) -> None:
        course, receipts = reserve_times(connection, course_pk, count=len(answers))
        history.require_unfinished(connection, import_id)
        for name in plan.joining.keys() & {answer.student for answer in answers}:
            student_rows(connection, course_pk, [name], section=plan.joining[name])
        claims = to_claims(
            answers, receipts, course=course.id, quiz=plan.quiz, span=span, kind=kind, import_id=import_id
        )
        append_claims(connection, compiled_version(connection, course), claims)

    try:
        for number, answers in enumerate(chunks(results.answers, BATCH)):
            job.progress(_READING_SHARE + (1 - _READING_SHARE) * number * BATCH / len(results.answers))
            job.write(partial(store, answers=answers))
            gc.collect(0)  # only what this batch left
    except BaseException as error:
        # After these two a queued job runs again, and clears up then.
        if not (job.lease and isinstance(error, LeaseLost | Unavailable)):
            with suppress(NotFound):  # Somebody has deleted the course.
                undoing.take_back(job.database, course_pk, import_id)
        raise
    return import_id


def _titles(compiled: CompiledCourse, results: Results) -> dict[str, str]:
    """The file may have named these items by title, and must still find them after a change of title."""
    named = {answer.item for answer in results.answers}
    return {item.title: item.id for item in compiled.items.values() if item.title and item.id in named}


def _tell_inbox(connection: Connection, course_pk: int, counts: Counts) -> None:
    arrivals = {
        Kind("accepted"): counts.accepted,
        Kind("held"): counts.held,
        Kind("duplicate"): counts.duplicates,
        Kind("regraded"): counts.regraded,
        Kind("ignored", "Rows that an import skipped; its report gives the reasons."): counts.skipped_count,
    }
    count_arrivals(connection, course_pk, source="file", counts=arrivals)
