"""What the results pages say is true, and follows by hand from what stands beside it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss

from fusion_core import Choices, Recipe, Study, Validation, as_members, load_dataset, riley
from fusion_core.analysis.risk import learned_cuts
from fusion_core.study.storage import study_to_bytes
from fusion_lab.samples import sample_dataset
from fusion_lab.ui.state.workspace import Workspace
from fusion_lab.ui.views import study as view
from tests.made_up import BY_FIVE_YEARS, BY_SOURCES, ONCE, dataset, followed, frame, sourced

FAST = ("lda", "gaussian_nb", "knn")
NUMBER = r"[\d,]*\.?\d+"


@pytest.fixture
def show(visitor):
    """Opens a page on a study, which is trained here unless it is given."""

    def opened(page, table, **recipe):
        study = (
            table
            if isinstance(table, Study)
            else Study.run(table, Recipe(**{"members": FAST, "validation": ONCE} | recipe))
        )
        visitor.space.open_file("study.fusion", study_to_bytes(study))
        return visitor.open(page)

    return opened


def answer(visitor):
    """The page's one opening sentence."""
    (block,) = (one.proto.body for one in visitor.app.main.get("html") if 'class="fl fl-verdict' in one.proto.body)
    return re.sub("<[^>]*>", "", block).replace("&quot;", '"').replace("&#x27;", "'")


def printed(chart):
    return np.array(
        [
            [float(re.search(f"-?{NUMBER}$", cell.replace("−", "-"))[0]) for cell in row]
            for row in chart["data"][0]["text"]
        ]
    )


def table_with(visitor, column):
    return next(one.value for one in visitor.app.main.dataframe if column in one.value)


def legend(chart):
    return [re.split("<br>|, AUC", trace["name"])[0] for trace in chart["data"] if trace.get("name")]


def test_the_verdict_quotes_the_stronger_of_two_programs(show):
    programs = load_dataset(Path(__file__).parents[1] / "study/two_programs.csv")
    visitor = show("compare", Study.run(*as_members(programs, ["prog_a", "prog_b"], Recipe())))
    assert visitor.space.study.verdict.outcome == "not_shown"
    assert re.findall(NUMBER, answer(visitor))[:2] == ["0.874", "0.811"]
    areas = table_with(visitor, "AUC").set_index("Model")["AUC"].round(3)
    assert areas[["prog_a", "prog_b", "Blend"]].tolist() == [0.811, 0.799, 0.874]
    assert re.findall(NUMBER, answer(visitor.open("home"))) == ["0.874", "0.811"]


def test_a_fusion_that_is_on_trial_by_its_order_is_named_in_full_view(show):
    visitor = show("compare", dataset(), rules=["majority", "average"])
    assert "the combined model, Majority vote," in answer(visitor)
    assert visitor.text.count("the first of them, Majority vote") == 1


def test_leave_one_out_and_resubstitution_claim_nothing(show):
    visitor = show("compare", dataset(counts=(8, 10)), members=FAST[:2], validation=Validation("loo"))
    assert answer(visitor).startswith("No test was run")
    assert "allows no test" in visitor.tab("paired", True).text
    assert "not shown to" not in visitor.text.replace("not shown to beat guessing", "")
    visitor = show("compare", dataset(), validation=Validation("resubstitution"))
    assert "95% interval" not in visitor.text
    assert "there is no figure to report" in answer(visitor.open("search").finish())
    assert "honest" not in visitor.text.lower() + str(visitor.charts).lower()
    assert "cannot show whether they hold" in answer(visitor.open("risk"))


def test_mean_counts_give_the_rates_and_the_diversity_beside_them(show):
    visitor = show("mistakes", dataset(counts=(11, 27), shift=1.4), validation=Validation())
    (tp, fn), (fp, tn) = ours = printed(visitor.charts[0])
    assert (ours % 1).any()
    assert re.findall(NUMBER, answer(visitor)) == [f"{fn:g}", "11", f"{fp:g}", "27", "5"]
    rates = table_with(visitor, "Ties").iloc[0, 1:5].str[:5].astype(float)
    assert rates.tolist() == pytest.approx([tp / 11, tn / 27, tp / (tp + fp), tn / (tn + fn)], abs=5e-4)
    mended, broke = map(float, re.search(rf"corrected ({NUMBER}) of .*? made ({NUMBER}) new", visitor.text).groups())
    assert mended - broke == pytest.approx(ours.trace() - printed(visitor.charts[1]).trace())
    assert visitor.text.count("means over the 5 repeats") == 1

    visitor.open("diversity").app.selectbox("pairwise").select("q")
    heatmap, pair = visitor.redraw().charts[:2]
    (a, b), (c, d) = printed(pair)
    outline = heatmap["layout"]["shapes"][-1]  # of the most different pair, which is the one that is open
    outlined = heatmap["data"][0]["text"][round(outline["y0"] + 0.5)][round(outline["x0"] + 0.5)]
    assert outlined == f"{(a * d - b * c) / (a * d + b * c):.3f}".replace("-", "−")


