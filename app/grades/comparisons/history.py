"""The comparisons that have been made, which are kept until an admin deletes them."""

import secrets
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from app.access import audit
from app.access.callers import Caller
from app.errors import NotFound
from app.grades.tables import grade_comparisons
from app.kit import times
from app.kit.paging import Page, read_page


def add_comparison(connection: Connection, result: dict[str, Any], *, source: str) -> dict[str, Any]:
    ranked = sorted(result["classifiers"], key=lambda entry: -entry["metrics"]["accuracy"])
    summary = {
        "comparison": secrets.token_hex(8),
        "created_at": times.to_datetime(times.now()).isoformat().replace("+00:00", "Z"),
        "source": source,
        "rows": result["rows"],
        "algorithms": [entry["algorithm"] for entry in ranked],
    }
    connection.execute(
        insert(grade_comparisons), {"id": summary["comparison"], "summary": summary, "result": result}
    )
    return summary | result


def list_comparisons(connection: Connection, *, page: Page) -> dict[str, Any]:
    """Newest first."""
    query = select(*grade_comparisons.c["position", "summary"])
    rows, cursor = read_page(connection, query, by=grade_comparisons.c.position, page=page, newest_first=True)
    return {"comparisons": [row.summary for row in rows], "next": cursor}


def read_comparison(connection: Connection, comparison_id: str) -> dict[str, Any]:
    row = connection.execute(select(grade_comparisons).where(grade_comparisons.c.id == comparison_id)).first()
    if row is None:
        raise NotFound(f"There is no comparison {comparison_id!r}.")
    return {**row.summary, **row.result}


def delete_comparison(connection: Connection, caller: Caller, comparison_id: str) -> None:
    read_comparison(connection, comparison_id)
    connection.execute(delete(grade_comparisons).where(grade_comparisons.c.id == comparison_id))
    audit.record(connection, caller, "grades.delete", detail=f"comparison {comparison_id}")
