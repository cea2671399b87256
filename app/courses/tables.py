from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, Table, Text, UniqueConstraint

from app.kit.db.database import Name, RowId, metadata

courses = Table(
    "courses",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("name", Name, nullable=False, unique=True),
    Column("title", Text),
    Column("items", JSON, nullable=False),
    # Drawn anew whenever items, mappings or parameters change. It is random and not a count, so that
    # no rolled-back change or restored backup can give two different courses one version.
    Column("version", BigInteger, nullable=False),
    # The last time handed to a record that came without one. It never runs backwards.
    Column("clock", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

external_ids = Table(
    "external_ids",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("external_id", Name, nullable=False, index=True),
)

# Every question that the course has declared or seen. Those that it has only seen have null `items`.
questions = Table(
    "questions",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False),
    Column("name", Name, nullable=False),
    Column("items", JSON(none_as_null=True)),
    Column("position", Integer),
    Column("text", Text),
    Column("parent", Name),
    UniqueConstraint("course_pk", "name"),
)

# At most one of a course's versions is active. With none, the course uses the default parameters.
parameter_versions = Table(
    "parameter_versions",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("active", Boolean, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("report", JSON, nullable=False),
    Column("parameters", JSON, nullable=False),
)
