"""A control shows the value in force, also when it returns after a page has waited for training."""

import json
from pathlib import Path

PAGES = ["Compare", "Mistakes", "Search", "Risk"]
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


def test_after_run_every_control_shows_what_is_stored_and_another_click_changes_none(server, new_tab):
    tab, witness, seen = new_tab(), new_tab(), set()
    tab.visit(server.url + "/compare?sample=aml_transplant_180_days&members=logistic,lda,tree&repeats=2")
    # A duplicate of the tab draws each page afresh, so it can show nothing but what is stored.
    held = tab.page.evaluate("sessionStorage.fusion_lab")
    witness.context.add_init_script(f"sessionStorage.fusion_lab ??= {json.dumps(held)}")
    witness.visit(server.url + "/setup")

    for number, page in enumerate(PAGES):
        seed = witness.menu("Set up").unfold("validation").control("seed").locator("input")
        seed.fill(str(7001 + number))
        seed.press("Enter")
        witness.ready()
        tab.menu(page)
        if page == "Risk":
            tab.page.get_by_role("tab", name="Threshold").click()
            tab.ready()
        tab.control("run").get_by_role("button").click()
        tab.control("run").wait_for(state="detached")
        after_run = controls(tab.ready())
        assert controls(witness.menu(page)) == after_run, page

        # Any click sends every control's value to the server, which stores those that differ.
        tab.page.get_by_test_id("stSidebar").get_by_text("SVG" if number % 2 == 0 else "PNG", exact=True).click()
        assert controls(tab.ready()) == after_run, page
        seen |= after_run.keys()
    assert {"measures", "repeat", "threshold_mode", "search_rules", "prevalence"} <= seen

    before = controls(tab.menu("Mistakes"))
    after = controls(tab.choose("repeat", "2 of 2"))
    assert [key for key in after if after[key] != before[key]] == ["repeat"]


def test_a_double_click_on_a_remedy_spares_the_next_one(server, tab):
    coded = Path(__file__).parents[1] / "tables" / "exports" / "codes_other.csv"
    tab.visit(server.url + "/data").upload(coded, "read 7 warnings").press("They are real values: keep them")
    tab.sees("read 6 warnings").page.mouse.down(click_count=2)  # where the next finding's button now stands
    tab.page.mouse.up(click_count=2)
    assert tab.control("remedy_missing").locator("button:hover").count()
    assert "read 6 warnings" in tab.ready().verdict
