"""What routes, pages and commands do with a table of past students."""

from io import BytesIO
from pathlib import PureWindowsPath
from typing import Any, BinaryIO

from app.access.callers import Caller
from app.errors import TooLarge
from app.formats.limits import MEGABYTE
from app.grades.options import TableOptions, TrainingOptions
from app.jobs.schemas import JobStarted
from app.jobs.uploads import enqueue_with_file
from app.kit.db.database import Database

MAX_BYTES = 64 * MEGABYTE


def read(file: BinaryIO) -> bytes:
    if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise TooLarge(f"A table of students may hold at most {MAX_BYTES // MEGABYTE} MB.")
    return data


def job_arguments(options: TableOptions, *, filename: str | None) -> dict[str, Any]:
    # The model shows its source to every teacher, who need not learn the admin's folders.
    source = "".join(filter(str.isprintable, PureWindowsPath(filename or "").name))[:200] or "an upload"
    # As text, since the order of the bands matters and JSON objects promise none.
    return {"options": options.model_dump_json(), "source": source}


def start_job(
    database: Database, caller: Caller, file: BinaryIO, options: TableOptions, *, filename: str | None
) -> JobStarted:
    """A training or a comparison, by the kind of `options`."""
    kind = "training" if isinstance(options, TrainingOptions) else "comparison"
    arguments = job_arguments(options, filename=filename)
    return enqueue_with_file(database, caller, kind, BytesIO(read(file)), arguments=arguments)
