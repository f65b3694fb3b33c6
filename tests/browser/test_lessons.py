import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest

from benchmarks.server import dashboard
from tests.browser.conftest import Tab

PLAN = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
MARKS = """chart => chart.data.filter(trace => trace.name === "New case")
    .map(trace => chart._fullData[chart.data.indexOf(trace)]).map(({x, y}) => [x[0], y[0]])[0]"""


def address(tab):
    return dict(parse_qsl(urlsplit(tab.page.url).query))


def after(tab, action):
    """Do what changes the address, and wait for the picture that goes with it."""
    before = tab.page.url
    action()
    tab.page.wait_for_url(lambda url: url != before, wait_until="commit")
    return tab.ready()


def tap(tab, across, up):
    picture = tab.page.locator(".st-key-playground .nsewdrag")
    box = picture.bounding_box()
    place = {"x": across / 100 * box["width"], "y": (1 - up / 100) * box["height"]}
    after(tab, lambda: picture.tap(force=True, position=place))


def back(tab):
    return after(tab, lambda: tab.page.evaluate("history.back()"))


def case(tab):
    return tab.page.locator(".st-key-playground .js-plotly-plot").evaluate(MARKS)


def nudge(tab, key):
    return after(tab, lambda: tab.control(key).get_by_role("slider").press("ArrowRight"))


def peek(tab, button="More"):
    tab.button(button).click()
    tab.page.get_by_test_id("stPopoverBody").get_by_role("textbox").first.wait_for()
    tab.page.keyboard.press("Escape")
    tab.page.get_by_test_id("stPopoverBody").wait_for(state="hidden")


@pytest.fixture(scope="module")
def follow(browser, server):
    """Opens a link in one touch screen, as narrow as a projector's and as low as a laptop's.

    It goes there by the history, because loading the page anew costs more than most of these tests.
    """
    tab = Tab(browser, viewport={"width": 1280, "height": 657}, has_touch=True).visit(server.url + "/learn_roc")

    def go(link):
        tab.page.evaluate(
            "link => { history.pushState({}, '', link); dispatchEvent(new PopStateEvent('popstate')) }", link
        )
        return tab.ready()

    yield go
    tab.context.close()
    assert {urlsplit(url).hostname for url in tab.requests} <= {"127.0.0.1", None}


def test_a_lesson_opens_on_a_cold_server_and_keeps_a_change_in_its_address(tab):
    with dashboard("--jobs", "1") as server:
        before = tab.visit(f"{server.url}/learn_roc").sees("Check yourself").text
        assert before.startswith("What does moving the threshold do?")
        changed = nudge(tab, "threshold").text
        assert address(tab) == {"threshold": "56"}
        assert changed != before
        assert tab.visit(tab.page.url).sees("Check yourself").ready().text == changed


def test_a_closed_popover_sends_nothing_back(follow):
    tab = follow("/learn_svm").sees("The boundary rests")
    peek(tab)
    tap(tab, 30, 30)
    tab.page.get_by_text("Add ●").click()
    tab.ready()
    tap(tab, 20, 20)
    tap(tab, 80, 70)
    nudge(tab, "C")
    assert address(tab) == {"across": "30", "up": "30", "points": "A20.20_A80.70", "C": "3"}
    assert "of the 82 training rows" in tab.verdict
    assert case(tab) == [3, 3]
    tab.button("More").click()
    assert tab.page.get_by_role("textbox", name="Added points").input_value() == "A20.20_A80.70"
    tab.page.keyboard.press("Escape")


def test_a_typed_probability_survives_the_next_control_and_leaves_with_back(follow):
    peek(tab := follow("/learn_by_hand").sees("Average decides"))
    grid = tab.page.get_by_test_id("stDataFrame").first
    for _ in range(2):  # the first click selects the cell
        grid.click(position={"x": grid.bounding_box()["width"] - 30, "y": 52}, delay=50)
        tab.ready()
    tab.page.locator("#portal input").fill("0.55")
    tab.ready()
    after(tab, lambda: tab.page.keyboard.press("Enter"))
    after(tab, tab.page.get_by_text("Votes", exact=True).click)
    assert address(tab) == {"profile": "50.45.55_50.40.10_5.35.60", "labels": "Crisp"}
    assert "C: (1 + 0 + 1) / 3" in tab.text
    assert "C: (0.05 + 0.1 + 0.6) / 3" in back(back(tab)).text


