"""What one server process shares between its requests."""

from starlette.requests import HTTPConnection

from app.access.admission import Admission
from app.errors import Problem
from app.evidence.log import Outcome, Submission, add_evidence_together
from app.evidence.schemas import MAX_RECORDS
from app.kit.db.batching import Batcher
from app.kit.db.database import Database


class Services:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.admission = Admission(database)
        self.add_evidence = Batcher(
            self._add_evidence, weight=lambda ask: len(ask.records) + 1, capacity=MAX_RECORDS
        )

    def _add_evidence(self, submissions: list[Submission]) -> list[list[Outcome] | Problem]:
        return self.database.write(lambda connection: add_evidence_together(connection, submissions))


def services(request: HTTPConnection) -> Services:
    shared: Services = request.scope["state"]["services"]
    return shared


def client_address(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""
