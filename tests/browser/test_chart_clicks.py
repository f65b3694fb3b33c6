"""A click on a chart counts where it was made, however the hand moves."""

from urllib.parse import parse_qs, urlsplit


def place(tab, chart, across, down):
    box = tab.control(chart).locator(".nsewdrag").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def click_on_the_move(tab, x, y):
    """As a hand does: the button goes down before the mouse has come to rest, and stays down a moment."""
    tab.page.mouse.move(x - 12, y)
    tab.page.mouse.move(x, y, steps=3)
    tab.page.mouse.click(x, y, delay=120)
    return tab.ready()


def points(tab):
    return parse_qs(urlsplit(tab.page.url).query).get("points", [""])[0]


def test_each_click_adds_one_point_and_a_drag_or_the_right_button_none(server, tab):
    tab.visit(server.url + "/learn_knn").sees("Check yourself").page.get_by_text("Add ●").click()
    mouse, middle = tab.ready().page.mouse, place(tab, "playground", 0.5, 0.5)
    assert points(click_on_the_move(tab, *middle)) == "A50.50"
    mouse.down()  # again in the same place, without moving
    mouse.up()
    assert points(tab.ready()) == "A50.50_A50.50"

    mouse.click(*middle, button="right")
    mouse.down()
    mouse.move(middle[0] + 40, middle[1])
    mouse.up()
    assert points(tab.ready()) == "A50.50_A50.50"


def test_clicks_made_while_the_picture_is_redrawn_all_count_once(server, tab):
    tab.visit(server.url + "/learn_fusion").sees("Check yourself").page.get_by_text("Add ●").click()
    tab.ready()
    for x, y in [place(tab, "playground", across / 100, 0.5) for across in range(10, 90, 10)]:
        tab.page.mouse.click(x, y, delay=100)
    tab.page.wait_for_url("**A80.50", wait_until="commit")
    assert points(tab.ready()) == "_".join(f"A{across}.50" for across in range(10, 90, 10))


def test_a_click_anywhere_in_a_cell_opens_its_pair(server, tab):
    tab.visit(server.url + "/diversity").sees("The whole pool").ready()
    tab.control("diversity_of").get_by_text("Classifiers").click()
    tab.ready().chart("diversity_heatmap")
    cells = tab.control("diversity_heatmap").locator(".js-plotly-plot").evaluate("chart => chart.data[0]")
    size, dialog = len(cells["text"]), tab.page.get_by_role("dialog")

    def click(row, column):
        return click_on_the_move(tab, *place(tab, "diversity_heatmap", (column + 0.9) / size, (row + 0.1) / size))

    for row, column in ((size - 1, 0), (size - 1, 0), (2, 1)):
        assert cells["text"][row][column] in click(row, column).page.get_by_role("dialog").inner_text()
        tab.page.keyboard.press("Escape")
        dialog.wait_for(state="detached")
        opened = tab.ready().shown("first"), tab.shown("second")
        assert cells["hovertext"][row][column].startswith(" and ".join(opened))

    click(0, size - 1)  # above the triangle
    assert dialog.count() == 0
    assert (tab.shown("first"), tab.shown("second")) == opened
