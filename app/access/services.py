"""What one server process shares between its requests."""

from starlette.requests import HTTPConnection

from app.access.admission import Admission
from app.kit.db.database import Database


class Services:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.admission = Admission(database)


def services(request: HTTPConnection) -> Services:
    shared: Services = request.scope["state"]["services"]
    return shared
