"""What commands share: the database, progress bars and tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from io import BytesIO
from typing import Any, BinaryIO

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from app.access.callers import COMMAND_LINE
from app.jobs.work import Handler, Job, Result
from app.kit.db.database import Database
from app.kit.db.migrate import migrate
from app.settings import Settings


@contextmanager
def open_database() -> Iterator[Database]:
    """The configured database, migrated. A server may be using it too."""
    with closing(Database(Settings().database_url)) as database:
        migrate(database)
        yield database


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the fraction done. The bar goes to standard error."""
    with Progress(console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=1)
        yield lambda fraction: progress.update(task, completed=fraction)


def run_job(
    database: Database,
    handler: Handler,
    label: str,
    *,
    course_pk: int | None = None,
    arguments: Mapping[str, Any] | None = None,
    upload: BinaryIO | None = None,
) -> Result:
    """Run a job's handler here and now, under a progress bar."""
    with progress_bar(label) as progress:
        outcome = handler(
            Job(database, COMMAND_LINE, course_pk, arguments or {}, upload or BytesIO(), progress)
        )
        return database.write(outcome) if callable(outcome) else outcome


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, emoji=False, highlight=False).print(table)
