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

ORIGINAL, CORRECTION, VOID = range(3)
_AMENDMENT = text(f"kind != {ORIGINAL}")
_IMPORTED = text("import_id IS NOT NULL")

# No row is ever updated: a correction or a void is a later row with the same `record_id`.
evidence = Table(
    "evidence",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False),
    Column("record_id", Name, nullable=False),
    Column("kind", SmallInteger, nullable=False),
    # The id as it was sent. Null in a void that came before its target.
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
    Index("ix_evidence_course", "course_pk", "id"),
    Index("ix_evidence_record", "record_id", "course_pk"),
    Index("ix_evidence_student", "student_pk", "id"),
    Index(
        "ix_evidence_amendments",
        "course_pk",
        "record_id",
        "kind",
        "id",
        sqlite_where=_AMENDMENT,
        postgresql_where=_AMENDMENT,
    ),
    Index("ix_evidence_import", "import_id", sqlite_where=_IMPORTED, postgresql_where=_IMPORTED),
)


def in_course(course_pk: int | BindParameter[int]) -> ColumnElement[bool]:
    """For a query that another column narrows more.

    The sum keeps a planner whose statistics predate the course from walking all of the course's rows.
    """
    return evidence.c.course_pk + literal_column("0") == course_pk
