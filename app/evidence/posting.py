"""Storing posted evidence. Requests that wait together share one commit."""

from functools import lru_cache

from sqlalchemy import Connection

from app.evidence.log import Outcome, Submission, add_evidence, add_evidence_together
from app.evidence.schemas import MAX_RECORDS
from app.kit.db.batching import Batcher
from app.kit.db.database import Database
from app.students.directory import require_within_reach


async def post_evidence(database: Database, submission: Submission) -> list[Outcome]:
    """What became of each record, once they are durable."""
    return await _batcher(database)(submission)


def post_within_limit(database: Database, submission: Submission) -> list[Outcome]:
    """For a caller who is limited to sections. A shared commit could not carry their limit."""

    def store(connection: Connection) -> list[Outcome]:
        require_within_reach(connection, submission.course_pk, {r.student for r in submission.records})
        return add_evidence(connection, submission)

    return database.write(store)


@lru_cache(maxsize=1)
def _batcher(database: Database) -> Batcher[Submission, list[Outcome]]:
    return Batcher(
        lambda batch: database.write(lambda connection: add_evidence_together(connection, batch)),
        weight=lambda submission: len(submission.records) + 1,
        capacity=MAX_RECORDS,
    )
