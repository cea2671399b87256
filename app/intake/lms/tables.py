from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, Table, Text

from app.kit.db.database import Name, metadata

# A course has at most one link of each kind, and both lead to the same LMS course.
lms_links = Table(
    "lms_links",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    # The kind of job that keeps the link current.
    Column("kind", Name, primary_key=True),
    Column("site", Name, nullable=False),
    Column("lms_course", Name, nullable=False),
    Column("title", Text, nullable=False),
    Column("due_at", BigInteger, nullable=False, index=True),
    Column("ran_at", BigInteger),
    Column("succeeded_at", BigInteger),
    Column("failures", Integer, nullable=False),
    Column("problem", Text),
    # Counts only, since it outlives any student's erasure.
    Column("report", JSON(none_as_null=True)),
)

# The ids that an LMS has listed. Only these students become inactive when it stops listing them.
lms_students = Table(
    "lms_students",
    metadata,
    Column("student_id", ForeignKey("students.id", ondelete="CASCADE"), key="student_pk", primary_key=True),
    Column(
        "course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False, index=True
    ),
    Column("name", Name, nullable=False),
    Column("listed", Boolean, nullable=False),
    # Digests of the name, groups and other ids last given, so that only a change overrides a teacher's edit.
    Column("told", JSON, nullable=False),
)
