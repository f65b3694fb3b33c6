import pytest

from benchmarks.server import chromium, dashboard


@pytest.fixture(scope="session")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def server():
    """A cold dashboard for each test file."""
    with dashboard() as started:
        yield started
        assert "Traceback" not in started.log.read_text()


@pytest.fixture
def page(browser):
    """A new visitor at a projector's resolution."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()
