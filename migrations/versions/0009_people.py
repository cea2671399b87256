"""People, their roles and sign-ins, student tokens, and students' moves."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "password_tries",
        sa.Column("digest", Name, nullable=False),
        sa.Column("misses", sa.Integer(), nullable=False),
        sa.Column("next_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_password_tries")),
    )
    op.create_index(op.f("ix_password_tries_next_at"), "password_tries", ["next_at"], unique=False)
    op.create_table(
        "people",
        sa.Column("id", Name, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("email", Name, nullable=True),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_people")),
        sa.UniqueConstraint("email", name=op.f("uq_people_email")),
    )
    op.create_table(
        "account_links",
        sa.Column("person_id", Name, nullable=False),
        sa.Column("purpose", Name, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name=op.f("fk_account_links_person_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("person_id", "purpose", name=op.f("pk_account_links")),
        sa.UniqueConstraint("digest", name=op.f("uq_account_links_digest")),
    )
    op.create_table(
        "identities",
        sa.Column("issuer", Name, nullable=False),
        sa.Column("subject", Name, nullable=False),
        sa.Column("person_id", Name, nullable=False),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name=op.f("fk_identities_person_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("issuer", "subject", name=op.f("pk_identities")),
    )
    op.create_index(op.f("ix_identities_person_id"), "identities", ["person_id"], unique=False)
    op.create_table(
        "invitations",
        sa.Column("id", Name, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("email", Name, nullable=True),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.Column("course", Name, nullable=True),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("sections", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("key_id", Name, nullable=True),
        sa.Column("person_id", Name, nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["key_id"], ["keys.id"], name=op.f("fk_invitations_key_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name=op.f("fk_invitations_person_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_invitations")),
        sa.UniqueConstraint("digest", name=op.f("uq_invitations_digest")),
    )
    op.create_table(
        "members",
        sa.Column("person_id", Name, nullable=False),
        sa.Column("course", Name, nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("sections", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name=op.f("fk_members_person_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("person_id", "course", name=op.f("pk_members")),
    )
    op.create_index(op.f("ix_members_course"), "members", ["course"], unique=False)
    op.create_table(
        "past_sections",
        sa.Column("student_pk", RowId, nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("section", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["student_pk"], ["students.id"], name=op.f("fk_past_sections_student_pk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("student_pk", "until", name=op.f("pk_past_sections")),
    )
    op.create_table(
        "student_tokens",
        sa.Column("id", Name, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("course", Name, nullable=False),
        sa.Column("student_pk", RowId, nullable=False),
        sa.Column("key_id", Name, nullable=True),
        sa.Column("person_id", Name, nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["key_id"], ["keys.id"], name=op.f("fk_student_tokens_key_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["person_id"], ["people.id"], name=op.f("fk_student_tokens_person_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["student_pk"], ["students.id"], name=op.f("fk_student_tokens_student_pk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_student_tokens")),
        sa.UniqueConstraint("digest", name=op.f("uq_student_tokens_digest")),
    )
    op.create_index(op.f("ix_student_tokens_expires_at"), "student_tokens", ["expires_at"], unique=False)
    op.create_index(op.f("ix_student_tokens_student_pk"), "student_tokens", ["student_pk"], unique=False)
    op.add_column("students", sa.Column("left_at", sa.BigInteger()))
    for table in ("audit_log", "jobs"):
        op.add_column(table, sa.Column("person_id", Name))
    for table in ("keys", "jobs"):
        op.add_column(table, sa.Column("sections", sa.JSON(none_as_null=True)))
    with op.batch_alter_table("sign_ins") as sign_ins:
        sign_ins.alter_column("key_id", existing_type=Name, nullable=True)
        sign_ins.add_column(sa.Column("course", Name))
        sign_ins.add_column(sa.Column("launched", sa.Boolean()))
        for column, kind, target in (
            ("person_id", Name, "people"),
            ("token_id", Name, "student_tokens"),
            ("student_pk", RowId, "students"),
        ):
            sign_ins.add_column(sa.Column(column, kind))
            sign_ins.create_index(f"ix_sign_ins_{column}", [column])
            sign_ins.create_foreign_key(f"fk_sign_ins_{column}", target, [column], ["id"], ondelete="CASCADE")
