"""Print the Alembic operations that the tables in `app` still need: a draft of the next migration."""

import sys
import tempfile
from pathlib import Path
from typing import Any, Literal

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.runtime.migration import MigrationContext

from app.admin.schema import whole_schema
from app.kit.db.database import Database, Name, RowId
from app.kit.db.migrate import migrate


def render_shared_type(kind: str, item: Any, _: Any) -> str | Literal[False]:
    return {id(RowId): "RowId", id(Name): "Name"}.get(id(item), False) if kind == "type" else False


def main(tables: list[str]) -> None:
    options = {"include_object": lambda _, name, kind, *rest: kind != "table" or not tables or name in tables}
    with tempfile.TemporaryDirectory() as folder:
        database = Database(f"sqlite:///{Path(folder) / 'draft.db'}")
        migrate(database)
        with database.read() as connection:
            script = produce_migrations(MigrationContext.configure(connection, opts=options), whole_schema())
        database.close()
    assert script.upgrade_ops is not None
    code = render_python_code(script.upgrade_ops, render_item=render_shared_type)
    print("\n".join(line for line in code.splitlines() if "###" not in line))


if __name__ == "__main__":
    main(sys.argv[1:])
