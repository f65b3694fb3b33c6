"""A study that a release saved opens on what its pages showed, though the controls have been reworded since."""

from tests.ui.conftest import ROOT

# Saved with shares on Mistakes, the form on Predict, the third and first classifiers on Diversity, and "All but these".
VIEWED = ROOT / "tests" / "release" / "0798b98" / "viewed.fusion"


def test_each_page_shows_what_was_chosen(visitor):
    visitor.upload(VIEWED.read_bytes(), "viewed.fusion")
    assert visitor.open("mistakes").app.button_group("cells").value == "Per cent"
    assert visitor.open("predict").app.session_state["predict_view"] == "A form"
    pair = [visitor.open("diversity").app.selectbox(key).value for key in ("first", "second")]
    assert pair == ["Decision tree", "Logistic regression"]
    assert visitor.space.views["columns_mode_lda"] == "all_but"
