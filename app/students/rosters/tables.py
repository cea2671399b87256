from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, Table, Text

from app.kit.db.database import RowId, metadata

# The rosters that changed something and have not been undone.
rosters = Table(
    "rosters",
    metadata,
    Column("id", RowId, primary_key=True),
    Column(
        "course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False, index=True
    ),
    Column("at", BigInteger, nullable=False),
    Column("key_name", Text, nullable=False),
    Column("sections", JSON),  # those that its sender was limited to
    Column("added", Integer, nullable=False),
    Column("updated", Integer, nullable=False),
    sqlite_autoincrement=True,
)

# What a roster did to one id. A name or section that it left alone has nothing under "after".
roster_changes = Table(
    "roster_changes",
    metadata,
    Column("roster_id", ForeignKey("rosters.id", ondelete="CASCADE"), primary_key=True),
    Column("student_pk", ForeignKey("students.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("created", Boolean, nullable=False),
    Column("joined", Boolean, nullable=False),
    Column("name_before", Text),
    Column("name_after", Text),
    Column("section_before", Text),
    Column("section_after", Text),
)
