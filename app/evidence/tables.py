from sqlalchemy import (
    JSON,
    BigInteger,
    BindParameter,
    Boolean,
    Column,
    ColumnElement,
    Double,
    ForeignKey,
    Index,
    Integer,
    SmallInteger,
    Table,
    Text,
    literal_column,
    text,
)

from app.kit.db.database import Name, RowId, metadata

_IMPORTED = text("import_id IS NOT NULL")

# The log: one row for each `claims.Claim`, which explains the columns. Rows are appended, and deleted
# only by an erasure or an undo.
evidence = Table(
    "evidence",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False),
    Column("record_id", Name, nullable=False),
    Column("kind", SmallInteger, nullable=False),
    # The id as it was sent. Null in a withdrawal that came before its target.
    Column("student_id", ForeignKey("students.id", ondelete="CASCADE"), key="student_pk"),
    # Not a foreign key: questions go only with their course, and checking that would need another index.
    Column("question_id", RowId, key="question_pk"),
    Column("item", Name),
    Column("score", Double),
    Column("state", SmallInteger),
    Column("likelihood", JSON(none_as_null=True)),
    Column("at", BigInteger, nullable=False),
    Column("at_sent", Boolean, nullable=False),
    Column("import_id", RowId),
    Column("attempt", Text),
    Column("points", Double),
    Column("hints", Integer),
    Column("source", SmallInteger, nullable=False, server_default="0"),
    Column("span", BigInteger),
    Column("test", Text),
    Index("ix_evidence_course", "course_pk", "id"),
    Index("ix_evidence_time", "course_pk", "at"),
    Index("ix_evidence_record", "record_id", "course_pk"),
    # With the source in it, a post finds other sources' claims without reading the student's other posts.
    Index("ix_evidence_student", "student_pk", "source", "id"),
    Index("ix_evidence_import", "import_id", sqlite_where=_IMPORTED, postgresql_where=_IMPORTED),
)

# Imports that are still being stored, or are being undone. Their claims are not in force.
withheld_imports = Table(
    "withheld_imports",
    metadata,
    Column("import_id", RowId, primary_key=True, autoincrement=False),
    Column(
        "course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False, index=True
    ),
)

# The ids that may have several claims on one answer. Other students' claims are read as they stand.
contested_students = Table(
    "contested_students",
    metadata,
    Column(
        "student_id",
        RowId,
        ForeignKey("students.id", ondelete="CASCADE"),
        key="student_pk",
        primary_key=True,
        autoincrement=False,
    ),
    # Drawn anew with each such claim, so that what was worked out before is known to be outdated.
    Column("stamp", BigInteger, nullable=False),
)

# When, and by whom, the correction or void at a row of the log was made.
amendments = Table(
    "amendments",
    metadata,
    Column("student_id", ForeignKey("students.id", ondelete="CASCADE"), key="student_pk", primary_key=True),
    Column("evidence_id", BigInteger, key="row", primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("key_name", Text, nullable=False),
)


def in_course(course_pk: int | BindParameter[int]) -> ColumnElement[bool]:
    """For a query that another column narrows more.

    The sum keeps a planner whose statistics predate the course from walking all of the course's rows.
    """
    return evidence.c.course_pk + literal_column("0") == course_pk
