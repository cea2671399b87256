"""Each course's inbox."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "inbox_tallies",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("source", Name, nullable=False),
        sa.Column("outcome", Name, nullable=False),
        sa.Column("reason", Name, nullable=False),
        sa.Column("subject", Name, nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint(
            "course_id", "source", "outcome", "reason", "subject", name="pk_inbox_tallies"
        ),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_inbox_tallies_course_id", ondelete="CASCADE"
        ),
    )
    op.create_table(
        "inbox_rejections",
        sa.Column("id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("statement", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("student_id", RowId, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_inbox_rejections"),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name="fk_inbox_rejections_course_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["student_id"], ["students.id"], name="fk_inbox_rejections_student_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_inbox_rejections_course", "inbox_rejections", ["course_id", "id"])
    op.create_index("ix_inbox_rejections_student_id", "inbox_rejections", ["student_id"])
