from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Integer, Table

from app.kit.db.database import Name, RowId, metadata

# Rows never change, so a process may keep a model in memory under its id.
grade_models = Table(
    "grade_models",
    metadata,
    Column("position", RowId, primary_key=True),
    Column("id", Name, nullable=False, unique=True),
    Column("subject", Name, nullable=False, index=True),
    Column("version", Integer, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("report", JSON, nullable=False),
    Column("model", JSON, nullable=False),
)

grade_subjects = Table(
    "grade_subjects",
    metadata,
    Column("subject", Name, primary_key=True),
    Column("last_version", Integer, nullable=False),
    # Null means none or, for the default subject, the shipped model.
    Column("active_model", ForeignKey("grade_models.id")),
)

# A comparison's figures. They hold no student's row.
grade_comparisons = Table(
    "grade_comparisons",
    metadata,
    Column("position", RowId, primary_key=True),
    Column("id", Name, nullable=False, unique=True),
    Column("summary", JSON, nullable=False),
    Column("result", JSON, nullable=False),
)
