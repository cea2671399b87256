import pytest

from tests.evidence.sources import Course, shared_database

__all__ = ["shared_database"]


@pytest.fixture
def school(shared_database):
    return Course(shared_database)
