"""On a laptop, each results page opens with its answer and then its whole picture."""

LAPTOP = {"width": 1366, "height": 657}
PICTURES = {"Home": 1, "Compare": 1, "Mistakes": 4, "Diversity": 1, "Templates": 1, "Search": 1, "Risk": 1}


def test_the_answer_and_the_picture_need_no_scrolling(new_tab, server):
    tab = new_tab(viewport=LAPTOP).visit(server.url)
    for name, count in PICTURES.items():
        charts = tab.menu(name).page.get_by_test_id("stPlotlyChart")
        answer = tab.page.locator(".fl-verdict").bounding_box()
        for box in (charts.nth(at).bounding_box() for at in range(count)):
            assert answer["y"] < box["y"], name
            assert box["height"] >= 360, name
            assert box["y"] + box["height"] <= LAPTOP["height"], name