def test_the_slider_shows_youden_s_cut_and_a_caveat_waits_until_it_applies(show):
    visitor = show("mistakes", dataset())
    assert "repeat" not in visitor.text
    visitor.app.selectbox("threshold_mode").select("youden")
    slider = visitor.redraw().app.slider("threshold_value")
    assert 0.5 != slider.value == pytest.approx(np.median(learned_cuts(visitor.space.study.results, "blend")), abs=5e-4)

    assert "were turned into risks" not in visitor.open("risk").text
    visitor.app.multiselect("risk_models").set_value(["majority", "blend"])
    assert visitor.redraw().text.count("The scores of Majority vote were turned into risks") == 1
    assert answer(visitor).startswith("Majority vote's risks")
    visitor.app.multiselect("risk_models").set_value([])
    assert "Nothing is chosen, so these stand in: Blend" in visitor.redraw().text


def test_every_cut_off_follows_from_its_counts_and_riley_is_quoted(show):
    visitor = show("risk", dataset(counts=(80, 80)))
    assert f"ask for {riley(visitor.space.study).needed:,} rows. This study has 160" in visitor.text
    assert re.search(r"Observed / expected \S+ \(.*?\) Slope \S+ \(.*?\) Brier score \S+ \(", visitor.text)
    cuts = table_with(visitor.tab("risk_view", "Every cut-off"), "Threshold").set_index("Threshold")
    rows = visitor.space.study.held_out_predictions("blend")
    called, had = rows["P(a)"] >= 0.3, rows["true"] == "a"
    by_hand = [called[had].mean(), (~called[~had]).mean(), had[called].mean(), (~had[~called]).mean()]
    assert cuts.loc[0.3].iloc[:4].tolist() == pytest.approx(by_hand)


def test_a_search_s_winners_keep_their_honest_scores_and_get_no_test(show):
    visitor = show("search", dataset(seed=7), members=(*FAST, "tree")).finish()
    found = visitor.space.study.extras.search
    assert f"allowing for luck, is {found.best.honest.text()}" in answer(visitor)
    visitor.press("keep_best").press("keep_diverse").open("compare").tab("paired", True)
    notes = table_with(visitor, "Note").query("Model.str.contains('searched')")["Note"].tolist()
    winners = found.best, found.most_diverse
    assert notes == [f"searched, so optimistic; honest AUC {one.honest.value:.3f}" for one in winners]
    assert visitor.text.count("picked by a search") == 2
    assert f"is {found.most_diverse.description}, picked" in visitor.text
    assert not table_with(visitor, "p after Holm")["Model"].str.contains("searched").any()
    visitor.open("search").press("keep_best").press("keep_diverse")
    assert not visitor.space.study.searched
    visitor.app.multiselect("search_rules").set_value(["dt_s2", "dt_i2"])
    assert "Templates (I2) was not tried" in visitor.redraw().finish().text


def test_with_six_classes_risk_is_about_the_chosen_one(show):
    visitor = show("risk", dataset(counts=(15,) * 6, columns=6, shift=2))
    results = visitor.space.study.results
    assert visitor.app.selectbox("of_class").value == np.argmin(
        [results.estimate("blend", "auc", k).value for k in range(6)]
    )
    visitor.app.selectbox("of_class").select(4)
    rows = visitor.space.study.held_out_predictions("blend")
    brier = brier_score_loss(rows["true"] == "e", rows["P(e)"])
    assert table_with(visitor.redraw(), "Slope")["Brier score"].iloc[0].startswith(f"{brier:.3f}")
    assert 'risks of "e"' in answer(visitor)
    assert len(visitor.open("templates").charts) == 1 + 6 + 8  # the overview, every class's template, and one row


def test_a_column_that_gives_the_outcome_away_goes_in_one_click(show):
    table = frame(counts=(60, 60), shift=0.4)
    table["kappa"] = (table["outcome"] == "a") * 2.2 + np.random.default_rng(1).normal(size=120)
    visitor = show("compare", dataset(table))
    assert visitor.text.index("Combining") < visitor.text.index('"kappa" alone does at least as well as the model')
    before = visitor.space.study.results.estimate("blend", "auc").value
    after = visitor.press("mark_afterwards").finish().space.study
    assert "kappa" not in after.dataset.features
    assert after.results.estimate("blend", "auc").value < before - 0.15


