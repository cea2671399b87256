"""Starting a calibration, and listing, reading and activating its versions."""

import numpy as np
from sqlalchemy import Connection, select

from app.access import audit
from app.access.callers import Caller
from app.courses.compiled import learner_items, load_compiled
from app.courses.parameters import activate_parameters
from app.courses.tables import parameter_versions
from app.courses.versions import lock_course
from app.errors import NotFound
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.kit import times
from app.kit.paging import Page, read_page
from app.learner.course import STATES
from app.learner.model import StudentModel, build_model
from app.mastery.calibration.schemas import (
    Activation,
    Calibration,
    CalibrationOptions,
    CalibrationPage,
    CalibrationParameters,
    ItemParameters,
    QuestionParameters,
)


def start_calibration(
    connection: Connection, caller: Caller, course_pk: int, options: CalibrationOptions | None = None
) -> JobStarted:
    course = lock_course(connection, course_pk)
    audit.record(connection, caller, "calibration.start", course=course.id)
    arguments = (options or CalibrationOptions()).model_dump()
    return queue.enqueue(connection, caller, "calibration", course_pk=course_pk, arguments=arguments)


def active_version(connection: Connection, course_pk: int) -> int:
    """0 stands for the defaults."""
    in_use = (parameter_versions.c.course_pk == course_pk) & parameter_versions.c.active
    return connection.scalar(select(parameter_versions.c.number).where(in_use)) or 0


def list_versions(connection: Connection, course_pk: int, *, page: Page | None = None) -> CalibrationPage:
    """Newest first."""
    query = select(*parameter_versions.c["number", "active", "created_at", "report"]).where(
        parameter_versions.c.course_pk == course_pk
    )
    rows, cursor = read_page(
        connection, query, by=parameter_versions.c.number, page=page or Page(), newest_first=True
    )
    versions = [
        Calibration(version=number, active=active, created_at=times.to_datetime(created_at), **report)
        for number, active, created_at, report in rows
    ]
    return CalibrationPage(active=active_version(connection, course_pk), versions=versions, next=cursor)


def activate_version(connection: Connection, caller: Caller, course_pk: int, version: int) -> Activation:
    activate_parameters(connection, caller, course_pk, number=version)
    return Activation(active=version)


def read_parameters(connection: Connection, course_pk: int, version: int) -> CalibrationParameters:
    compiled = load_compiled(connection, course_pk)
    wanted = (parameter_versions.c.course_pk == course_pk) & (parameter_versions.c.number == version)
    parameters = connection.scalar(select(parameter_versions.c.parameters).where(wanted))
    if parameters is None and version != 0:
        raise NotFound(f"Course {compiled.course.id!r} has no calibration {version}.")
    model = build_model(learner_items(compiled.items.values()), compiled.questions, parameters)
    rows = model.parameters.questions[list(QuestionParameters.model_fields)][:-1].tolist()
    return CalibrationParameters(
        version=version,
        items={name: _item_parameters(model, model.item_index[name]) for name in compiled.items},
        questions={
            name: QuestionParameters(difficulty=difficulty, discrimination=discrimination, weight=weight)
            for name, (difficulty, discrimination, weight) in zip(model.questions, rows, strict=True)
        },
    )


def _item_parameters(model: StudentModel, item: int) -> ItemParameters:
    row = model.parameters.items[item]
    derived = model.prerequisites[item] and item not in model.structure.expert_tables
    return ItemParameters(
        prior=dict(zip(STATES, row["prior"], strict=True)),
        right=dict(zip(STATES, 1 / (1 + np.exp(row["difficulty"] - row["logits"])), strict=True)),
        learning=dict(zip(STATES[1:], row["learning"], strict=True)),
        forgetting=dict(zip(STATES[:-1], row["forgetting"], strict=True)),
        prerequisite_strength=row["strength"] if derived else None,
    )
