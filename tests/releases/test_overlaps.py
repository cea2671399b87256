"""What release 0.1.0 counted twice counts once after the upgrade, and sending it again adds nothing."""

import gzip
from contextlib import closing
from pathlib import Path

from sqlalchemy import MetaData, create_engine, select, text

from app.kit.db.database import Database
from app.kit.db.migrate import migrate, upgrade
from tests.evidence.sources import Course
from tests.releases.overlaps import DATED, EARLY_VOID, MARK_BOOK, REPORT, STATEMENTS

EXPECTED = {"ada@example.org": [0.5, 1], "bo": [1, 0.75], "cy": [1], "dee@example.org": [0, 0], "gus": [0.25]}


def fill(connection, source):
    """Copy the rows into the old schema, so that PostgreSQL runs the migration too."""
    upgrade(connection, "0005")
    old, new = MetaData(), MetaData()
    old.reflect(source)
    new.reflect(connection)
    for table in old.sorted_tables:
        rows = [
            {k: v for k, v in row._asdict().items() if v is not None} for row in source.execute(select(table))
        ]
        rows.sort(key=lambda row: "primary_id" in row)
        for row in rows if table.name != "alembic_version" else ():
            connection.execute(new.tables[table.name].insert(), row)
        if connection.dialect.name == "postgresql" and table.name in (
            "evidence",
            "students",
            "questions",
            "imports",
            "audit_log",
        ):
            connection.execute(text(f"SELECT setval(pg_get_serial_sequence('{table.name}', 'id'), 1000)"))


def test_overlapping_records_of_the_first_release(new_database_url, tmp_path):
    stored = tmp_path / "old.db"
    stored.write_bytes(gzip.decompress((Path(__file__).parent / "overlaps-0.1.0.sqlite.gz").read_bytes()))
    engine = create_engine(f"sqlite:///{stored}")
    with closing(Database(new_database_url())) as database:
        with engine.connect() as source:
            database.write(lambda connection: fill(connection, source))
        engine.dispose()
        migrate(database)
        school = Course(database, "old")
        assert school.scores() == EXPECTED

        school.retitle(a="Adding fractions")
        school.feed(EARLY_VOID, *STATEMENTS)
        reports = [school.upload(REPORT, quiz="w"), school.upload(MARK_BOOK), school.upload(DATED.format(1))]
        reports.append(school.upload(DATED.format(0), overlap="older"))
        reports.append(school.upload(REPORT, quiz="w", timezone="Europe/London"))
        assert [(r["accepted"], r["held"], r["regraded"]) for r in reports] == [(0, 0, 0)] * 5
        assert school.scores() == EXPECTED

        school.split("bo", "17")
        assert [s[1:4] for s in school.students() if s.id in ("17", "bo")] == [
            ("17", "Bo Voss", "9B"),
            ("bo", None, None),
        ]
