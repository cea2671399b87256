"""Bring a database up to this release's schema."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select, text

from app.errors import Conflict, Unavailable
from app.kit.db.database import Database

# The wheel holds `migrations` and `seed_data` beside `app`, as a checkout does.
ROOT = Path(str(files("app"))).parent
SEED_DATA = ROOT / "seed_data"
_START_UP_LOCK = 0x6D61737465727931
_LACKING = text(
    "SELECT privilege, relname FROM pg_class, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) privilege "
    "WHERE pg_table_is_visible(oid) AND relname = ANY(:tables) "
    "AND NOT has_table_privilege(oid, privilege)"
).bindparams(tables=["courses", "evidence", "jobs", "keys", "students"])


def migrate(database: Database) -> None:
    """Apply what is missing, in one transaction. Simultaneous starts take turns."""
    if database.path:
        # The journal mode is kept in the file, and cannot change inside a transaction.
        with database.write_turn(), closing(sqlite3.connect(database.path)) as connection:
            connection.execute("PRAGMA journal_mode=WAL")
    try:
        database.write(upgrade)
    except Unavailable as error:
        # Only the operator sees this, and the driver's words tell a wrong role from a wrong name.
        cause = str(getattr(error.__cause__, "orig", error)).partition("\n")[0]
        raise Unavailable(f"The database cannot be used: {cause}") from error


def take_start_up_turn(connection: Connection) -> None:
    """Make replicas that start together wait for one another, until this transaction ends."""
    if connection.dialect.name == "postgresql":
        # Another replica's migration may take far longer than a write is allowed to wait.
        connection.exec_driver_sql("SET LOCAL lock_timeout=0")
        connection.execute(select(func.pg_advisory_xact_lock(_START_UP_LOCK)))


def upgrade(connection: Connection, revision: str = "head") -> None:
    take_start_up_turn(connection)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(ROOT / "migrations").replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise Conflict(
            f"This database was written by a newer release of masterymap (schema {current}, while this "
            f"release knows up to {known[0]}). Upgrade masterymap to open it."
        )
    if current != known[0]:
        command.upgrade(config, revision)
    if connection.dialect.name == "postgresql" and (lacking := connection.execute(_LACKING).first()):
        raise Unavailable("the role lacks the {} privilege on the table {}.".format(*lacking))
