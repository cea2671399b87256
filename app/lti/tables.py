from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Table, Text, UniqueConstraint

from app.kit.db.database import Name, metadata

platforms = Table(
    "lti_platforms",
    metadata,
    Column("id", Name, primary_key=True),
    Column("name", Text),
    Column("issuer", Name, nullable=False),
    Column("client_id", Name, nullable=False),
    Column("deployment_ids", JSON, nullable=False),
    Column("auth_url", Text, nullable=False),
    Column("token_url", Text, nullable=False),
    Column("jwks_url", Text, nullable=False),
    Column("audience", Text),
    Column("sites", JSON, nullable=False),
    UniqueConstraint("issuer", "client_id"),
)

# The single-use addresses that admins paste into an LMS.
registration_links = Table(
    "lti_registration_links",
    metadata,
    Column("digest", Name, primary_key=True),
    Column("sites", JSON, nullable=False),
    Column("made_by", Text, nullable=False),
    Column("expires_at", BigInteger, nullable=False),
)

signing_keys = Table(
    "lti_signing_keys",
    metadata,
    Column("kid", Name, primary_key=True),
    Column("public", JSON, nullable=False),
    Column("sealed_private", Text, nullable=False),
)

used_nonces = Table(
    "lti_used_nonces",
    metadata,
    Column("nonce", Name, primary_key=True),
    Column("expires_at", BigInteger, nullable=False, index=True),
)

# "Context" is LTI's word for the LMS's course.
contexts = Table(
    "lti_contexts",
    metadata,
    Column("id", Name, primary_key=True),
    Column("platform_id", ForeignKey("lti_platforms.id", ondelete="CASCADE"), nullable=False),
    Column("deployment_id", Name, nullable=False),
    Column("context_id", Name, nullable=False),
    Column("title", Text, nullable=False),
    Column("members_url", Text),
    Column("line_items_url", Text),
    Column("scopes", JSON, nullable=False),
    Column("course_id", ForeignKey("courses.id", ondelete="SET NULL"), key="course_pk", unique=True),
    UniqueConstraint("platform_id", "deployment_id", "context_id"),
)

# The people who have launched as a context's teachers.
teachers = Table(
    "lti_teachers",
    metadata,
    Column("context_id", ForeignKey("lti_contexts.id", ondelete="CASCADE"), primary_key=True),
    Column("subject", Name, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("launched_at", BigInteger, nullable=False),
    # The digest of a cookie with which the browser that launched may choose the context's course.
    Column("ticket", Text),
    # Whether a launch gave them their role in the course, so that leaving the LMS course takes it away.
    Column("granted", Boolean, nullable=False),
    # Whether Names and Roles has listed them as a teacher. Moodle lists its non-editing teachers as learners.
    Column("listed", Boolean, nullable=False),
)
