"""Cursor paging, shared by every list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select

from app.errors import Invalid

MAX_LIMIT = 1000


@dataclass(frozen=True)
class Page:
    limit: int = MAX_LIMIT
    after: str | None = None


EVERYTHING = Page(limit=2**30)


def read_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    *,
    by: ColumnElement[Any],
    page: Page,
    newest_first: bool = False,
) -> tuple[Sequence[Row[*tuple[Any, ...]]], str | None]:
    """One page of `query` in the order of `by`, a unique column that it selects, and the next cursor."""
    if page.after is not None:
        cursor = _whole_number(page.after) if by.type.python_type is int else page.after
        query = query.where(by < cursor if newest_first else by > cursor)
    rows = connection.execute(query.order_by(by.desc() if newest_first else by).limit(page.limit + 1)).all()
    if len(rows) <= page.limit:
        return rows, None
    return rows[:-1], str(rows[-2]._mapping[by])


def _whole_number(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 18):
        raise Invalid("`after` is not a cursor that this list gave.")
    return int(cursor)
