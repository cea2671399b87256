from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Index, Table, Text

from app.kit.db.database import Name, RowId, metadata

# The LMS courses whose statements came to a course that was tied to none. `undecided.py` has the states.
met_lms_courses = Table(
    "met_lms_courses",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("lms_course", Name, primary_key=True),
    Column("state", Text, nullable=False),
    # The log's newest row when it was first met.
    Column("since_row", BigInteger, nullable=False),
)

# Answers that no teacher is shown until an admin says where their LMS course belongs.
waiting_answers = Table(
    "waiting_answers",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False),
    Column("lms_course", Name, nullable=False),
    Column("statement", Name, nullable=False, index=True),
    Column("student", Name, nullable=False, index=True),
    Column("answer", JSON, nullable=False),
    Index("ix_waiting_answers_course", "course_pk", "lms_course", "id"),
)
