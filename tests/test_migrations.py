from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from app.admin.schema import whole_schema


def test_the_migrations_build_exactly_the_tables_that_the_code_declares(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), whole_schema()) == []
