"""Queueing an import. Routes use this, and so never load the readers."""

import re
from typing import Any

from app.access.callers import Caller
from app.formats.limits import check_bytes
from app.intake.files.schemas import ImportOptions
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.kit.db.database import Database


def job_arguments(options: ImportOptions, file_name: str | None) -> dict[str, Any]:
    name = "".join(filter(str.isprintable, re.split(r"[/\\]", file_name or "")[-1][:200]))
    return {"options": options.model_dump(include=set(ImportOptions.model_fields)), "file_name": name or None}


def start_import(
    database: Database,
    caller: Caller,
    course_pk: int,
    data: bytes,
    *,
    options: ImportOptions,
    file_name: str | None = None,
) -> JobStarted:
    """The job's result is an ImportReport. If it fails for want of options, its problem has `needs`."""
    check_bytes(len(data))
    arguments = job_arguments(options, file_name)
    return database.write(
        lambda connection: queue.enqueue(
            connection, caller, "import", course_pk=course_pk, arguments=arguments, upload=data
        )
    )
