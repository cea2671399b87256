"""The calibration job. It reads one snapshot and then holds no transaction, so evidence keeps flowing."""

from sqlalchemy import Connection

from app.access.limits import unlimited
from app.courses.compiled import learner_items, load_compiled
from app.courses.parameters import activate_parameters, add_parameters
from app.courses.versions import lock_course
from app.evidence.reading import read_trails
from app.jobs.work import Ending, Job, Result
from app.learner.conditional_tables import Floats
from app.learner.fitting import accuracy
from app.learner.fitting.calibrate import TooLittleEvidence, calibrate
from app.mastery.calibration.schemas import Accuracy, CalibrationOptions, Report
from app.mastery.calibration.versions import active_version
from app.students.directory import list_students


def run(job: Job) -> Ending:
    course_pk = job.course_pk
    assert course_pk is not None
    options = CalibrationOptions.model_validate(job.arguments)
    with unlimited(job.database).read() as connection:
        compiled = load_compiled(connection, course_pk)
        compared_with = active_version(connection, course_pk)
        students, _ = list_students(connection, course_pk, leavers=True)
        trails = read_trails(connection, compiled, [student.pk for student in students])
    try:
        fitted = calibrate(
            learner_items(compiled.items.values()),
            compiled.questions,
            {student.id: trail.records for student, trail in zip(students, trails, strict=True)},
            current=compiled.parameters,
            replace_tables=options.replace_tables,
            progress=job.progress,
        )
    except TooLittleEvidence as shortage:
        return {"version": None, "active": False, "summary": f"{shortage} Nothing has changed."}
    report = Report(
        students=fitted.students,
        answers=fitted.answers,
        held_out_students=fitted.held_out_students,
        held_out_answers=len(fitted.scores),
        before=_accuracy(fitted.scores, fitted.before),
        after=_accuracy(fitted.scores, fitted.after),
        better=fitted.better,
        replace_tables=options.replace_tables,
    ).model_dump()

    def store(connection: Connection) -> Result:
        lock_course(connection, course_pk)
        undisturbed = active_version(connection, course_pk) == compared_with
        version = add_parameters(connection, course_pk, parameters=fitted.parameters, report=report)
        if not fitted.better:
            verdict = "does not predict held-out students any better, so it is kept but not in use"
        elif not undisturbed:
            verdict = "is kept but not in use, because another version was put to use while it was fitted"
        else:
            verdict = "predicts held-out students better, and is now in use"
            activate_parameters(connection, job.caller, course_pk, number=version)
        active = fitted.better and undisturbed
        return {"version": version, "active": active, "summary": f"Version {version} {verdict}.", **report}

    return store


def _accuracy(scores: Floats, expected: Floats) -> Accuracy:
    return Accuracy(
        log_loss=float(accuracy.log_losses(scores, expected).mean()),
        auc=accuracy.auc(scores, expected),
        calibration_error=accuracy.calibration_error(scores, expected),
    )
