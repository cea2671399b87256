from sqlalchemy import BigInteger, Column, ForeignKey, Table, Text

from app.kit.db.database import Name, RowId, metadata

reteachings = Table(
    "reteachings",
    metadata,
    Column("id", RowId, primary_key=True),
    Column(
        "course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False, index=True
    ),
    Column("item", Name, nullable=False),
    Column("section", Text),  # Null for the whole class.
    Column("day", Text, nullable=False),  # ISO 8601
    # The start of that day where the teacher is, or the moment of marking if that was on the day itself.
    Column("at", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)