def test_an_unsure_answer_stands_above_the_verdict_once(show):
    table = frame().replace({"outcome": {"a": "zorp", "b": "blick"}})
    visitor = show("compare", load_dataset(table, Choices("outcome")))
    (unsure,) = (one.message for one in visitor.space.study.findings if one.code == "positive")
    assert visitor.text.count(unsure) == 1
    assert visitor.text.index(unsure) < visitor.text.index("Combining")


def test_follow_up_and_the_score_to_beat_reach_every_page(show):
    table = followed().assign(index=lambda rows: rows["x1"] * 10 + np.arange(200) % 7)
    visitor = show("compare", load_dataset(table, replace(BY_FIVE_YEARS, against="index")))
    assert 'the existing score "index"' in visitor.text
    assert "index" in legend(visitor.charts[0])
    assert "index" in table_with(visitor, "AUC")["Model"].tolist()
    assert visitor.text.count("nothing competes") == 1

    (tp, fn), (fp, tn) = printed(visitor.open("mistakes").charts[0])
    assert f'an estimated {fn / (tp + fn):.0%} of the rows with died = "yes" within 5 years' in answer(visitor)
    assert "estimated" in visitor.charts[0]["layout"]["title"]["text"]
    share = float(re.search(rf"a share of ({NUMBER})%, which is the Kaplan-Meier risk", visitor.text)[1])
    assert share == pytest.approx(100 * (tp + fn) / (tp + fn + fp + tn), abs=0.5)  # the cells are rounded

    assert "within 5 years" in answer(visitor.open("risk"))
    assert table_with(visitor, "Slope").set_index("Model")["Risks are"]["index"] == "calibrated on training rows"
    assert "index" in legend(visitor.tab("risk_view", "Decision curve").charts[0])
    assert "within 5 years" in visitor.charts[0]["layout"]["xaxis"]["title"]["text"]


def test_the_four_charts_are_in_the_order_of_the_sources(show):
    visitor = show("compare", load_dataset(sourced(absent=0.35), BY_SOURCES), members=["lda"])
    sources = ["clinic", "lab", "scan"]
    assert legend(visitor.charts[0])[0] == "Evidence"
    assert "Evidence was not shown to differ from one model on all the columns" in visitor.text
    adds = table_with(visitor, "It adds")
    assert adds["Source"].tolist() == sources
    gains = adds["It adds"].str.split().str[0].str.replace("−", "-").astype(float)
    assert gains.tolist() == pytest.approx((adds["Fusion with it"] - adds["Fusion without it"]).tolist(), abs=6e-4)
    assert [chart["layout"]["title"]["text"] for chart in visitor.open("mistakes").charts] == ["Evidence", *sources]
    assert [printed(chart).sum() for chart in visitor.charts] == [150, *adds["Rows"]]
    names = visitor.open("templates").charts[1]["layout"]["yaxis"]["ticktext"]
    assert [name.partition(":")[0] for name in names] == sources


def test_switzerland_s_risk_is_plainly_too_low(show):
    visitor = show("risk", sample_dataset("heart_four_centres"), members=FAST[:2], validation=Validation("centres"))
    swiss = table_with(visitor, "Centre").set_index("Centre").loc["Switzerland"]
    assert re.match(r"In Switzerland the predicted risk is about .* too low", answer(visitor))
    assert f"({swiss['Expected']:.0%} predicted, 93% observed)" in answer(visitor)
    layout = visitor.charts[0]["layout"]
    marked = {layout["yaxis"]["ticktext"][one["y"]]: one["text"] for one in layout["annotations"]}
    assert marked["Switzerland (123)"].endswith("too low")
    assert "In Switzerland" in visitor.open("compare").text
    assert "Over 4 centres the AUC runs from" in visitor.text


def test_the_first_repeat_gives_pictures_and_no_verdict(show, monkeypatch):
    visitor = show("compare", dataset())
    monkeypatch.setattr(view, "is_training", lambda: True)
    monkeypatch.setattr(Workspace, "provisional", visitor.space.study)
    for page in ("home", "compare", "mistakes", "diversity", "templates"):
        assert "Provisional" in visitor.open(page).text
        assert {chart["layout"]["annotations"][-1]["text"] for chart in visitor.charts} == {"Provisional"}
        assert not any('class="fl fl-verdict' in block.proto.body for block in visitor.app.main.get("html"))
        assert not visitor.app.main.get("download_button")


def test_a_winner_of_one_classifier_has_its_name_and_a_sane_interval_near_1(show):
    visitor = show("search", dataset(counts=(11, 27), shift=2.6), validation=Validation(repeats=2)).finish()
    name, value, low = re.search(rf"is (.*) alone\..* is ({NUMBER}) \(({NUMBER}) to", answer(visitor)).groups()
    assert float(value) > 0.98
    assert 0.6 < float(low) < float(value)
    assert name in [member.label for member in visitor.space.study.members]
    assert "keep_best" not in [button.key for button in visitor.app.button]


