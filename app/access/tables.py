from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Table, Text

from app.kit.db.database import Name, RowId, metadata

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
