import runpy
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from scipy.special import expit

from fusion_core import Choices, Member, ReadOptions, Recipe, Reduction, Study, Threshold, load_dataset, save_study
from fusion_core.study.given_scores import as_members
from fusion_core.tables import join_tables, make_dataset, read_path
from fusion_lab.export.script import script_text
from tests.made_up import ONCE, clinic, frame, sourced, write_workbook

MATCHED = "Every AUC matches the study."


@pytest.fixture
def rerun(tmp_path, monkeypatch, capsys):
    def run(study, source, *flags):
        (script := tmp_path / "reproduce_study.py").write_text(script_text(study), "utf-8")
        monkeypatch.setattr(sys, "argv", [str(script), str(source), *flags])
        runpy.run_path(str(script))
        return capsys.readouterr().out

    return run


def test_it_runs_alone_beside_the_table_whatever_the_names(hostile_study, hostile_file, tmp_path):
    (script := tmp_path / "reproduce_study.py").write_text(script_text(hostile_study), "utf-8")
    printed = subprocess.check_output([sys.executable, "-X", "utf8", script], cwd=hostile_file.parent, encoding="utf-8")
    assert hostile_study.verdict.text in printed
    assert MATCHED in printed


def test_every_choice_and_setting_is_carried(rerun, tmp_path):
    path = write_workbook(clinic(40), tmp_path / "clinic.xlsx")
    choices = Choices(positive="όχι", roles={"Πίεση": "ignored"}, orders={"Κάπνισμα": ("ποτέ", "πρώην", "τώρα")})
    members = [Member("knn", tune=True), Member("knn", {"k": 3}), Member("lda", columns=("Ηλικία",))]
    more = {"threshold": Threshold("youden"), "fusions": [("product", ("knn", "lda"))], "seed": 5}
    recipe = Recipe(members, ["dt_s1", "bks"], crisp=True, validation=ONCE, reduction=Reduction(2, 0), **more)
    study = Study.run(load_dataset(path, choices), recipe)
    save_study(study, tmp_path / "clinic.fusion")
    for source in (path, tmp_path / "clinic.fusion"):
        assert study.verdict.text in rerun(study, source)
    with pytest.raises(SystemExit, match="differ from the study's"):
        rerun(study, write_workbook(clinic(40, seed=1), path))


def test_fused_scores_are_reproduced(rerun, tmp_path):
    table = frame()
    table[["x0", "x1"]] = expit(table[["x0", "x1"]])
    table.loc[5, "x1"] = None
    table.to_csv(path := tmp_path / "scores.csv", index=False)
    study = Study.run(*as_members(load_dataset(path, Choices("outcome", "a")), ["x0", "x1"], Recipe(validation=ONCE)))
    assert MATCHED in rerun(study, path)


def test_everything_that_was_made_is_worked_out_again(rerun, full_study, full_folder, tmp_path):
    printed = rerun(full_study, full_folder / "cohort.csv")
    extras = full_study.extras
    for words in (MATCHED, extras.validations[0].text, extras.search.text, "Centres", "Subgroups by sex", "Importance"):
        assert words in printed
    assert "NOT CHECKED" not in printed


def test_an_outside_file_that_is_absent_or_changed_is_not_passed_over(rerun, full_study, full_folder, tmp_path):
    study = full_study.with_extras(importance={}, search=None)
    save_study(study, saved := tmp_path / "study.fusion")
    with pytest.raises(SystemExit, match="3"):
        rerun(study, saved)
    printed = rerun(study, saved, "--partly")
    assert printed.splitlines()[-1].startswith("Only PARTLY checked.")
    assert printed.endswith("the external validation on outside.csv.\n")
    assert MATCHED not in printed
    pd.read_csv(full_folder / "outside.csv").head(150).to_csv(tmp_path / "outside.csv", index=False)
    with pytest.raises(SystemExit, match=r"\['External validation on outside\.csv'\]"):
        rerun(study, saved)


def test_joined_files_are_read_as_they_were(rerun, tmp_path):
    table = sourced(90, absent=0.2).assign(patient=[f"P{number}" for number in range(90)])
    table.loc[::7, "clinic_1"] = 77.5
    table[["patient", "clinic_0", "clinic_1", "outcome"]].to_csv(path := tmp_path / "clinic.csv", index=False)
    table[["patient", "lab_0", "lab_1"]].dropna()[::-1].to_csv(tmp_path / "lab.csv", index=False, sep=";", decimal=",")
    table.set_index("patient")[["scan_0", "scan_1"]].T.to_csv(tmp_path / "scan.csv", index_label="measure")
    others = [read_path(tmp_path / name) for name in ("lab.csv", "scan.csv")]
    joined = join_tables(read_path(path, ReadOptions(missing=("clinic_1=77.5",))), others)
    study = Study.run(make_dataset(joined, Choices("outcome", "a")), Recipe(["lda", "gaussian_nb"], validation=ONCE))
    assert study.dataset.features["clinic_1"].isna().sum() == 13
    fewer = study.with_recipe(replace(study.recipe, members=[one for one in study.members if one.kind == "lda"]))
    assert {"What each source adds", MATCHED} <= {*rerun(fewer, path).splitlines()}
