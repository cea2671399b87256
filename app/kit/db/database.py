"""Connections to SQLite or PostgreSQL, and the one place that commits."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import orjson
import portalocker
from sqlalchemy import (
    URL,
    BigInteger,
    Connection,
    Engine,
    Integer,
    MetaData,
    Table,
    Text,
    create_engine,
    event,
    exc,
    make_url,
)
from sqlalchemy.dialects import postgresql, sqlite

from app.errors import Invalid, Unavailable

T = TypeVar("T")

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)
# SQLite numbers rows by itself only in a column declared exactly INTEGER, which has 64 bits there.
RowId = BigInteger().with_variant(Integer(), "sqlite")
# Ids sort by code point on both databases, whatever the server's locale.
Name = Text().with_variant(Text(collation="C"), "postgresql")

log = logging.getLogger(__name__)
_WRITE_WAIT_SECONDS = 30
_PURGE_TRIES, _PURGE_TRY_SECONDS = 8, 0.05
_WRITE_REFUSED = ("25006", "42501")  # PostgreSQL's read_only_sql_transaction and insufficient_privilege.
_READ_ONLY = "The database is read-only, or its role lacks a privilege."
_JSON: dict[str, Any] = {
    "json_serializer": lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
    "json_deserializer": orjson.loads,
}


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        parsed = make_url(url)
        self.path: Path | None = None
        self._background = ThreadPoolExecutor(1)
        self._backlog = threading.BoundedSemaphore(64)
        if parsed.get_backend_name() == "sqlite":
            self.path = _private_file(parsed)
            self._reader = self._writer = _sqlite_engine(parsed)
            self._thread_lock = threading.Lock()
            self._file_lock = os.fdopen(os.open(f"{self.path}.lock", os.O_RDWR | os.O_CREAT, 0o600), "rb+")
        elif parsed.get_backend_name() == "postgresql":
            # After a restart of the database, the job runner's polling finds the dead readers by itself.
            self._reader = _postgresql_engine(parsed, "REPEATABLE READ", check_first=False)
            self._writer = _postgresql_engine(parsed, "READ COMMITTED", check_first=True)
        else:
            raise Invalid("The database URL must begin with sqlite:// or postgresql://.")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that sees one moment of the database, and never waits for a writer."""
        with _failures_as_problems(), self._reader.connect() as connection:
            if self.path:
                driver(connection).execute("BEGIN")
            yield connection

    def write(self, change: Callable[[Connection], T]) -> T:
        """Run `change` in a transaction of its own. It is durable on return, and undone if it raises."""
        with _failures_as_problems(), self.write_turn(), self._writer.begin() as connection:
            if self.path:
                driver(connection).execute("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout='{_WRITE_WAIT_SECONDS}s'")
            return change(connection)

    def write_later(self, change: Callable[[Connection], object]) -> None:
        """Write a cache without making a reader wait. It is dropped if too many are waiting."""

        def write_or_log() -> None:
            try:
                self.write(change)
            except Exception:  # Nobody waits for this write, so only the log can tell of its failure.
                log.exception("cache write failed")
            finally:
                self._backlog.release()

        if self._backlog.acquire(blocking=False):
            self._background.submit(write_or_log)

    def check_health(self) -> None:
        """Raise `Unavailable` unless the database can be reached and takes writes."""
        with self.read() as connection:
            connection.exec_driver_sql("SELECT * FROM alembic_version").all()
            if self.path:
                writable = os.access(self.path, os.W_OK)
            else:
                writable = connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "off"
        if not writable:
            raise Unavailable(_READ_ONLY)

    @contextmanager
    def write_turn(self) -> Iterator[None]:
        """On SQLite, the sole right to commit and checkpoint, among threads and processes alike.

        SQLite's own locks would do, but they make waiters sleep and retry, and releases before
        3.51.3 can lose a commit when one connection writes while another checkpoints.
        """
        if not self.path:
            yield
            return
        if not self._thread_lock.acquire(timeout=_WRITE_WAIT_SECONDS):
            raise Unavailable("The database is busy with another write. Try again.")
        try:
            portalocker.lock(self._file_lock, portalocker.LOCK_EX)
            yield
        finally:
            portalocker.unlock(self._file_lock)
            self._thread_lock.release()

    def purge(self) -> bool:
        """On SQLite, empty the write-ahead log, where what was just deleted would otherwise linger.

        False if a long read still needs the log. Each try is brief, so that other writes go on meanwhile.
        """
        if not self.path:
            return True
        with (
            _failures_as_problems(),
            closing(sqlite3.connect(self.path, timeout=_PURGE_TRY_SECONDS)) as connection,
        ):
            for _ in range(_PURGE_TRIES):
                with self.write_turn():
                    is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return True
                time.sleep(4 * _PURGE_TRY_SECONDS)
        return False

    def close(self) -> None:
        self._background.shutdown()
        self._reader.dispose()
        self._writer.dispose()
        if self.path:
            self._file_lock.close()


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def chunks(values: Sequence[T], size: int = 5000) -> Iterator[Sequence[T]]:
    """Slices short enough for an IN list on both databases."""
    return (values[start : start + size] for start in range(0, len(values), size))


@contextmanager
def _failures_as_problems() -> Iterator[None]:
    # The drivers' messages can quote stored values, so they stay out of replies.
    try:
        yield
    except (exc.DataError, UnicodeEncodeError) as error:
        raise Invalid("A value cannot be stored: it holds a NUL, is not Unicode or is too large.") from error
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, sqlite3.OperationalError) as error:
        raise Unavailable("The database is unreachable, busy or out of space. Try again.") from error
    except exc.DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) in _WRITE_REFUSED:
            raise Unavailable(_READ_ONLY) from error
        raise


def driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _private_file(url: URL) -> Path:
    """Create the file for its owner alone; SQLite gives its -wal and -shm files the same mode."""
    if url.database in (None, "", ":memory:"):
        raise Invalid("The SQLite URL must name a file, because jobs run in other processes.")
    path = Path(str(url.database)).resolve()
    # Opening and closing a file that this process has open in SQLite would drop SQLite's locks.
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    return path


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url,
        # The driver would not begin a transaction for reads or schema changes, so we begin them all.
        connect_args={"isolation_level": None, "timeout": _WRITE_WAIT_SECONDS},
        pool_size=8,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
        **_JSON,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript(
            "PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;"
            "PRAGMA cache_size=-16000; PRAGMA journal_size_limit=67108864;"
        )

    return engine


def _postgresql_engine(url: URL, isolation_level: str, *, check_first: bool) -> Engine:
    # Nothing is kept in a session, neither settings nor prepared statements, so a pooler may share it.
    options = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 15}
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        isolation_level=isolation_level,
        connect_args=options | {"prepare_threshold": None},
        pool_pre_ping=check_first,
        pool_size=5,
        max_overflow=5,
        pool_use_lifo=True,
        hide_parameters=True,
        **_JSON,
    )
