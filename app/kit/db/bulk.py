"""Inserting many rows at once, by each database's fastest way."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import orjson
from sqlalchemy import Column, Connection, exc

from app.kit.db.database import chunks

# Python's sqlite3 gives up the GIL for every statement it runs, and must then wait to get it back.
_ROWS_PER_STATEMENT = 64


def insert_rows(
    connection: Connection, columns: Sequence[Column[Any]], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert rows in their order. A value for a JSON column is its text, as `json_text` gives it."""
    quote = connection.dialect.identifier_preparer.quote
    target = f"{quote(columns[0].table.name)} ({', '.join(quote(column.name) for column in columns)})"
    if connection.dialect.name == "postgresql":
        _copy(connection, f"COPY {target} FROM STDIN", rows)
        return
    places = f"({','.join('?' * len(columns))})"
    for some in chunks(rows, _ROWS_PER_STATEMENT):
        statement = f"INSERT INTO {target} VALUES {','.join([places] * len(some))}"
        connection.exec_driver_sql(statement, tuple(chain.from_iterable(some)))


def json_text(value: Any) -> str | None:
    return None if value is None else orjson.dumps(value).decode()


def _copy(connection: Connection, statement: str, rows: Sequence[Sequence[Any]]) -> None:
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        with connection.connection.cursor().copy(statement) as copy:
            for row in rows:
                copy.write_row(row)
    except driver_error as error:
        raise exc.DBAPIError.instance(statement, None, error, driver_error) from error
