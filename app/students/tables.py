from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, Table, Text, UniqueConstraint, false

from app.kit.db.database import Name, RowId, metadata

# A row for each id as it was sent. A student is a row without `primary_id`, and the rows that point to it.
students = Table(
    "students",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False),
    Column("name", Name, nullable=False),
    Column("display_name", Text),
    Column("section", Text),
    Column("primary_id", ForeignKey("students.id", ondelete="CASCADE"), index=True),
    # The row that this one was joined to, which a later merge may have made an alias in its turn.
    Column("joined_to", RowId),
    # Counts the changes to the student's past: corrections, voids, merges and undone imports.
    Column("revision", Integer, nullable=False, server_default="0"),
    # When the student left the course. A leaver is in no list, and keeps their evidence.
    Column("left_at", BigInteger),
    # Whether `display_name` and `section` were taken from an alias in a merge. A split gives them back.
    Column("borrowed_name", Boolean, nullable=False, server_default=false()),
    Column("borrowed_section", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("course_pk", "name"),
    sqlite_autoincrement=True,
)

# The section that a student was in until each move. `students.section` is the one since their last move.
past_sections = Table(
    "past_sections",
    metadata,
    Column("student_pk", ForeignKey("students.id", ondelete="CASCADE"), primary_key=True),
    Column("until", BigInteger, primary_key=True),
    Column("section", Text),
)

# A keyed digest of each id that was erased. The rows of a course share their `salt`, and those of one
# student their `erasure`.
erasures = Table(
    "erasures",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("digest", Name, primary_key=True),
    Column("salt", Text, nullable=False),
    Column("erasure", BigInteger, nullable=False),
)
