import pytest

from tests.conftest import COURSE
from tests.server import ok


@pytest.fixture
def sqlite_course(sqlite_server, course_id):
    """For rules that no database can affect."""
    ok(sqlite_server.admin.put(f"/v1/courses/{course_id}", json=COURSE))
    return f"/v1/courses/{course_id}"
