"""Every row of the log becomes a claim with a source, and erasures are remembered."""

import re

import sqlalchemy as sa
from alembic import op

from app.kit.db.database import Name, RowId

revision = "0011"
down_revision = "0010"

_FEED, _FILE = 1, 2
_MARK, _CORRECTION, _VOID, _REPLACED, _WITHDRAWAL = range(5)
_COPIED = "course_id, record_id, student_id, question_id, item, score, state, likelihood, at, at_sent"
_EDX_PART = re.compile(r"(.*type@problem\+block@.*)_\d+_\d+")


def upgrade() -> None:
    _add_tables()
    _add_columns()
    _name_sources()
    _mark_moved_records()
    _withdraw_totals()
    _describe_imports()
    _mark_borrowed_profiles()
    op.execute(
        "INSERT INTO contested_students (student_id, stamp) SELECT student_id, 0 FROM evidence"
        " WHERE student_id IS NOT NULL GROUP BY student_id"
        f" HAVING max(kind) > {_MARK} OR max(source) = {_FILE} OR min(source) < max(source)"
    )
    op.execute("UPDATE students SET revision = revision + 1")
    op.drop_index("ix_evidence_amendments", "evidence")
    op.drop_index("ix_evidence_student", "evidence")
    op.create_index("ix_evidence_student", "evidence", ["student_id", "source", "id"])
    op.create_index("ix_evidence_time", "evidence", ["course_id", "at"])


def _key(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{target}.id"], name=op.f(f"fk_{table}_{column}"), ondelete="CASCADE"
    )


