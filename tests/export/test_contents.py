"""What the report says, read from the description that both of its forms are written from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fusion_core import Choices, Predictor, Recipe, Study, Validation, as_members, load_dataset, rests_on, riley
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_core.tables import join_tables, make_dataset, table_from_frame
from fusion_lab.export import inventory
from fusion_lab.export.blocks import Paragraph, TableBlock
from fusion_lab.export.methods import methods_text
from fusion_lab.export.paper import report_contents
from fusion_lab.export.sections import participants
from fusion_lab.export.sections.performance import with_telling_ends
from fusion_lab.text import external_validation
from fusion_lab.text.answers import sample_size_answer, weights_note
from tests.made_up import BY_FIVE_YEARS, ONCE, dataset, followed, frame, sourced


def blocks(document):
    return [*document.opening, *(block for section in document.sections for block in section.blocks)]


def words(found):
    def of(block):
        if isinstance(block, Paragraph):
            return block.text
        return " ".join(
            [block.caption, block.note, *(map(" ".join, block.cells()) if isinstance(block, TableBlock) else ())]
        )

    return " ".join(block if isinstance(block, str) else of(block) for block in found)


def table(document, name):
    return next(block.frame for block in blocks(document) if isinstance(block, TableBlock) and block.name == name)


@pytest.fixture(scope="module")
def full(full_study):
    """Of the study as it comes back from its file."""
    return report_contents(study_from_bytes(study_to_bytes(full_study)), run="My run")


def test_everything_that_was_made_is_there(full, full_study):
    text, extras = words(blocks(full)), full_study.extras
    expected = [
        *external_validation.validation_lines(extras.validations[0]),
        extras.search.best.honest.text(),
        extras.search.best.description,
        sample_size_answer(riley(full_study), full_study.dataset.words.who),
        rests_on(full_study).text,
        *(finding.message for finding in full_study.findings),
        'The analyst left out "x3"',
        "nothing competes",
        "Counts are estimates",
        "My run",
    ]
    assert [one for one in expected if not one or one not in text] == []
    assert table(full, "centres")["Centre"].tolist() == ["North", "South", "West"]
    assert table(full, "subgroups_1")["Subgroup"].tolist() == ["f", "m"]
    assert table(full, "scores")["Score"].tolist() == ["index", "x1"]
    assert len(table(full, "importance_table_1")) == 4
    assert table(full, "weights")["Mean weight"].sum() == pytest.approx(1)
    assert {"flow", "follow_up", "external_1_decision", "external_1_risk_groups"} <= set(full.places)


def test_a_mark_has_a_column_of_its_own(full, full_study):
    results = table(full, "results").set_index("Model")
    assert list(results.index) == full_study.results.table["label"].tolist()
    assert "honest AUC" in results.at[full_study.results.model(*full_study.searched).label, "Note"]
    assert not table(full, "comparisons")["Model"].str.contains("searched").any()
    assert results.at["index", "Note"] == "on 174 rows"


def test_the_printed_equation_gives_the_predicted_risk(full, full_study):
    lines = table(full, "equation").set_index(["Column", "Category"])["Coefficient"].str.replace("−", "-").astype(float)
    patient = {"x0": 1.2, "x1": -0.4, "x2": 0.3, "sex": "m"}
    by_hand = lines["(intercept)", ""] + sum(lines[name, ""] * patient[name] for name in ("x0", "x1", "x2"))
    by_hand += lines.xs("m", level="Category").item()
    predicted = Predictor.fit(full_study).score(pd.DataFrame([patient]), "logistic")
    assert expit(by_hand) == pytest.approx(predicted.risks[0, 0], abs=1e-5)


def test_the_checklist_follows_the_report(full, plain_study):
    rich, plain = (table(one, "checklist").set_index("Item") for one in (full, report_contents(plain_study)))
    for item in ("12d", "14", "23b"):
        assert (plain.at[item, "This report"], plain.at[item, "The author adds"][:8]) == (
            "Not in this report.",
            "[Author:",
        )
        assert rich.at[item, "This report"] != "Not in this report."
    assert plain.at["20c", "This report"] == "No external validation was made."
    assert full.places["external_1_cohorts"] in rich.at["20c", "This report"]
    assert "in full" in rich.at["22", "This report"]
    assert "in full" not in plain.at["22", "This report"]


def test_the_threshold_is_a_number_wherever_the_checklist_says_so(full, full_study, plain_study):
    deciders = full_study.results.evaluation.held_out(full_study.results.model("blend")).deciders
    median = np.median([one.cut(full_study.recipe.threshold) for one in deciders])
    assert f"For Blend that was {median:.3f}" in words(blocks(full))
    risks = plain_study.held_out_predictions("blend")
    assert ((risks["P(a)"] > 0.5) == (risks["predicted"] == "a")).all()
    assert "a threshold of 0.5" in " ".join(methods_text(plain_study))
    voted = report_contents(plain_study.with_recipe(replace(plain_study.recipe, headline="majority")))
    assert "no threshold is set" in table(voted, "checklist").set_index("Item").at["15", "This report"]


def test_it_names_no_page_and_no_flag_and_never_says_compliant(full):
    text = words(blocks(full))
    assert [
        one for one in (" page", " --", "complian", "nan", " 1 rows") if f"{one} " in text or f"{one}." in text
    ] == []
    assert " --" not in text


@pytest.mark.parametrize(
    ("validation", "simulated", "untouched"),
    [(ONCE, True, True), (Validation("stratified", 3, 1), False, True), (Validation("loo"), False, False)],
)
def test_the_methods_claim_only_what_is_so(validation, simulated, untouched):
    text = " ".join(methods_text(Study.run(dataset(counts=(10, 10)), Recipe(["lda"], validation=validation))))
    assert ("checked by simulation" in text, "neither resampled nor weighted" in text) == (simulated, untouched)


def test_a_comparison_is_called_fixed_beforehand_only_if_it_was(plain_study):
    others = replace(plain_study.recipe, rules=("majority", "average"))
    studies = plain_study, plain_study.with_recipe(others), Study.run(plain_study.dataset, others)
    assert ["fixed before this run" in " ".join(methods_text(one)) for one in studies] == [True, False, False]


def test_the_rows_of_fused_scores_add_up():
    scores = frame()
    scores[["x0", "x1"]] = expit(scores[["x0", "x1"]])
    scores.loc[5:9, "x1"], scores.loc[9:10, "outcome"] = None, None
    whole = load_dataset(scores, Choices("outcome", "a"))
    study = Study.run(*as_members(whole, ["x0", "x1"], Recipe(validation=ONCE)))
    flow = next(one.frame for one in participants.rows_used(study) if one.name == "rows")
    assert flow.head(4).to_numpy().tolist() == [
        ["Rows read", 80], ["Left out: no outcome", 2], ["Left out: lacking a score", 4], ["Rows used", 74],
    ]  # fmt: skip


def test_joined_sources_are_reported_without_the_patients_keys():
    table = sourced(90).assign(patient=[f"SECRET{number:02}" for number in range(90)])
    lab = table[["patient", "lab_0"]].assign(patient=table["patient"].str.lower())[10:]
    lab.loc[99] = ["SECRET (x), y", 1.0]
    first = table_from_frame(table[["patient", "clinic_0", "outcome"]], "clinic.csv")
    joined = make_dataset(join_tables(first, [table_from_frame(lab, "lab.csv")]), Choices("outcome", "a"))
    study = Study.run(joined, Recipe(["lda"], validation=ONCE))
    text = words(blocks(report_contents(study)))
    assert {"joined", "join_spellings"} <= {one.code for one in study.findings if "secret" in one.message.lower()}
    assert "secret" not in text.lower()
    for expected in ("It lacks 10 patients;", "not used: 1 patient.", 'joined on "patient"', "to add to"):
        assert expected in text


def test_the_inventory_says_what_is_in_and_what_is_not(full_study, plain_study):
    assert (inventory.held(plain_study), len(inventory.not_made(plain_study))) == ([], 5)
    assert inventory.not_made(full_study) == []
    assert {"follow-up within 5 years", "3 centres", 'the external validation on "outside.csv"'} < {
        *inventory.held(full_study)
    }


def test_an_interval_that_just_excludes_zero_is_printed_so():
    table = pd.DataFrame(
        {"difference": [-0.0133, 0.02, 0.0], "low": [-0.0264, -0.01, None], "high": [-0.0002, 0.05, None]}
    )
    assert with_telling_ends(table)["high"].tolist() == ["−0.0002", "0.050", "undefined"]


def test_a_share_weighted_centre_by_centre_is_not_called_the_whole_table_s_risk():
    early, late = followed(seed=1, censoring=2.5), followed(seed=2, censoring=50)
    table = pd.concat([early.assign(site="a"), late.assign(site="b", years=3 * late["years"])], ignore_index=True)
    cohort = load_dataset(table, replace(BY_FIVE_YEARS, centre="site"))
    study = Study.run(cohort, Recipe(["lda"], validation=Validation("centres")))
    note, risk = weights_note(study.results), cohort.follow_up.risk
    assert f"a share of {risk:.1%}" not in note
    assert note.endswith(f"gives {risk:.1%}.")