def test_numeric_subgroups_sort_as_numbers(show):
    visitor = show("risk", dataset(frame().assign(dose=np.tile([100, 5, 20], 27)[:80]))).tab("risk_view", "Subgroups")
    visitor.app.selectbox("subgroup").select("dose")
    assert table_with(visitor.tab("risk_view", "Subgroups"), "Subgroup")["Subgroup"].tolist() == ["5", "20", "100"]


def test_compare_draws_the_classifier_that_the_verdict_quotes(show):
    visitor = show("compare", load_dataset(frame(), Choices("outcome", "a", afterwards=())))
    area, name = re.search(
        rf"against ({NUMBER}) for the top-scoring single classifier, (.*?) \(", answer(visitor)
    ).groups()
    assert any(trace.get("name", "").startswith(f"{name}<br>AUC {area}") for trace in visitor.charts[0]["data"])
    assert "too few different subsets" in visitor.open("search").finish().tab("gains", True).finish().text


def test_with_many_classes_each_answer_can_be_found_in_the_first_picture(show):
    visitor = show("templates", dataset(counts=(15,) * 4, columns=4))
    name, own = re.search(rf'"(.)", where the widest gap is ({NUMBER})', answer(visitor)).groups()
    assert float(own) == printed(visitor.charts[0])[:, "abcd".index(name)].max()
    assert re.fullmatch('"." against the rest', visitor.open("home").charts[0]["layout"]["legend"]["title"]["text"])
    assert re.search(r"\(\d+ of them\)", answer(visitor.open("mistakes")))


def test_charts_name_the_outcome_where_its_classes_do_not(show):
    visitor = show("compare", load_dataset(followed(), BY_FIVE_YEARS))
    assert 'died = "yes"' in visitor.charts[0]["layout"]["yaxis"]["title"]["text"]
    assert visitor.open("mistakes").charts[0]["layout"]["xaxis"]["title"]["text"] == "Predicted"
    assert visitor.open("templates").charts[1]["layout"]["title"]["text"].endswith('"yes" within 5 years')


def test_the_search_tries_the_fusion_on_trial_or_says_that_it_does_not(show):
    visitor = show("search", dataset()).finish()
    results, tried = visitor.space.study.results, visitor.space.study.extras.search.ranking.query("size == 3")
    assert tried.set_index("rule").at["blend", "value"] == pytest.approx(results.table.at["blend", "auc"])
    assert "is not among them" not in visitor.text
    visitor.app.multiselect("search_rules").set_value(["average"])
    assert "Blend, which the verdict judges, is not among them" in visitor.redraw().finish().text


def test_many_sources_and_many_classes_open_on_what_one_screen_holds(show):
    five = Choices("outcome", "a", sources={f"s{n}": (f"x{n}",) for n in range(5)})
    visitor = show("mistakes", load_dataset(frame(columns=5), five), members=["lda"])
    assert [chart["layout"]["height"] for chart in visitor.charts] == [255] * 6
    visitor = show("templates", dataset(counts=(10,) * 6, columns=6))
    titles = [chart["layout"]["title"]["text"].partition("<br>")[0] for chart in visitor.charts[1:7]]
    assert titles == ["Template: a typical"] * 6


def test_a_leak_is_warned_of_once(show):
    table = frame()
    visitor = show("compare", dataset(table.assign(x3=table["x3"] + 9 * (table["outcome"] == "a"))))
    assert visitor.text.count("known only after the outcome") == 1
    assert sum("afterwards" in button.label for button in visitor.app.main.button) == 1


@pytest.mark.parametrize("curved", [False, True])
def test_home_and_predict_say_when_logistic_regression_does_as_well_as_a_fusion_that_helped(show, curved):
    table = frame((200, 200), shift=0)
    evidence = table.filter(like="x").pow(2 if curved else 1).sum(axis=1) + np.random.default_rng(1).normal(size=400)
    table["outcome"] = np.where(evidence > evidence.median(), "a", "b")
    by_source = load_dataset(table, Choices("outcome", "a", sources={"One": ["x0", "x1"], "Two": ["x2", "x3"]}))
    visitor = show("home", by_source, members=["logistic", "gaussian_nb"], validation=Validation(repeats=2))
    assert visitor.space.study.verdict.outcome == "better"
    assert ("was not shown to beat Logistic regression" in visitor.text) is not curved
    assert ("Compare advises Logistic regression" in visitor.open("predict").text) is not curved
