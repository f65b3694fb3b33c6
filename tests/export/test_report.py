import html

import pytest

from fusion_core import Recipe, Study, Threshold, Validation
from fusion_lab.export.methods import methods_text
from fusion_lab.export.report import report_html
from tests.made_up import HOSTILE, HOSTILE_CLASSES, ONCE, QUICK, RANDOM_SCHEMES, dataset, frame, visits


def body(study, **options):
    return report_html(study, **options).partition("</head>")[2]


def test_the_report_has_every_part_and_the_figures_of_the_study(hostile_study):
    text = html.unescape(body(hostile_study))
    assert hostile_study.verdict.text in text
    assert hostile_study.results.estimate("blend", "auc").text() in text
    for finding in hostile_study.findings:
        assert finding.message.partition(" or with --")[0] in text
    for part in ("roc_1", "confusion_1", "diversity_q", "template_1", "calibration_1", "decision_curve_1"):
        assert f'id="{part}"' in text
    for words in ("TRIPOD+AI", "not a validated medical device", "not a published method", "random seed 0", "Missing"):
        assert words in text


def test_users_text_stays_text(hostile_study):
    page = body(hostile_study, rows=True)
    for name in (*HOSTILE, *HOSTILE_CLASSES):
        assert name in html.unescape(page)
        assert "<" not in name or name not in page
    assert page.count("<script>") == page.count("<script>draw(") > 10


def test_rows_appear_only_when_asked_for(hostile_study):
    assert "SECRET" not in body(hostile_study)
    assert "SECRET079" in body(hostile_study, rows=True)


def test_a_finding_does_not_name_a_patient():
    table = visits()
    table["patient_id"] = "SECRET" + table["patient_id"] + "_" + table.groupby("patient_id").cumcount().astype(str)
    study = Study.run(dataset(table), Recipe(QUICK, validation=ONCE))
    assert study.dataset.group_by_stem
    assert "SECRET" not in body(study)


@pytest.mark.parametrize("scheme", RANDOM_SCHEMES)
def test_the_methods_follow_the_recipe(scheme):
    recipe = Recipe(["lda", "tree"], validation=Validation(scheme, 4, 1), seed=7, threshold=Threshold("fixed", 0.3))
    study = Study.run(dataset(visits(12)), recipe)
    text = " ".join(methods_text(study))
    for words in (study.training.validation.describe(), "seed 7", "at least 0.3", "Depth = 4"):
        assert words in text
    assert ("kept together" in text) == (scheme != "resubstitution")
    assert ("doubled" in text) == (scheme not in ("holdout", "resubstitution"))
    assert ">nan<" not in body(study)


@pytest.mark.parametrize(("counts", "members"), [((20, 20), ["lda"]), ((12,) * 6, QUICK)])
def test_one_member_or_six_classes(counts, members):
    page = body(Study.run(dataset(frame(counts)), Recipe(members, validation=ONCE)))
    assert ("Diversity is undefined" in page) == (len(members) == 1)
    assert ('id="roc_6"' in page) == (len(counts) == 6)
