from sqlalchemy import BigInteger, Column, ForeignKey, Integer, LargeBinary, Table

from app.kit.db.database import RowId, metadata

# A cache. A row holds while the course's version and the student's revision are those it is stamped
# with, and `data` begins with the model's version. It covers the log up to `last_row`.
overlays = Table(
    "overlays",
    metadata,
    Column(
        "student_id",
        RowId,
        ForeignKey("students.id", ondelete="CASCADE"),
        key="student_pk",
        primary_key=True,
        autoincrement=False,
    ),
    Column("version", BigInteger, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("last_row", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)
