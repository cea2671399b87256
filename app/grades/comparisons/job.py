"""The comparison job. It stores nothing but its result, which holds no student's row."""

from app.access.callers import Caller
from app.grades.comparisons.options import ComparisonOptions
from app.grades.uploads import checked
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.jobs.work import Ending, Job
from app.kit.db.database import Database


def start_comparison(
    database: Database, caller: Caller, data: bytes, options: ComparisonOptions
) -> JobStarted:
    # As text, since the order of the bands matters and JSON objects promise none.
    arguments, upload = {"options": options.model_dump_json()}, checked(data)
    return database.write(
        lambda connection: queue.enqueue(connection, caller, "comparison", arguments=arguments, upload=upload)
    )


def run(job: Job) -> Ending:
    from app.grades.comparisons.contest import compare

    options = ComparisonOptions.model_validate_json(job.arguments["options"])
    return compare(job.upload, options, progress=job.progress)
