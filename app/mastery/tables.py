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

# When each course is next calibrated unasked. A course without a row has never been looked at.
calibration_schedules = Table(
    "calibration_schedules",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    # The course's clock as the last fit saw it. Every write to the course moves the clock on.
    Column("covered", BigInteger, nullable=False, server_default="0"),
    Column("due_at", BigInteger),  # Null until a change has been noticed.
    Column("took", BigInteger, nullable=False, server_default="0"),  # The last fit's microseconds.
    Column("fitted", Integer),  # The last version that was fitted on this course, and not copied to it.
)
