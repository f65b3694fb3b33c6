"""The Data page: the three questions, follow-up, sources, and how a file is read."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError
from fusion_core.study.storage import study_to_bytes
from fusion_lab.ui.views import choices, recipe
from fusion_lab.ui.views.columns import edit_column
from fusion_lab.ui.widgets.column_list import INSTRUCTION
from tests.made_up import followed, frame, sourced, visits

DESIGN = "Time, place and score to beat"


def ill():
    return frame().assign(outcome=lambda table: table["outcome"].map({"a": "yes", "b": "no"}))


def choose(visitor, key, value, kind="selectbox"):
    getattr(visitor.app, kind)(key).set_value(value)
    return visitor.redraw()


def afterwards(visitor, names):
    """Make these the columns known only afterwards."""
    return choose(visitor.tab("list_others", True), "list_afterwards", names, "multiselect")


def buttons(visitor):
    return {button.key for button in visitor.app.main.button}


def roles(visitor):
    return {column.name: column.reason or column.role for column in visitor.space.dataset.columns}


def test_a_clean_table_shows_only_the_list(visitor):
    said = 'In use: mine.csv, 80 rows, to predict "outcome" from 4 columns.'
    assert said in visitor.upload(ill()).text
    assert {key for key in buttons(visitor) if not key.startswith("download")} == {"run", "list_confirm", "undo"}
    main = visitor.app.main
    assert ([one.key for one in (*main.selectbox, *main.multiselect)], len(main.tabs)) == (
        ["sample", "target", "positive", "patient"],
        6,
    )
    assert INSTRUCTION in visitor.text
    assert "Merge or leave out classes" not in [one.label for one in visitor.tab("data_view", "Columns").app.expander]
    assert len(visitor.tab("features_fold", True).charts) == 3


def test_an_unsure_event_stays_a_question_until_it_is_answered(visitor):
    table = frame().assign(outcome=lambda table: table["outcome"].map({"a": 1, "b": 2}))
    assert "answer 1 question" in visitor.upload(table).text
    assert "answer 1 question" in afterwards(visitor, ["x3"]).text
    assert "Before you run" not in visitor.press("confirm_outcome").text
    assert (visitor.space.dataset.positive, roles(visitor)["x3"]) == ("2", "afterwards")
    assert "positive" not in {finding.code for finding in visitor.space.dataset.findings}


def test_what_was_left_out_comes_back_in_one_action(visitor):
    table = ill().assign(cause_of_death=lambda t: np.where(t["outcome"] == "yes", ["tumour", "heart"] * 40, None))
    assert visitor.upload(table).app.checkbox("list_later_cause_of_death").value
    assert roles(choose(visitor, "list_later_cause_of_death", False, "checkbox"))["cause_of_death"] == "feature"
    assert "Kept as you chose" not in visitor.text
    assert roles(choose(visitor, "list_later_x0", True, "checkbox"))["x0"] == "afterwards"


def test_an_answer_does_not_vouch_for_features_that_come_after_it(visitor):
    table = followed().rename(columns={"years": "follow_up_years"})
    table = table.assign(relapse=np.where(table["x0"] > 0, "yes", "no"), patient=[f"P{n}" for n in range(len(table))])
    afterwards(choose(visitor.upload(table), "target", "died"), ["relapse", "x1", "follow_up_years"])
    choose(visitor.press("use_follow_up"), "time", "None ")
    assert roles(visitor)["follow_up_years"] == "afterwards"
    choose(visitor, "target", "relapse").tab("data_view", "Sources")
    later = table[["patient"]].assign(
        cause_of_death=np.where(table["relapse"] == "yes", ["a", "b"] * 100, None), lab=table["x0"] ** 2
    )
    visitor.app.file_uploader[1].upload("later.csv", later.to_csv(index=False).encode())
    marked = visitor.redraw().space.whole.later_columns
    assert set(marked) == {"died", "x1", "follow_up_years", "cause_of_death"}
    assert "Kept as you chose" not in visitor.text


def test_the_patient_can_be_denied_and_proposed_again(visitor):
    assert "120 rows from 40 patients" in visitor.upload(visits()).text
    nobody = visitor.app.selectbox("patient").options[0]
    assert choose(visitor, "patient", nobody).space.dataset.groups is None
    assert choose(visitor, "patient", "Work it out ").app.selectbox("patient").value == "patient_id"


def test_a_table_without_an_outcome_asks_for_one_and_shows_one_error(visitor):
    table = frame().assign(sex=["F", "M"] * 40, outcome="no")[["sex", "x0", "x1", "outcome"]]
    text = visitor.upload(ill(), "first.csv").upload(table).text
    assert ("only one class" in text, "first.csv is still in use" in text, "In use" in text) == (True, True, False)
    text = visitor.upload(b"PK\x03\x04", "a.fusion").text
    assert ("damaged" in text, "only one class" in text) == (True, False)
    assert 'In use: mine.csv, 80 rows, to predict "sex"' in choose(visitor.upload(table), "retry_target", "sex").text


def test_follow_up_takes_one_press_and_the_horizon_one_control(visitor):
    table = followed().rename(columns={"years": "follow_up_years"})
    choose(visitor.upload(table).press("use_follow_up"), "horizon", "2 years")
    times, died = table["follow_up_years"], table["died"] == "yes"
    events, censored = (died & (times <= 2)).sum(), (~died & (times < 2)).sum()
    assert (
        f"Within 2 years: {events} rows had the event, {200 - events - censored} were free of it, and {censored}"
        in visitor.text
    )
    (figure,) = visitor.charts
    assert figure["layout"]["shapes"][0]["x0"] == 2
    assert figure["data"][1]["y"] == [visitor.space.dataset.follow_up.risk]
    assert choose(visitor, "time", "None ").space.dataset.follow_up is None


def test_two_dates_give_the_time(visitor):
    table = followed()
    days = (365 * table.pop("years")).round() + 1
    table = table.assign(a=pd.Timestamp("2001-02-03"), b=pd.Timestamp("2001-02-03") + pd.to_timedelta(days, "D"))
    choose(visitor.upload(table).tab("data_view", DESIGN), "design_time", "b")
    assert visitor.space.dataset.follow_up is None
    assert choose(visitor, "design_time_from", "a").space.dataset.follow_up.times.tolist() == days.tolist()


def test_a_period_or_a_centre_brings_its_validation_and_takes_it_away(visitor):
    table = ill().assign(year=np.repeat([2001, 2002, 2003, 2004], 20), site=list("ABCD") * 20)
    choose(choose(visitor.upload(table).tab("data_view", DESIGN), "against", "x3"), "period", "year")
    assert "training up to 2003 and testing" in visitor.text
    assert choose(visitor, "until", 2002.0).space.recipe.validation.until == 2002
    assert choose(visitor, "centre", "site").space.recipe.validation.scheme == "centres"
    assert list(visitor.space.dataset.features) == ["x0", "x1", "x2"]
    assert choose(visitor, "centre", "None ").space.recipe.validation.scheme == "stratified"


def test_sources_by_prefix_pattern_and_range(visitor):
    def sources():
        return {name: len(columns) for name, columns in visitor.space.dataset.sources.items()}

    visitor.upload(sourced()).press("use_sources").tab("data_view", "Sources")
    assert sources() == {"clinic": 2, "lab": 2, "scan": 2}
    choose(choose(visitor, "source_name", "firsts", "text_input"), "source_pattern", "*_0", "text_input")
    assert '3 columns: "clinic_0", "lab_0" and "scan_0"' in visitor.text
    visitor.press("add_source")
    assert sources() == {"clinic": 1, "lab": 1, "scan": 1, "firsts": 3}
    visitor.space.set_views({"source_way": "range"})
    choose(visitor.press("no_sources"), "source_name", "tests", "text_input")
    choose(choose(visitor, "source_First", "scan_1"), "source_Last", "lab_0").press("add_source")
    assert sources() == {"tests": 4, "other": 2}


def test_files_and_sheets_become_sources(visitor):
    table = sourced().assign(patient=[f"P{number}" for number in range(150)])
    with pd.ExcelWriter(book := io.BytesIO(), engine="openpyxl") as writer:
        table.filter(regex="patient|clinic|outcome").to_excel(writer, sheet_name="clinic", index=False)
        table.filter(regex="patient|lab").head(100).to_excel(writer, sheet_name="lab", index=False)
    choose(visitor.upload(book.getvalue(), "all.xlsx").tab("data_view", "Sources"), "join_sheet", "lab")
    assert "100 of the 150 rows" in visitor.text

    def add(scan):
        visitor.app.file_uploader[1].upload("scan.csv", scan.to_csv(index=False).encode())
        return visitor.redraw()

    scan = table.filter(regex="patient|scan")
    assert "would multiply" in add(scan.assign(patient=scan["patient"].replace("P1", "P0"))).text
    visitor.press("dismiss")
    assert len(add(scan[::-1]).space.dataset.sources) == 3
    assert visitor.space.dataset.features["scan_0"].tolist() == table["scan_0"].tolist()


def test_a_missing_code_and_turning_keep_the_choices(visitor):
    table = ill().round(2).assign(x0=lambda table: table["x0"].mask(table.index < 7, 0.123))
    afterwards(visitor.upload(table), ["x3"]).tab("overrides", True)
    visitor.app.text_input("read_code").set_value("0.123")
    visitor.app.selectbox("read_code_column").select("x0")
    visitor.app.session_state["overrides"] = True
    features = visitor.press("read_add_code").space.dataset.features
    assert (features["x0"].isna().sum(), list(features)) == (7, ["x0", "x1", "x2"])
    turned = ill().rename(index="P{}".format).T.to_csv().encode()
    assert "turned.csv is not in use" in visitor.upload(turned, "turned.csv").text
    assert "In use: turned.csv, 80 rows" in choose(visitor, "retry_transpose", True, "toggle").text


def test_clearing_an_order_makes_a_number_a_number_again(visitor, monkeypatch):
    space = visitor.upload(ill().assign(stage=[1, 2, 3, 4] * 20)).space
    for module in (choices, recipe):
        monkeypatch.setattr(module, "workspace", lambda: space)

    def edited(field, value):
        edit_column(space.whole, "stage", field, value)
        return next(column for column in space.whole.columns if column.name == "stage")

    assert edited("order", "4, 3, 2, 1").levels == ("4", "3", "2", "1")
    assert edited("order", None).kind == "numeric"
    assert edited("role", "period").reason == "period"
    assert edited("role", "known afterwards").reason == "afterwards"
    assert (edited("role", "feature").role, space.recipe.validation.scheme) == ("feature", "stratified")
    with pytest.raises(FusionError, match="another outcome first"):
        edit_column(space.whole, "outcome", "role", "feature")
    overview = visitor.tab("data_view", "Columns").app.dataframe[0].value.set_index("column")
    assert overview.loc["stage", "summary"] == "mean 2.5, from 1 to 4"


def test_a_saved_study_says_why_a_value_cannot_be_read_again(visitor):
    visitor.upload((Path(__file__).parents[1] / "tables" / "exports" / "zeros_for_missing.csv").read_bytes())
    assert "A saved study holds" not in visitor.text
    visitor.upload(study_to_bytes(visitor.run().space.study), "saved.fusion")
    assert "To read any value another way, open mine.csv itself." in visitor.text
