"""Fitting a course to its stored evidence, and putting the fit to use.

A fit reads one snapshot and then holds no transaction, so evidence keeps flowing.
"""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from app.access.limits import unlimited
from app.courses import parameters as stored
from app.courses.compiled import CompiledCourse, learner_items, load_compiled
from app.courses.versions import hold_course
from app.jobs.work import Ending, Job, Result
from app.kit import times
from app.kit.db.database import Database
from app.learner.course import Item
from app.learner.fitting.calibrate import TooLittleEvidence, fit
from app.learner.model import History, build_model
from app.learner.storage import without_overruled_tables
from app.mastery.calibration import schedule, versions
from app.mastery.calibration.effect import measure_effect
from app.mastery.calibration.schemas import CalibrationOptions, Report
from app.mastery.dates import reading_time
from app.mastery.histories import read_histories
from app.students.directory import list_students


@dataclass(frozen=True)
class _Snapshot:
    compiled: CompiledCourse
    histories: list[History]
    at: int  # The date that figures are read on.
    clock: int
    active: int
    taken_at: int


def refit(database: Database, course_pk: int) -> None:
    """Bring a course that calibrates itself up to date. Call it outside any transaction."""
    database = unlimited(database)
    # The second turn is for when another fit was put to use during the first.
    for _ in range(2):
        with database.read() as connection:
            if not schedule.is_behind(connection, course_pk):
                return
            compiled = load_compiled(connection, course_pk)
            textbook = compiled.model.parameters.course["textbook"][0]
            snapshot = _take_snapshot(connection, compiled, with_evidence=not textbook)
        if _refit_from(database, snapshot):
            return


def run_unasked(job: Job) -> Ending:
    assert job.course_pk is not None
    refit(job.database, job.course_pk)
    return {}


def run_asked(job: Job) -> Ending:
    assert job.course_pk is not None
    course_pk, options = job.course_pk, CalibrationOptions.model_validate(job.arguments)
    with unlimited(job.database).read() as connection:
        snapshot = _take_snapshot(connection, load_compiled(connection, course_pk))
    job.progress(0.2)
    items = learner_items(snapshot.compiled.items.values())
    overruled = [item for item in items if item.table is not None and options.replace_tables]
    try:
        parameters, report = _fit(snapshot, overruled=overruled, automatic=False)
    except TooLittleEvidence as shortage:
        return {"version": None, "active": False, "summary": f"{shortage} Nothing has changed."}

    def store(connection: Connection) -> Result:
        effect = report.effect
        assert effect
        with schedule.covering(connection, course_pk, clock=snapshot.clock, began=snapshot.taken_at) as noted:
            number = stored.add_parameters(
                connection, course_pk, parameters=parameters, report=report.model_dump()
            )
            chosen_meanwhile = versions.active_version(connection, course_pk) != snapshot.active
            if not effect.anchored:
                verdict = "strays too far from the marks, so it is kept but not in use"
            elif chosen_meanwhile and load_compiled(connection, course_pk).calibration == "manual":
                verdict = "is kept but not in use, because another version was put to use while it was fitted"
            else:
                moved = f". It moved {effect.moved:,} of {effect.standings:,} standings"
                verdict = "is now in use" + ("" if job.caller.is_limited else moved)
                stored.activate_parameters(connection, job.caller, course_pk, number=number)
                noted["fitted"] = number
        summary = f"Version {number} {verdict}."
        shown = stored.visible_report(connection, report.model_dump())
        return {"version": number, "active": "fitted" in noted, "summary": summary, **shown}

    return store


def _take_snapshot(
    connection: Connection, compiled: CompiledCourse, *, with_evidence: bool = True
) -> _Snapshot:
    course_pk, taken_at = compiled.course.pk, times.now()
    students = list_students(connection, course_pk, leavers=True)[0] if with_evidence else []
    return _Snapshot(
        compiled,
        list(read_histories(connection, compiled, [student.pk for student in students])),
        at=reading_time(connection, compiled),
        clock=schedule.read_clock(connection, course_pk),
        active=versions.active_version(connection, course_pk),
        taken_at=taken_at,
    )


def _refit_from(database: Database, snapshot: _Snapshot) -> bool:
    """False if the version in use changed meanwhile, and so nothing was stored."""
    compiled, course_pk = snapshot.compiled, snapshot.compiled.course.pk
    items = learner_items(compiled.items.values())
    kept = without_overruled_tables(items, compiled.parameters)
    overruled = [item for item, used in zip(items, kept, strict=True) if item.table != used.table]
    try:
        fitted = _fit(snapshot, overruled=overruled, automatic=True)
    except TooLittleEvidence:
        fitted = None

    def store(connection: Connection) -> bool:
        hold_course(connection, course_pk)
        if versions.active_version(connection, course_pk) != snapshot.active:
            return False
        if not schedule.is_behind(connection, course_pk):
            return True
        with schedule.covering(connection, course_pk, clock=snapshot.clock, began=snapshot.taken_at) as noted:
            if fitted is None:
                # The evidence behind the version in use is gone, as after an undo. A copied version stays.
                if snapshot.active == schedule.last_fitted(connection, course_pk):
                    stored.use_parameters(connection, course_pk, number=0)
            elif fitted[0] != compiled.parameters:
                parameters, report = fitted
                number = stored.add_parameters(
                    connection, course_pk, parameters=parameters, report=report.model_dump()
                )
                if report.effect and report.effect.anchored:
                    stored.use_parameters(connection, course_pk, number=number)
                    noted["fitted"] = number
                versions.forget_old_versions(connection, course_pk)
        return True

    return database.write(store)


def _fit(snapshot: _Snapshot, *, overruled: list[Item], automatic: bool) -> tuple[dict[str, Any], Report]:
    """The parameters as they are stored, and their report. `overruled` items lose their expert's tables."""
    compiled, names = snapshot.compiled, {item.id for item in overruled}
    items = [
        replace(item, table=None) if item.id in names else item
        for item in learner_items(compiled.items.values())
    ]
    model = fit(build_model(items, compiled.questions, stated=compiled.stated), snapshot.histories)
    answers = [
        ((records["score"] >= 0) & (model.widths(records) > 0)).sum() for records, _, _ in snapshot.histories
    ]
    report = Report(
        students=sum(count > 0 for count in answers),
        answers=sum(answers),
        replace_tables=bool(overruled),
        automatic=automatic,
        effect=measure_effect(compiled.model, model, snapshot.histories, at=snapshot.at),
    )
    return model.stored(overruled=overruled), report
