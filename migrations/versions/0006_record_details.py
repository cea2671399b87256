"""A record's attempt, points and hints."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("evidence", sa.Column("attempt", sa.Text()))
    op.add_column("evidence", sa.Column("points", sa.Double()))
    op.add_column("evidence", sa.Column("hints", sa.Integer()))
