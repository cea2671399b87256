from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, Table, Text

from app.kit.db.database import Name, RowId, metadata

# Counts only, so nothing here is tied to a student.
tallies = Table(
    "inbox_tallies",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("source", Name, primary_key=True),
    Column("outcome", Name, primary_key=True),
    Column("reason", Name, primary_key=True),
    Column("subject", Name, primary_key=True),
    Column("count", BigInteger, nullable=False),
    Column("last_at", BigInteger, nullable=False),
)

rejections = Table(
    "inbox_rejections",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False),
    Column("at", BigInteger, nullable=False),
    Column("reason", Text, nullable=False),
    Column("statement", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("subject", Text, nullable=False),
    # Set only for a student whom the course knows, so that erasing them takes the entry too.
    Column("student_id", ForeignKey("students.id", ondelete="CASCADE"), key="student_pk", index=True),
    Index("ix_inbox_rejections_course", "course_pk", "id"),
)
