from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text

from app.kit.db.database import Name, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", Name, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", index=True),
    Column("key_id", Name),
    Column("key_name", Text, nullable=False),
    Column("key_role", Text, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("progress", Double, nullable=False),
    # Each claim adds one, so a worker that lost its lease can be told from the one that holds it.
    Column("attempt", Integer, nullable=False),
    # How many of the attempts were ended by a server that was told to stop.
    Column("pauses", Integer, nullable=False, server_default="0"),
    Column("lease_until", BigInteger, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("result", JSON(none_as_null=True)),
    Column("problem", JSON(none_as_null=True)),
    Column("person_id", Name),
    # Those to which the job's starter was limited. The job runs under that limit.
    Column("sections", JSON(none_as_null=True)),
)

# Apart from the job, since SQLite rewrites a whole row to change one column. Deleted when the job ends.
job_inputs = Table(
    "job_inputs",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("arguments", JSON, nullable=False),
    Column("upload_size", BigInteger, nullable=False, server_default="0"),
    # A hash of the whole request, by which a second press of the same button is known.
    Column("fingerprint", Name),
)

upload_parts = Table(
    "upload_parts",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
