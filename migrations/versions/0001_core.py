"""Keys, jobs, courses, students, the evidence log and overlays."""

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "audit_log",
        sa.Column("id", RowId, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("key_id", Name, nullable=True),
        sa.Column("key_name", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("course", Name, nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit_log")),
    )
    op.create_table(
        "courses",
        sa.Column("id", RowId, nullable=False),
        sa.Column("name", Name, nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("items", sa.JSON(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("clock", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_courses")),
        sa.UniqueConstraint("name", name=op.f("uq_courses_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "keys",
        sa.Column("id", Name, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("from_settings", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_keys")),
        sa.UniqueConstraint("digest", name=op.f("uq_keys_digest")),
    )
    op.create_table(
        "external_ids",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("external_id", Name, nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_external_ids_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("course_id", "position", name=op.f("pk_external_ids")),
    )
    op.create_index(op.f("ix_external_ids_external_id"), "external_ids", ["external_id"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("id", Name, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("course_id", RowId, nullable=True),
        sa.Column("key_id", Name, nullable=True),
        sa.Column("key_name", sa.Text(), nullable=False),
        sa.Column("key_role", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("lease_until", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("problem", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_jobs_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
    )
    op.create_index(op.f("ix_jobs_course_id"), "jobs", ["course_id"], unique=False)
    op.create_index(op.f("ix_jobs_status"), "jobs", ["status"], unique=False)
    op.create_table(
        "key_courses",
        sa.Column("key_id", Name, nullable=False),
        sa.Column("course", Name, nullable=False),
        sa.ForeignKeyConstraint(
            ["key_id"], ["keys.id"], name=op.f("fk_key_courses_key_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key_id", "course", name=op.f("pk_key_courses")),
    )
    op.create_table(
        "parameter_versions",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("parameters", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_parameter_versions_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("course_id", "number", name=op.f("pk_parameter_versions")),
    )
    op.create_table(
        "questions",
        sa.Column("id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("name", Name, nullable=False),
        sa.Column("items", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("position", sa.Integer(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("parent", Name, nullable=True),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_questions_course_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_questions")),
        sa.UniqueConstraint("course_id", "name", name=op.f("uq_questions_course_id_name")),
    )
    op.create_table(
        "students",
        sa.Column("id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("name", Name, nullable=False),
        sa.Column("display_name", sa.Text(), nullable=True),
        sa.Column("section", sa.Text(), nullable=True),
        sa.Column("primary_id", RowId, nullable=True),
        sa.Column("joined_to", RowId, nullable=True),
        sa.Column("revision", sa.Integer(), server_default="0", nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_students_course_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["primary_id"], ["students.id"], name=op.f("fk_students_primary_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_students")),
        sa.UniqueConstraint("course_id", "name", name=op.f("uq_students_course_id_name")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_students_primary_id"), "students", ["primary_id"], unique=False)
    op.create_table(
        "evidence",
        sa.Column("id", RowId, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("record_id", Name, nullable=False),
        sa.Column("kind", sa.SmallInteger(), nullable=False),
        sa.Column("student_id", RowId, nullable=True),
        sa.Column("question_id", RowId, nullable=True),
        sa.Column("item", Name, nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("state", sa.SmallInteger(), nullable=True),
        sa.Column("likelihood", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("at_sent", sa.Boolean(), nullable=False),
        sa.Column("import_id", RowId, nullable=True),
        sa.ForeignKeyConstraint(
            ["course_id"], ["courses.id"], name=op.f("fk_evidence_course_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["student_id"], ["students.id"], name=op.f("fk_evidence_student_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_evidence")),
    )
    op.create_index(
        "ix_evidence_amendments",
        "evidence",
        ["course_id", "record_id", "kind", "id"],
        unique=False,
        sqlite_where=sa.text("kind != 0"),
        postgresql_where=sa.text("kind != 0"),
    )
    op.create_index("ix_evidence_course", "evidence", ["course_id", "id"], unique=False)
    op.create_index(
        "ix_evidence_import",
        "evidence",
        ["import_id"],
        unique=False,
        sqlite_where=sa.text("import_id IS NOT NULL"),
        postgresql_where=sa.text("import_id IS NOT NULL"),
    )
    op.create_index("ix_evidence_record", "evidence", ["record_id", "course_id"], unique=False)
    op.create_index("ix_evidence_student", "evidence", ["student_id", "id"], unique=False)
    op.create_table(
        "job_inputs",
        sa.Column("job_id", Name, nullable=False),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("upload", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_job_inputs_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", name=op.f("pk_job_inputs")),
    )
    op.create_table(
        "overlays",
        sa.Column("student_id", RowId, autoincrement=False, nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("last_row", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["student_id"], ["students.id"], name=op.f("fk_overlays_student_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("student_id", name=op.f("pk_overlays")),
    )
    if op.get_bind().dialect.name == "sqlite":
        # SQLite gathers no statistics by itself, and without these it passes over the index of amendments.
        op.execute("ANALYZE sqlite_master")
        op.execute(
            "INSERT INTO sqlite_stat1 VALUES "
            "('evidence', 'ix_evidence_course', '10000000 100000 1'), "
            "('evidence', 'ix_evidence_record', '10000000 2 2'), "
            "('evidence', 'ix_evidence_student', '10000000 100 1'), "
            "('evidence', 'ix_evidence_import', '1000000 1000'), "
            "('evidence', 'ix_evidence_amendments', '10000 100 1 1 1')"
        )