def _add_tables() -> None:
    op.create_table(
        "withheld_imports",
        sa.Column("import_id", RowId, autoincrement=False, nullable=False),
        sa.Column("course_id", RowId, nullable=False),
        _key("withheld_imports", "course_id", "courses"),
        sa.PrimaryKeyConstraint("import_id", name=op.f("pk_withheld_imports")),
    )
    op.create_index(op.f("ix_withheld_imports_course_id"), "withheld_imports", ["course_id"])
    op.create_table(
        "contested_students",
        sa.Column("student_id", RowId, autoincrement=False, nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        _key("contested_students", "student_id", "students"),
        sa.PrimaryKeyConstraint("student_id", name=op.f("pk_contested_students")),
    )
    op.create_table(
        "amendments",
        sa.Column("student_id", RowId, nullable=False),
        sa.Column("evidence_id", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("key_name", sa.Text(), nullable=False),
        _key("amendments", "student_id", "students"),
        sa.PrimaryKeyConstraint("student_id", "evidence_id", name=op.f("pk_amendments")),
    )
    op.create_table(
        "erasures",
        sa.Column("course_id", RowId, nullable=False),
        sa.Column("digest", Name, nullable=False),
        sa.Column("salt", sa.Text(), nullable=False),
        sa.Column("erasure", sa.BigInteger(), nullable=False),
        _key("erasures", "course_id", "courses"),
        sa.PrimaryKeyConstraint("course_id", "digest", name=op.f("pk_erasures")),
    )


def _add_columns() -> None:
    op.add_column("evidence", sa.Column("source", sa.SmallInteger(), nullable=False, server_default="0"))
    op.add_column("evidence", sa.Column("span", sa.BigInteger()))
    op.add_column("evidence", sa.Column("test", sa.Text()))
    for name in ("borrowed_name", "borrowed_section"):
        op.add_column("students", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("imports", sa.Column("conflicts", sa.Integer(), nullable=False, server_default="0"))
    for name in ("last_at", "undone_at"):
        op.add_column("imports", sa.Column(name, sa.BigInteger()))
    for name in ("uploader", "undone_by"):
        op.add_column("imports", sa.Column(name, sa.Text()))
    for name in ("sections", "report", "titles", "profiles"):
        op.add_column("imports", sa.Column(name, sa.JSON(none_as_null=True)))


def _name_sources() -> None:
    """The log did not say how a record came. A statement has a UUID, in a course that has had statements."""
    op.execute(
        f"UPDATE evidence SET source = {_FEED} WHERE kind = {_MARK} AND import_id IS NULL"
        " AND question_id IS NOT NULL AND record_id LIKE '________-____-____-____-____________'"
        " AND course_id IN (SELECT course_id FROM inbox_tallies WHERE source = 'xapi')"
    )
    # Moodle sends an attempt's answers with one time, which stands in for the attempt's id.
    op.execute(
        f"UPDATE evidence SET attempt = 'moodle/' || CAST(at AS TEXT) WHERE source = {_FEED}"
        " AND attempt IS NULL"
        " AND question_id IN (SELECT id FROM questions WHERE name LIKE '%/question/%.php?cmid=%')"
    )
    # Only a statement could void a record that had not arrived.
    op.execute(
        f"UPDATE evidence SET source = {_FEED}, kind = {_WITHDRAWAL},"
        " student_id = (SELECT max(target.student_id)"
        " FROM evidence target WHERE target.record_id = evidence.record_id"
        " AND target.course_id = evidence.course_id)"
        f" WHERE kind = {_VOID} AND student_id IS NULL"
    )


def _describe_imports() -> None:
    """An import's regrade was stored as a correction, and is now one more claim of its file."""
    connection = op.get_bind()
    summary = (
        "SELECT import_id, max(CASE WHEN at_sent THEN at END), max(abs(at % 60000000))"
        " FROM evidence WHERE import_id IS NOT NULL GROUP BY import_id"
    )
    for number, last_at, seconds in connection.execute(sa.text(summary)).all():
        values = {"id": number, "last_at": last_at, "span": 1_000_000 if seconds else 60_000_000}
        connection.execute(
            sa.text(
                f"UPDATE evidence SET source = {_FILE}, kind = {_MARK}, span = :span,"
                " test = (SELECT quiz FROM imports WHERE id = :id) WHERE import_id = :id"
            ),
            values,
        )
        connection.execute(sa.text("UPDATE imports SET last_at = :last_at WHERE id = :id"), values)
    courses = sa.table("courses", sa.column("id"), sa.column("items", sa.JSON()))
    imports = sa.table("imports", sa.column("id"), sa.column("course_id"), sa.column("titles", sa.JSON()))
    first = sa.select(sa.func.min(imports.c.id)).where(imports.c.course_id == courses.c.id).scalar_subquery()
    for number, items in connection.execute(sa.select(first, courses.c["items"])).all():
        titles = {item["title"]: item["id"] for item in items if item.get("title")}
        connection.execute(imports.update().where(imports.c.id == number).values(titles=titles))


def _mark_moved_records() -> None:
    """A record that a correction gave to another student must show as replaced for the first one."""
    later = (
        "SELECT 1 FROM evidence later WHERE later.course_id = e.course_id AND later.record_id = e.record_id"
        f" AND later.id > e.id AND later.kind != 0 AND later.kind = {_CORRECTION} AND later.import_id IS NULL"
    )
    op.execute(
        f"INSERT INTO evidence ({_COPIED}, source, kind) SELECT {_COPIED}, source, {_REPLACED}"
        " FROM evidence e"
        f" WHERE kind IN ({_MARK}, {_CORRECTION}) AND EXISTS ({later} AND later.student_id != e.student_id)"
        f" AND NOT EXISTS ({later} AND later.student_id = e.student_id) ORDER BY id"
    )
    # The last correction is repeated, since it must come after what it replaced.
    op.execute(
        f"INSERT INTO evidence ({_COPIED}, source, kind) SELECT {_COPIED}, source, kind FROM evidence e"
        f" WHERE kind = {_CORRECTION} AND import_id IS NULL AND NOT EXISTS ({later})"
        " AND EXISTS (SELECT 1 FROM"
        " evidence old WHERE old.course_id = e.course_id AND old.record_id = e.record_id"
        f" AND old.kind = {_REPLACED})"
        " ORDER BY id"
    )


def _withdraw_totals() -> None:
    """The total of an Open edX problem, or of an H5P set, was stored beside its parts."""
    connection = op.get_bind()
    orphans = (
        "SELECT id, name FROM questions WHERE parent IS NULL"
        " AND (name LIKE '%@problem+%' OR name LIKE '%subContentId=%')"
    )
    for number, name in connection.execute(sa.text(orphans)).all():
        part = _EDX_PART.fullmatch(name)
        if (parent := part[1] if part else name.partition("?subContentId=")[0]) != name:
            connection.execute(
                sa.text("UPDATE questions SET parent = :parent WHERE id = :id"),
                {"id": number, "parent": parent},
            )
    op.execute(
        f"INSERT INTO evidence ({_COPIED}, source, kind) SELECT {_COPIED}, source, {_WITHDRAWAL}"
        " FROM evidence e"
        f" WHERE source = {_FEED} AND kind = {_MARK} AND question_id IN (SELECT whole.id FROM questions part"
        " JOIN questions whole ON whole.course_id = part.course_id AND whole.name = part.parent)"
        " AND EXISTS (SELECT 1 FROM evidence own JOIN questions part ON part.id = own.question_id"
        " JOIN questions whole ON whole.id = e.question_id WHERE own.student_id = e.student_id"
        " AND part.parent = whole.name AND own.at <= e.at + 1000000) ORDER BY id"
    )


def _mark_borrowed_profiles() -> None:
    """A merge copied an alias's name and section to a student who had none."""
    same_name = (
        "SELECT 1 FROM students alias WHERE alias.primary_id = students.id"
        " AND alias.display_name = students.display_name"
    )
    op.execute(
        f"UPDATE students SET borrowed_name = TRUE, borrowed_section = EXISTS ({same_name}"
        f" AND alias.section = students.section) WHERE EXISTS ({same_name})"
    )
