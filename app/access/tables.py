from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Table, Text, column, table

from app.kit.db.database import Name, RowId, metadata

# All that the packages below `courses` know of a course: its row number, and the id that users write.
course_ids = table("courses", column("id"), column("name"))

keys = Table(
    "keys",
    metadata,
    Column("id", Name, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("from_settings", Boolean, nullable=False),
    Column("created_at", BigInteger, nullable=False),
)

# By the course's id as users write it, so that a key can be made before its course.
key_courses = Table(
    "key_courses",
    metadata,
    Column("key_id", ForeignKey("keys.id", ondelete="CASCADE"), primary_key=True),
    Column("course", Name, primary_key=True),
)

# Revoking a key deletes its row, and so ends its sign-ins.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("key_id", ForeignKey("keys.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("expires_at", BigInteger, nullable=False),
)

# Entries outlive their keys and courses, and never name a student.
audit_log = Table(
    "audit_log",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("key_id", Name),
    Column("key_name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("course", Name),
    Column("detail", Text, nullable=False),
)
