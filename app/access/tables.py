from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Integer, Table, Text, column, table

from app.kit.db.database import Name, RowId, metadata

# All that the packages below `courses` know of a course: its row number, and the id that users write.
course_ids = table("courses", column("id"), column("name"))

# In every table here, null `sections` means all of them, and a secret is stored only as its `digest`.
keys = Table(
    "keys",
    metadata,
    Column("id", Name, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("from_settings", Boolean, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("sections", JSON(none_as_null=True)),
)

# By the course's id as users write it, so that a key can be made before its course.
key_courses = Table(
    "key_courses",
    metadata,
    Column("key_id", ForeignKey("keys.id", ondelete="CASCADE"), primary_key=True),
    Column("course", Name, primary_key=True),
)

people = Table(
    "people",
    metadata,
    Column("id", Name, primary_key=True),
    Column("name", Text, nullable=False),
    # In lower case. Null for someone whom only an LMS has vouched for.
    Column("email", Name, unique=True),
    Column("admin", Boolean, nullable=False),
    Column("password_hash", Text),
    Column("created_at", BigInteger, nullable=False),
)

# Who a person is to an OpenID Connect provider or an LMS.
identities = Table(
    "identities",
    metadata,
    Column("issuer", Name, primary_key=True),
    Column("subject", Name, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
)

members = Table(
    "members",
    metadata,
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), primary_key=True),
    Column("course", Name, primary_key=True, index=True),
    Column("role", Text, nullable=False),
    Column("sections", JSON(none_as_null=True)),
)

# An invitation ends with the key or the person that made it. The first admin's has no `email`.
invitations = Table(
    "invitations",
    metadata,
    Column("id", Name, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("email", Name),
    Column("admin", Boolean, nullable=False),
    Column("course", Name),
    Column("role", Text),
    Column("sections", JSON(none_as_null=True)),
    Column("key_id", ForeignKey("keys.id", ondelete="CASCADE")),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE")),
    Column("expires_at", BigInteger, nullable=False),
)

# A link to one person's account: to choose how they sign in, or in the demo to go straight in.
account_links = Table(
    "account_links",
    metadata,
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), primary_key=True),
    Column("purpose", Name, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("expires_at", BigInteger, nullable=False),
)

# Kept for any address that was tried, so that a wait says nothing of whether it has an account.
password_tries = Table(
    "password_tries",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("misses", Integer, nullable=False),
    Column("next_at", BigInteger, nullable=False, index=True),
)

# A token ends with its student, and with the key or the person that made it.
student_tokens = Table(
    "student_tokens",
    metadata,
    Column("id", Name, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("course", Name, nullable=False),
    Column("student_pk", RowId, ForeignKey("students.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("key_id", ForeignKey("keys.id", ondelete="CASCADE")),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE")),
    Column("expires_at", BigInteger, nullable=False, index=True),
)

# A sign-in stands for one key, person, student token or student, and ends when that row is deleted.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("key_id", ForeignKey("keys.id", ondelete="CASCADE"), index=True),
    Column("expires_at", BigInteger, nullable=False),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), index=True),
    Column("token_id", ForeignKey("student_tokens.id", ondelete="CASCADE"), index=True),
    Column("student_pk", RowId, ForeignKey("students.id", ondelete="CASCADE"), index=True),
    Column("course", Name),
    # Whether an LMS vouched for the person, which never gives an admin's rights.
    Column("launched", Boolean),
)

# Entries outlive their keys, people and courses, and never name a student. `key_name` also names a person.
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
    Column("person_id", Name),
)
