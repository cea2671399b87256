"""What routes, pages and commands do with a table of past students."""

from pathlib import PureWindowsPath
from typing import Any

from app.access.callers import Caller
from app.errors import TooLarge
from app.formats.limits import MEGABYTE
from app.grades.options import TrainingOptions
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.kit.db.database import Database

MAX_BYTES = 64 * MEGABYTE


def checked(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise TooLarge(f"A table of students may hold at most {MAX_BYTES // MEGABYTE} MB.")
    return data


def job_arguments(options: TrainingOptions, *, filename: str | None) -> dict[str, Any]:
    # The model shows its source to every teacher, who need not learn the admin's folders.
    source = "".join(filter(str.isprintable, PureWindowsPath(filename or "").name))[:200] or "an upload"
    # As text, since the order of the bands matters and JSON objects promise none.
    return {"options": options.model_dump_json(), "source": source}


def start_training(
    database: Database, caller: Caller, data: bytes, options: TrainingOptions, *, filename: str | None
) -> JobStarted:
    arguments, upload = job_arguments(options, filename=filename), checked(data)
    return database.write(
        lambda connection: queue.enqueue(connection, caller, "training", arguments=arguments, upload=upload)
    )


def preview(data: bytes, options: TrainingOptions) -> dict[str, Any]:
    """Each column's role, the scale and the bands, as training would take them. Stores nothing."""
    from app.grades.training import read_for_training

    return read_for_training(checked(data), options).describe()
