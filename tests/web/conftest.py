import pytest

from tests.web.browser import chromium


@pytest.fixture(scope="package")
def browser():
    # Playwright runs an event loop in this thread while it is open, so it must close before other tests.
    with chromium() as running:
        yield running
