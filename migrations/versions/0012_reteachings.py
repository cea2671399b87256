"""Reteachings, and questions that are left out."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("questions", sa.Column("left_out", sa.Boolean(), nullable=True))
    op.create_table(
        "reteachings",
        sa.Column("id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("item", Name, nullable=False),
        sa.Column("section", sa.Text(), nullable=True),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_reteachings_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reteachings")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_reteachings_course_id"), "reteachings", ["course_id"], unique=False)
