"""Queueing an import."""

import re
from io import SEEK_END
from typing import Any, BinaryIO

from app.access.callers import Caller
from app.formats.limits import check_bytes
from app.intake.files.schemas import ImportOptions
from app.jobs.schemas import JobStarted
from app.jobs.uploads import enqueue_with_file
from app.kit.db.database import Database


def job_arguments(options: ImportOptions, file_name: str | None) -> dict[str, Any]:
    name = "".join(filter(str.isprintable, re.split(r"[/\\]", file_name or "")[-1][:200]))
    return {
        "options": options.model_dump(mode="json", include=set(ImportOptions.model_fields)),
        "file_name": name or None,
    }


def start_import(
    database: Database,
    caller: Caller,
    course_pk: int,
    file: BinaryIO,
    *,
    options: ImportOptions,
    file_name: str | None = None,
) -> JobStarted:
    """The job's result is an ImportReport. If it fails for want of options, its problem has `needs`."""
    check_bytes(file.seek(0, SEEK_END))
    arguments = job_arguments(options, file_name)
    return enqueue_with_file(database, caller, "import", file, course_pk=course_pk, arguments=arguments)
