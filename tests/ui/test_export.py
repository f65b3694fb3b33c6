import io

import docx

from tests.made_up import frame


def labels(visitor):
    return [one.label for one in (*visitor.app.main.button, *visitor.app.main.get("download_button"))]


def test_it_lists_what_is_in_and_the_word_report_follows(visitor):
    visitor.upload(frame().assign(sex=["f", "m"] * 40)).run(members=["logistic", "lda"]).open("export")
    assert "Your files will hold the verdict, the results and the methods." in visitor.text
    assert not {"Download as Word", "Download the calculator"} & {one.label for one in visitor.app.main.button}
    assert visitor.press("list_confirm").space.up_to_date
    assert "subgroups (on Risk)" in visitor.text
    assert visitor.text.count("It holds patients' rows") == 3
    assert "Odds ratio" in visitor.tab("equation_fold", True).text

    visitor.space.record(subgroups={"sex": "blend"})
    assert 'the methods and subgroups by "sex".' in visitor.redraw().text
    assert "subgroups (on Risk)" not in visitor.text
    visitor.app.checkbox("report_rows").check()
    assert visitor.redraw().text.count("It holds patients' rows") == 4

    key = next(one.key for one in visitor.app.main.button if one.label == "Download as Word")
    assert key.startswith("download_mine_")
    job = visitor.press(key).space.jobs[key]
    assert job.wait(120)
    text = " ".join(one.text for one in docx.Document(io.BytesIO(job.result)).paragraphs)
    assert ('Blend by "sex"' in text, "holds individual patients' data" in text) == (True, True)


def test_without_an_equation_it_says_what_to_do(visitor):
    visitor.upload(frame()).run(members=["lda", "tree"]).open("export")
    assert "A calculator needs logistic regression: add it" in visitor.text
    assert "Download the calculator" not in labels(visitor)
    assert "Download the script" in labels(visitor)


def test_it_warns_of_a_validation_that_a_new_run_left_behind(visitor):
    warning = 'will not hold the external validation on "outside.csv"'
    visitor.upload(frame()).run(members=["logistic", "lda"]).upload(frame(seed=1), "outside.csv", "predict").finish()
    assert warning not in visitor.open("export").text
    assert warning in visitor.run(members=["lda", "tree"]).open("export").text
    text = visitor.open("predict").finish().open("export").text
    assert (warning in text, 'and the external validation on "outside.csv".' in text) == (False, True)
    assert warning not in visitor.open("predict").press("forget_new").open("export").text
