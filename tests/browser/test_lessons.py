import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from benchmarks.server import dashboard
from fusion_lab.ui.pages import PAGES

LESSONS = [key for key, page in PAGES.items() if page.group == "Learn"]
PLAN = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")


@pytest.mark.parametrize("key", LESSONS)
def test_a_lesson_opens_on_a_cold_server_and_keeps_a_change_in_its_address(new_tab, key):
    with dashboard("--jobs", "1") as server:
        tab = new_tab().visit(f"{server.url}/{key}").sees("Check yourself")
        before, main = tab.text, tab.page.get_by_test_id("stMain")
        assert before.startswith(PAGES[key].question)
        if main.get_by_role("slider").count():
            main.get_by_role("slider").first.press("ArrowRight")
        else:
            main.get_by_role("combobox", name="Fusion rule").fill("Minimum")
            tab.page.get_by_role("option", name="Minimum").click()
        tab.page.wait_for_url(re.compile(r"\?"))
        after = tab.ready().text
        assert after != before
        assert tab.visit(tab.page.url).sees("Check yourself").ready().text == after


def test_every_setting_in_the_class_plan_is_taken(server, tab):
    """Streamlit drops from the address whatever value a control does not offer."""
    links = re.findall(r"http://127.0.0.1:8501(/learn_\w+\?[^)]+)\)", PLAN)
    assert len(links) > 8
    for link in links:
        tab.visit(server.url + link).sees("Check yourself")
        assert parse_qs(urlsplit(tab.page.url).query) == parse_qs(urlsplit(link).query)


def test_a_tap_or_a_click_adds_a_point_in_its_place_on_a_dark_phone(server, new_tab):
    tab = new_tab(viewport={"width": 390, "height": 844}, color_scheme="dark", has_touch=True)
    tab.visit(server.url + "/learn_knn")
    assert tab.page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    tab.page.get_by_text("Add ●").click()
    picture = tab.ready().page.locator(".st-key-playground .nsewdrag")
    side = picture.bounding_box()["width"]
    for share, points in ((0.2, "A20.80"), (0.7, "A20.80_A70.30")):
        picture.tap(force=True, position={"x": share * side, "y": share * side})
        tab.page.wait_for_url(re.compile(f"points={points}$"))
        tab.ready()
    assert "/ 82" in tab.text
    picture.hover(force=True)
    tab.ready()
    picture.click(force=True, delay=100)
    tab.page.wait_for_url(re.compile(r"points=A20\.80_A70\.30_A50\.50$"))
    assert "/ 83" in tab.ready().text
