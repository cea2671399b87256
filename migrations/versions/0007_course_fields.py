"""A course's calibration mode, renamed items and deletion; stated question figures, labels and banks."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import RowId

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("courses", sa.Column("calibration", sa.Text()))
    op.add_column("courses", sa.Column("renamed", sa.JSON()))
    op.add_column("courses", sa.Column("deleted", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("questions", sa.Column("difficulty", sa.Double()))
    op.add_column("questions", sa.Column("guess", sa.Double()))
    op.add_column("questions", sa.Column("labels", sa.JSON()))
    op.create_table(
        "question_banks",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("questions", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_question_banks_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("course_id", name=op.f("pk_question_banks")),
    )
