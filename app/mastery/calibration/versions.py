"""Listing, reading and activating the versions of a course's calibration."""

import numpy as np
from sqlalchemy import Connection, delete, select

from app.access.callers import Caller
from app.courses.compiled import learner_items, load_compiled
from app.courses.parameters import activate_parameters, set_calibration, visible_report
from app.courses.tables import parameter_versions
from app.errors import Conflict, NotFound
from app.kit import times
from app.kit.paging import Page, read_page
from app.learner.course import STATES
from app.learner.estimates import half_life
from app.learner.model import StudentModel, build_model
from app.learner.parameters import ANCHORS
from app.mastery.calibration.schemas import (
    Activation,
    Calibration,
    CalibrationPage,
    CalibrationParameters,
    ItemParameters,
    QuestionParameters,
)

KEPT_AUTOMATIC = 5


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
    return CalibrationPage(
        calibration=load_compiled(connection, course_pk).calibration,
        active=active_version(connection, course_pk),
        versions=[
            Calibration(
                version=number,
                active=active,
                created_at=times.to_datetime(created_at),
                **visible_report(connection, report),
            )
            for number, active, created_at, report in rows
        ],
        next=cursor,
    )


def activate_version(connection: Connection, caller: Caller, course_pk: int, version: int) -> Activation:
    """The course becomes manual, or the next fit would undo the choice."""
    _check_usable(connection, course_pk, version)
    activate_parameters(connection, caller, course_pk, number=version)
    set_calibration(connection, caller, course_pk, "manual")
    return Activation(active=version)


def forget_old_versions(connection: Connection, course_pk: int) -> None:
    """Versions that somebody asked for are all kept."""
    own = parameter_versions.c.course_pk == course_pk
    rows = connection.execute(select(*parameter_versions.c["number", "report"]).where(own))
    old = sorted(number for number, report in rows if report.get("automatic"))[:-KEPT_AUTOMATIC]
    connection.execute(
        delete(parameter_versions).where(
            own, parameter_versions.c.number.in_(old), ~parameter_versions.c.active
        )
    )


def read_parameters(connection: Connection, course_pk: int, version: int) -> CalibrationParameters:
    _check_usable(connection, course_pk, version)
    compiled = load_compiled(connection, course_pk)
    wanted = (parameter_versions.c.course_pk == course_pk) & (parameter_versions.c.number == version)
    parameters = connection.scalar(select(parameter_versions.c.parameters).where(wanted))
    model = build_model(
        learner_items(compiled.items.values()), compiled.questions, parameters, stated=compiled.stated
    )
    links = model.parameters.links
    eases = np.add.reduceat(links["ease"] + links["stated_ease"], model.starts[:-1]) / np.diff(model.starts)
    return CalibrationParameters(
        version=version,
        half_life_days=half_life(model.parameters),
        items={name: _item_parameters(model, model.item_index[name]) for name in compiled.items},
        questions={
            name: QuestionParameters(difficulty=0 - ease)
            for name, ease in zip(model.questions, eases, strict=False)
        },
    )


def _check_usable(connection: Connection, course_pk: int, version: int) -> None:
    if version == 0:
        return
    wanted = (parameter_versions.c.course_pk == course_pk) & (parameter_versions.c.number == version)
    report = connection.scalar(select(parameter_versions.c.report).where(wanted))
    if report is None:
        raise NotFound(f"This course has no calibration {version}.")
    if report.get("retired"):
        raise Conflict(
            f"Calibration {version} is retired: it was fitted for the student model of release 0.1.0."
        )


def _item_parameters(model: StudentModel, item: int) -> ItemParameters:
    row = model.parameters.items[item]
    derived = model.prerequisites[item] and item not in model.structure.expert_tables
    return ItemParameters(
        prior=dict(zip(STATES, row["prior"], strict=True)),
        right=dict(zip(STATES, ANCHORS, strict=True)),
        growth=row["growth"],
        prerequisite_strength=row["strength"] if derived else None,
    )
