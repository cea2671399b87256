"""Courses calibrate themselves, and the calibrations of release 0.1.0 are retired."""

import secrets
import time

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import RowId

revision = "0010"
down_revision = "0009"

_versions = sa.table(
    "parameter_versions",
    sa.column("course_id"),
    sa.column("number"),
    sa.column("active", sa.Boolean()),
    sa.column("report", sa.JSON()),
)
_JOB = {"kind": "calibration", "key_name": "Upgrade", "key_role": "admin", "status": "queued"}
_JOB_NUMBERS = {"progress": 0, "attempt": 0, "lease_until": 0}


def upgrade() -> None:
    op.add_column(
        "courses", sa.Column("content_version", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.execute("UPDATE courses SET content_version = version")
    op.create_table(
        "calibration_schedules",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("covered", sa.BigInteger(), nullable=False, server_default="0"),
        sa.Column("due_at", sa.BigInteger()),
        sa.Column("took", sa.BigInteger(), nullable=False, server_default="0"),
        sa.Column("fitted", sa.Integer()),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_calibration_schedules_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("course_id", name=op.f("pk_calibration_schedules")),
    )
    connection = op.get_bind()
    for course, number, active, report in connection.execute(sa.select(_versions)).all():
        this = (_versions.c.course_id == course) & (_versions.c.number == number)
        connection.execute(
            _versions.update().where(this).values(active=False, report=report | {"retired": True})
        )
        if active:
            _queue_calibration(course, replace_tables=report["replace_tables"])


def _queue_calibration(course: int, *, replace_tables: bool) -> None:
    """As a job, since a course of expert tables is not calibrated unasked."""
    job = {"id": secrets.token_hex(12), "course_id": course, "created_at": time.time_ns() // 1000}
    job |= _JOB | _JOB_NUMBERS
    op.execute(sa.table("jobs", *map(sa.column, job)).insert().values(job))
    inputs = sa.table("job_inputs", sa.column("job_id"), sa.column("arguments", sa.JSON()))
    op.execute(inputs.insert().values(job_id=job["id"], arguments={"replace_tables": replace_tables}))
