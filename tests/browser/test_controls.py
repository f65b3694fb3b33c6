"""A control shows the value in force, also when it returns after a page has waited for training."""

import pytest

PAGES = ["Compare", "Mistakes", "Diversity", "Templates", "Search", "Risk", "Predict", "Export"]
_READ = """() => Object.fromEntries([...document.querySelectorAll(
    ':is([data-testid="stMain"], [data-testid="stPopoverBody"]) [data-testid="stElementContainer"][class*="st-key-"]'
)].flatMap((box) => {
    const read = (one) => one.getAttribute("aria-checked") ?? one.getAttribute("aria-pressed") ??
        one.getAttribute("aria-valuenow") ?? (["checkbox", "radio"].includes(one.type) ? one.checked : one.value);
    const parts = [...box.querySelectorAll('input:not([type=file]), [aria-checked], [aria-pressed], [role=slider]')];
    const chosen = box.querySelector('[data-testid="stMultiSelect"]')?.textContent;
    const key = box.className.match(/st-key-(\\S+)/)[1];
    return parts.length && !box.querySelector(".js-plotly-plot") ? [[key, [chosen, ...parts.map(read)]]] : [];
}))"""


def controls(tab):
    """What every control of the page shows, those in popovers too."""
    shown = tab.page.evaluate(_READ)
    for popover in tab.page.get_by_test_id("stMain").get_by_test_id("stPopoverButton").filter(visible=True).all():
        popover.click()
        tab.page.get_by_test_id("stPopoverBody").locator("input").first.wait_for(state="attached")
        shown |= tab.page.evaluate(_READ)
        tab.page.keyboard.press("Escape")
        tab.page.get_by_test_id("stPopoverBody").wait_for(state="hidden")
    return shown


@pytest.fixture
def visitor(server, tab):
    return tab.visit(server.url + "/setup?sample=aml_transplant_180_days&members=logistic,knn,tree&repeats=2")


def test_after_run_every_control_shows_what_is_stored_and_another_click_changes_none(visitor):
    tab, seen = visitor, set()
    tab.menu("Compare")
    for number, page in enumerate(PAGES):
        tab.menu("Set up")
        if not (seed := tab.control("seed").locator("input")).is_visible():
            tab.control("validation").locator("summary").click()
        seed.fill(str(7001 + number))
        seed.press("Enter")
        tab.ready().menu(page)
        if page == "Risk":
            tab.page.get_by_role("tab", name="Threshold").click()
            tab.ready()
        tab.control("run").get_by_role("button").click()
        tab.control("run").wait_for(state="detached")
        after_run = controls(tab.ready())

        # Any click sends every control's value to the server, which stores those that differ.
        tab.page.get_by_test_id("stSidebar").get_by_text("SVG" if number % 2 == 0 else "PNG", exact=True).click()
        assert controls(tab.ready()) == after_run, page
        tab.page.reload()  # a new connection can show nothing but what is stored
        assert controls(tab.ready()) == after_run, page
        seen |= after_run.keys()
    assert {"measures", "repeat", "threshold_mode", "first", "search_rules", "prevalence"} <= seen

    before = controls(tab.menu("Mistakes"))
    after = controls(tab.choose("repeat", "2 of 2"))
    assert [key for key in after if after[key] != before[key]] == ["repeat"]
