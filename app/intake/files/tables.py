from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Integer, Table, Text

from app.kit.db.database import Name, RowId, metadata

# Evidence refers to an import by its id, so an id is never used again.
imports = Table(
    "imports",
    metadata,
    Column("id", RowId, primary_key=True),
    Column(
        "course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", nullable=False, index=True
    ),
    Column("job_id", Name),
    Column("at", BigInteger, nullable=False),
    Column("key_name", Text, nullable=False),
    Column("file_name", Text),
    Column("format", Text, nullable=False),
    Column("quiz", Text),
    Column("status", Text, nullable=False),
    Column("accepted", Integer, nullable=False),
    Column("held", Integer, nullable=False),
    Column("duplicates", Integer, nullable=False),
    Column("regraded", Integer, nullable=False),
    Column("retimed", Integer, nullable=False),
    Column("skipped_count", Integer, nullable=False),
    # The course's newest student and question beforehand. An undo clears away only later ones.
    Column("last_student_id", BigInteger, key="last_student_pk", nullable=False),
    Column("last_question_id", BigInteger, key="last_question_pk", nullable=False),
    Column("conflicts", Integer, nullable=False, server_default="0"),
    Column("last_at", BigInteger),  # the time of its latest answer
    Column("uploader", Text),
    Column("sections", JSON(none_as_null=True)),  # those that the uploader was limited to
    Column("undone_at", BigInteger),
    Column("undone_by", Text),
    Column("report", JSON(none_as_null=True)),
    # The titles that its items had, each with the item's id.
    Column("titles", JSON(none_as_null=True)),
    # A checksum of each name and section that it gave to a new student.
    Column("profiles", JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)
