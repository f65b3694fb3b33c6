from urllib.parse import urlsplit

import pytest

from benchmarks.server import chromium, dashboard, settle


class Tab:
    """One visitor's browser tab, at a projector's resolution. It may contact nothing but loopback."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **options})
        self.context.set_default_timeout(60_000)
        self.page, self.requests = self.context.new_page(), []
        self.context.on("request", lambda request: self.requests.append(request.url))

    def ready(self):
        settle(self.page)
        while (bars := self.page.get_by_test_id("stProgress")).count():
            bars.first.wait_for(state="detached")
            settle(self.page)
        return self

    def visit(self, url):
        self.page.goto(url)
        return self.ready()

    def menu(self, name):
        self.page.get_by_test_id("stSidebarNav").get_by_text(name, exact=True).click()
        return self.ready()

    def button(self, name):
        return self.page.get_by_role("button").filter(has=self.page.get_by_text(name, exact=True)).first

    def press(self, name):
        self.button(name).click()
        return self.ready()

    def unfold(self, key):
        """Open a folded part of the page, unless it is open."""
        if self.control(key).locator("details").first.get_attribute("open") is None:
            self.control(key).locator("summary").first.click()
        return self.ready()

    def control(self, key):
        return self.page.locator(f".st-key-{key}")

    def shown(self, key):
        """What a menu reads."""
        return self.control(key).get_by_role("combobox").input_value()

    def choose(self, key, option):
        """Pick an option of a menu."""
        menu = self.control(key).get_by_role("combobox")
        menu.scroll_into_view_if_needed()  # scrolling closes a menu that is open
        settle(self.page)
        menu.click()
        menu.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.ready()

    def upload(self, path, until):
        self.page.locator("input[type=file]").first.set_input_files(path)
        return self.sees(until).ready()

    def sees(self, words):
        self.page.get_by_text(words).first.wait_for()
        return self

    def download(self, name, folder):
        with self.page.expect_download() as started:
            self.button(name).click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    def chart(self, name):
        """The traces of a chart, once it is drawn."""
        drawn = self.page.locator(f".st-key-{name} .js-plotly-plot:has(.main-svg)")
        return drawn.evaluate("chart => chart._fullData.map(({type, name, text}) => ({type, name, text}))")

    @property
    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    @property
    def verdict(self):
        return self.page.locator(".fl-verdict").first.inner_text()


@pytest.fixture(scope="session")
def browser():
    # No tab lives long enough to repay optimising its scripts.
    with chromium("--js-flags=--no-opt --no-maglev", "--force-prefers-reduced-motion") as opened:
        yield opened


def serving(folders, *flags):
    """All servers, in every test process, keep Home's study in one folder, so that it is seldom trained."""
    base = folders.getbasetemp()
    with dashboard(*flags, cache=base.parent if base.name.startswith("popen-") else base) as started:
        yield started
        assert "Traceback" not in started.log.read_text()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One dashboard for all tests. Each new tab is a new visitor."""
    yield from serving(tmp_path_factory)


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    yield from serving(tmp_path_factory, "--shared")


@pytest.fixture
def new_tab(browser):
    opened = []
    yield lambda **options: opened.append(Tab(browser, **options)) or opened[-1]
    for tab in opened:
        tab.context.close()
        assert {urlsplit(url).hostname for url in tab.requests} <= {"127.0.0.1", None}


@pytest.fixture
def tab(new_tab):
    return new_tab()
