from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Table, Text

from app.kit.db.database import Name, metadata

# The sites that an admin has registered, each by the address that it calls itself.
moodle_sites = Table(
    "moodle_sites",
    metadata,
    Column("id", Name, primary_key=True),
    Column("url", Name, nullable=False, unique=True),
)

moodle_connections = Table(
    "moodle_connections",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("sealed_token", Text, nullable=False),
    # Each quiz's checkpoint, by its id.
    Column("checkpoints", JSON, nullable=False),
    # When competencies, categories and tags were last read. 0 while there are questions newer than that.
    Column("labelled_at", BigInteger, nullable=False),
)

# The stored attempts. Like the questions, they outlast a connection, so a new one adds nothing.
moodle_attempts = Table(
    "moodle_attempts",
    metadata,
    Column("student_id", ForeignKey("students.id", ondelete="CASCADE"), key="student_pk", primary_key=True),
    Column("quiz", BigInteger, primary_key=True),
    Column("attempt", BigInteger, primary_key=True),
    # Moodle's time of modification and sum of marks. Null if it may change again without showing in them.
    Column("stamp", Text),
    # The question at each position.
    Column("questions", JSON, nullable=False),
)

# The id that we gave to each wording of a quiz's questions.
moodle_questions = Table(
    "moodle_questions",
    metadata,
    Column("course_id", ForeignKey("courses.id", ondelete="CASCADE"), key="course_pk", primary_key=True),
    Column("digest", Name, primary_key=True),
    Column("name", Name, nullable=False),
    Column("quiz", BigInteger, nullable=False),
)
