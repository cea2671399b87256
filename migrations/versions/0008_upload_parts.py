"""A job's file is stored in parts, and a graceful stop no longer counts against a job."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "upload_parts",
        sa.Column("job_id", Name, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_upload_parts_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "position", name=op.f("pk_upload_parts")),
    )
    op.add_column("jobs", sa.Column("pauses", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("job_inputs", sa.Column("upload_size", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("job_inputs", sa.Column("fingerprint", Name))
    op.execute("INSERT INTO upload_parts SELECT job_id, 0, upload FROM job_inputs WHERE length(upload) > 0")
    op.execute("UPDATE job_inputs SET upload_size = length(upload)")
    op.drop_column("job_inputs", "upload")
