"""LTI platforms, Moodle connections, and what they have brought."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "lti_platforms",
        sa.Column("id", Name, nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("issuer", Name, nullable=False),
        sa.Column("client_id", Name, nullable=False),
        sa.Column("deployment_ids", sa.JSON(), nullable=False),
        sa.Column("auth_url", sa.Text(), nullable=False),
        sa.Column("token_url", sa.Text(), nullable=False),
        sa.Column("jwks_url", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=True),
        sa.Column("sites", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_platforms")),
        sa.UniqueConstraint("issuer", "client_id", name=op.f("uq_lti_platforms_issuer_client_id")),
    )
    op.create_table(
        "lti_registration_links",
        sa.Column("digest", Name, nullable=False),
        sa.Column("sites", sa.JSON(), nullable=False),
        sa.Column("made_by", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_lti_registration_links")),
    )
    op.create_table(
        "lti_signing_keys",
        sa.Column("kid", Name, nullable=False),
        sa.Column("public", sa.JSON(), nullable=False),
        sa.Column("sealed_private", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kid", name=op.f("pk_lti_signing_keys")),
    )
    op.create_table(
        "lti_used_nonces",
        sa.Column("nonce", Name, nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("nonce", name=op.f("pk_lti_used_nonces")),
    )
    op.create_index(op.f("ix_lti_used_nonces_expires_at"), "lti_used_nonces", ["expires_at"], unique=False)
    op.create_table(
        "moodle_sites",
        sa.Column("id", Name, nullable=False),
        sa.Column("url", Name, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_moodle_sites")),
        sa.UniqueConstraint("url", name=op.f("uq_moodle_sites_url")),
    )
    op.create_table(
        "lms_links",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("kind", Name, nullable=False),
        sa.Column("site", Name, nullable=False),
        sa.Column("lms_course", Name, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("ran_at", sa.BigInteger(), nullable=True),
        sa.Column("succeeded_at", sa.BigInteger(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("report", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_lms_links_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("course_id", "kind", name=op.f("pk_lms_links")),
    )
    op.create_index(op.f("ix_lms_links_due_at"), "lms_links", ["due_at"], unique=False)
    op.create_table(
        "lti_contexts",
        sa.Column("id", Name, nullable=False),
        sa.Column("platform_id", Name, nullable=False),
        sa.Column("deployment_id", Name, nullable=False),
        sa.Column("context_id", Name, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("members_url", sa.Text(), nullable=True),
        sa.Column("line_items_url", sa.Text(), nullable=True),
        sa.Column("scopes", sa.JSON(), nullable=False),
        sa.Column("course_id", RowId, nullable=True),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_lti_contexts_course_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name=op.f("fk_lti_contexts_platform_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_contexts")),
        sa.UniqueConstraint("course_id", name=op.f("uq_lti_contexts_course_id")),
        sa.UniqueConstraint(
            "platform_id",
            "deployment_id",
            "context_id",
            name=op.f("uq_lti_contexts_platform_id_deployment_id_context_id"),
        ),
    )
    op.create_table(
        "moodle_connections",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("sealed_token", sa.Text(), nullable=False),
        sa.Column("checkpoints", sa.JSON(), nullable=False),
        sa.Column("labelled_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_moodle_connections_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("course_id", name=op.f("pk_moodle_connections")),
    )
    op.create_table(
        "moodle_questions",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("digest", Name, nullable=False),
        sa.Column("name", Name, nullable=False),
        sa.Column("quiz", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_moodle_questions_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("course_id", "digest", name=op.f("pk_moodle_questions")),
    )
    op.create_table(
        "lms_students",
        sa.Column("student_id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("name", Name, nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("told", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_lms_students_course_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["student_id"], ["students.id"], name=op.f("fk_lms_students_student_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("student_id", name=op.f("pk_lms_students")),
    )
    op.create_index(op.f("ix_lms_students_course_id"), "lms_students", ["course_id"], unique=False)
    op.create_table(
        "lti_teachers",
        sa.Column("context_id", Name, nullable=False),
        sa.Column("subject", Name, nullable=False),
        sa.Column("person_id", Name, nullable=False),
        sa.Column("launched_at", sa.BigInteger(), nullable=False),
        sa.Column("ticket", sa.Text(), nullable=True),
        sa.Column("granted", sa.Boolean(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["context_id"], ["lti_contexts.id"], name=op.f("fk_lti_teachers_context_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name=op.f("fk_lti_teachers_person_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("context_id", "subject", name=op.f("pk_lti_teachers")),
    )
    op.create_index(op.f("ix_lti_teachers_person_id"), "lti_teachers", ["person_id"], unique=False)
    op.create_table(
        "moodle_attempts",
        sa.Column("student_id", RowId, nullable=False),
        sa.Column("quiz", sa.BigInteger(), nullable=False),
        sa.Column("attempt", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.Column("questions", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["student_id"], ["students.id"], name=op.f("fk_moodle_attempts_student_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("student_id", "quiz", "attempt", name=op.f("pk_moodle_attempts")),
    )
