"""Final marks, the forecasts that learn from them, and kept comparisons of classifiers."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0013"
down_revision = "0012"


def _create(table: str, owner: str, *columns: tuple[str, sa.types.TypeEngine[Any]]) -> None:
    """A table with one row for each course or student, which goes with it."""
    key = f"{owner}_id"
    op.create_table(
        table,
        sa.Column(key, RowId, nullable=False, autoincrement=False),
        *(sa.Column(name, kind, nullable=False) for name, kind in columns),
        sa.ForeignKeyConstraint([key], [f"{owner}s.id"], name=op.f(f"fk_{table}_{key}"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint(key, name=op.f(f"pk_{table}")),
    )


def upgrade() -> None:
    _create("final_mark_schemes", "course", ("scheme", sa.JSON()))
    _create(
        "final_marks",
        "student",
        ("mark", sa.Double()),
        ("written", sa.Text()),
        ("uploaded_at", sa.BigInteger()),
    )
    _create("forecasts", "course", ("learn_from", sa.JSON()), ("stamp", sa.JSON()), ("report", sa.JSON()))
    _create("student_forecasts", "student", ("forecast", sa.JSON()))
    op.create_table(
        "grade_comparisons",
        sa.Column("position", RowId, nullable=False),
        sa.Column("id", Name, nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_grade_comparisons")),
        sa.UniqueConstraint("id", name=op.f("uq_grade_comparisons_id")),
    )
