import pytest

from tests.lms.platform import Lms


@pytest.fixture
def lms(server):
    """A platform that is not registered yet."""
    with Lms(server) as running:
        yield running
