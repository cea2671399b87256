"""Grade models, and each subject's active one."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "grade_models",
        sa.Column("position", RowId, nullable=False),
        sa.Column("id", Name, nullable=False),
        sa.Column("subject", Name, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("model", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("pk_grade_models")),
        sa.UniqueConstraint("id", name=op.f("uq_grade_models_id")),
    )
    op.create_index(op.f("ix_grade_models_subject"), "grade_models", ["subject"], unique=False)
    op.create_table(
        "grade_subjects",
        sa.Column("subject", Name, nullable=False),
        sa.Column("last_version", sa.Integer(), nullable=False),
        sa.Column("active_model", Name, nullable=True),
        sa.ForeignKeyConstraint(
            ["active_model"], ["grade_models.id"], name=op.f("fk_grade_subjects_active_model")
        ),
        sa.PrimaryKeyConstraint("subject", name=op.f("pk_grade_subjects")),
    )
