import runpy
import subprocess
import sys

import pytest
from scipy.special import expit

from fusion_core import Choices, Member, Recipe, Reduction, Study, Threshold, load_dataset, save_study
from fusion_core.study.given_scores import as_members
from fusion_lab.export.script import script_text
from tests.made_up import ONCE, clinic, frame, write_workbook

MATCHED = "Every AUC matches the study."


@pytest.fixture
def rerun(tmp_path, monkeypatch, capsys):
    def run(study, source):
        (script := tmp_path / "reproduce_study.py").write_text(script_text(study), "utf-8")
        monkeypatch.setattr(sys, "argv", [str(script), str(source)])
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
