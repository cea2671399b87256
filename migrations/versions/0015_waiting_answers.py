"""Answers from an LMS course that no course is tied to wait for an admin."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "met_lms_courses",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("lms_course", Name, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("since_row", sa.BigInteger(), nullable=False),
        _of_a_course("met_lms_courses"),
        sa.PrimaryKeyConstraint("course_id", "lms_course", name=op.f("pk_met_lms_courses")),
    )
    op.create_table(
        "waiting_answers",
        sa.Column("id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("lms_course", Name, nullable=False),
        sa.Column("statement", Name, nullable=False),
        sa.Column("student", Name, nullable=False),
        sa.Column("answer", sa.JSON(), nullable=False),
        _of_a_course("waiting_answers"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_waiting_answers")),
    )
    op.create_index("ix_waiting_answers_course", "waiting_answers", ["course_id", "lms_course", "id"])
    for column in ("statement", "student"):
        op.create_index(op.f(f"ix_waiting_answers_{column}"), "waiting_answers", [column])


def _of_a_course(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_course_id")
    return sa.ForeignKeyConstraint(["course_id"], ["courses.id"], name=name, ondelete="CASCADE")
