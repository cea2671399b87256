from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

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
    # Drawn anew with `version`, except for new parameters, which change nothing of what the log means.
    Column("content_version", BigInteger, nullable=False, server_default="0"),
    # The last time handed to a record that came without one. It never runs backwards.
    Column("clock", BigInteger, nullable=False),
    Column("calibration", Text),  # Null until a document states it, and then it counts as "auto".
    # From an item's former id to its present one, so that evidence sent under the former still counts.
    Column("renamed", JSON(none_as_null=True)),
    # A deleted course is hidden at once, under a `name` that no request can give, and emptied afterwards.
    Column("deleted", Boolean, nullable=False, server_default=false()),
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
    Column("left_out", Boolean),  # by a teacher, so that its answers do not count
    Column("labels", JSON(none_as_null=True)),
    Column("difficulty", Double),
    Column("guess", Double),
    UniqueConstraint("course_pk", "name"),
)

# The wording, tags and categories from a course's Moodle XML files, for questions that arrive later.
question_banks = Table(
    "question_banks",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("questions", JSON, nullable=False),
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

# For each kind of sheet, the layouts that teachers have confirmed, newest first.
layouts = Table(
    "layouts",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("layouts", JSON, nullable=False),
)
