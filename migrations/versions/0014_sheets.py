"""A course's remembered layouts, and what each roster changed."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import RowId

revision = "0014"
down_revision = "0013"


def _key(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{target}.id"], name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE"
    )


def upgrade() -> None:
    op.create_table(
        "layouts",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("layouts", sa.JSON(), nullable=False),
        _key("layouts", "course_id", "courses"),
        sa.PrimaryKeyConstraint("course_id", "kind", name=op.f("pk_layouts")),
    )
    op.create_table(
        "rosters",
        sa.Column("id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("key_name", sa.Text(), nullable=False),
        sa.Column("sections", sa.JSON()),
        sa.Column("added", sa.Integer(), nullable=False),
        sa.Column("updated", sa.Integer(), nullable=False),
        _key("rosters", "course_id", "courses"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rosters")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_rosters_course_id"), "rosters", ["course_id"])
    op.create_table(
        "roster_changes",
        sa.Column("roster_id", RowId, nullable=False),
        sa.Column("student_pk", RowId, nullable=False),
        sa.Column("created", sa.Boolean(), nullable=False),
        sa.Column("joined", sa.Boolean(), nullable=False),
        sa.Column("name_before", sa.Text()),
        sa.Column("name_after", sa.Text()),
        sa.Column("section_before", sa.Text()),
        sa.Column("section_after", sa.Text()),
        _key("roster_changes", "roster_id", "rosters"),
        _key("roster_changes", "student_pk", "students"),
        sa.PrimaryKeyConstraint("roster_id", "student_pk", name=op.f("pk_roster_changes")),
    )
    op.create_index(op.f("ix_roster_changes_student_pk"), "roster_changes", ["student_pk"])