def test_back_returns_to_what_was_shown_and_the_menu_starts_afresh(follow):
    tab = follow("/learn_fusion?data=Circles&points=A10.10&rule=Product").sees("Fusion corrects")
    tap(tab, 20, 20)
    first = tab.text
    tap(tab, 80, 70)
    assert case(back(tab)) == [2, 2]
    assert tab.text == first
    tap(tab, 80, 70)
    assert case(tab) == [8, 7]
    shown, link = tab.text, address(tab)
    for name, words in (("Fusion by hand", "Average decides"), ("Support vectors", "of the 80 training rows")):
        tab.button("Other lessons").click()
        tab.page.get_by_test_id("stPopoverBody").get_by_text(name, exact=True).click()
        assert address(tab.sees(words).ready()) == {}
    assert tab.page.get_by_role("combobox", name="Data").input_value() == "Blobs"
    back(back(tab)).sees("Fusion corrects").ready()
    assert (tab.text, address(tab), case(tab)) == (shown, link, [8, 7])


def test_the_cut_reaches_the_best_gain_and_back_restores_a_tab(follow):
    tab = follow("/learn_trees?cut=71").sees("The best gains 0.236.")
    assert nudge(tab, "cut").verdict == "This cut gains 0.236 in purity. No cut of this feature gains more."
    after(tab, tab.page.get_by_role("tab", name="Grow").click)
    assert back(tab).verdict.startswith("This cut gains 0.236 ")
    assert tab.page.get_by_role("tab", selected=True).inner_text() == "Split"


def test_points_stay_with_their_table(follow, tmp_path):
    tab = follow("/learn_knn?data=My+table").sees("You have opened no table of your own")
    assert tab.page.get_by_role("combobox", name="Data").input_value() == "A sample"
    for seed, name in enumerate(("first.csv", "second.csv")):
        random = np.random.default_rng(seed)
        columns = {"platelets": random.integers(150_000, 160_000, 60), "level": random.normal(size=60).round(2)}
        pd.DataFrame({**columns, "outcome": ["ill", "well"] * 30}).to_csv(tmp_path / name, index=False)
        back(tab.menu("Data").upload(tmp_path / name, name)).sees(f"From {name}.").ready()
        assert tab.page.get_by_role("combobox", name="Data").input_value() == "My table"
        assert address(tab) == {"data": "My table"}
        assert "/ 40" in tab.text
        tab.page.get_by_text("Add ●").click()
        tap(tab.ready(), 20, 20)
        assert "/ 41" in tab.text


def test_each_link_of_the_class_plan_fits_a_projector(follow):
    links = re.findall(r"http://127.0.0.1:8501(/learn_[^)]+)\)", PLAN)
    assert len(links) > 15
    for link in links:
        tab = follow(link)
        if "predict" in link:
            after(tab.sees("Predict first").ready(), tab.button("Reveal").click)
        tab.sees("Check yourself").ready()
        assert address(tab) == {key: word for key, word in parse_qsl(urlsplit(link).query) if key != "predict"}
        parts = tab.page.locator('.fl-verdict, [data-testid="stPlotlyChart"], [data-testid="stGraphVizChart"]')
        bottoms = parts.evaluate_all("parts => parts.map(part => part.getBoundingClientRect().bottom)")
        assert len(bottoms) > 1, link
        assert max(bottoms) <= 657, link


def test_a_tap_or_a_click_adds_a_point_in_its_place_on_a_dark_phone(server, new_tab):
    tab = new_tab(viewport={"width": 390, "height": 844}, color_scheme="dark", has_touch=True)
    tab.visit(server.url + "/learn_knn").sees("Check yourself")
    assert tab.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    assert tab.page.locator('.fl-verdict, [data-testid="stPlotlyChart"]').first.inner_text() == tab.verdict
    tab.page.get_by_text("Add ●").click()
    tab.ready()
    for place, points in (((20, 80), "A20.80"), ((70, 30), "A20.80_A70.30")):
        tap(tab, *place)
        assert address(tab) == {"points": points}
    assert "/ 82" in tab.text
    picture = tab.page.locator(".st-key-playground .nsewdrag")
    after(tab, lambda: picture.click(force=True, delay=100))
    assert address(tab) == {"points": "A20.80_A70.30_A50.50"}
    assert "/ 83" in tab.text
