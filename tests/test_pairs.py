"""Features in combination: each draw is run, saved, reopened, exported and used to predict, and its numbers agree.

``FUSION_LAB_DRAWS=300 pytest tests/test_pairs.py`` runs it long.
"""

import io
import os
import runpy
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from fusion_core import (
    Choices,
    FusionError,
    Predictor,
    Recipe,
    SearchSettings,
    Study,
    Threshold,
    Validation,
    as_members,
    confusion,
    load_dataset,
    open_study,
    save_study,
    search,
)
from fusion_core.analysis.models import Bands
from fusion_core.fusion.rules import RULES
from fusion_core.training.splits import SCHEMES
from fusion_lab.export.report import report_html
from fusion_lab.export.script import script_text
from fusion_lab.export.workbook import workbook_bytes
from tests.made_up import SOURCES

DRAWS = int(os.environ.get("FUSION_LAB_DRAWS", len(SCHEMES)))
CHANCES = {
    "follow_up": 0.4,
    "sources": 0.5,
    "absent": 0.6,
    "centres": 0.3,
    "patients": 0.4,
    "three_classes": 0.25,
    "given": 0.2,
    "against": 0.3,
    "threshold": 0.4,
    "searched": 0.4,
    "filtered": 0.3,
    "derived": 0.3,
    "named": 0.3,
    "rival": 0.3,
    "generated": 0.25,
    "measure": 0.3,
    "in_use": 0.3,
    "bands": 0.4,
    "train_rows": 0.6,
    "programs": 0.2,
}
ELIGIBLE = "clinic_value > -3"
NEEDS = {"grouped": "patients", "centres": "centres"}


@dataclass(frozen=True)
class Draw:
    seed: int
    scheme: str
    has: frozenset

    @classmethod
    def of(cls, seed):
        random, scheme = np.random.default_rng([20, seed]), list(SCHEMES)[seed % len(SCHEMES)]
        has = {name for name, chance in CHANCES.items() if random.random() < chance} | {NEEDS.get(scheme, "")}
        if "follow_up" in has or random.random() < 0.8:  # these seldom meet three classes, where they are refused
            has -= {"three_classes"} if has & {"follow_up", "given", "against", "threshold"} else set()
        if "programs" in has:
            has -= {"sources", "given", "generated", "rival", "derived"}
        if has & {"sources", "given"}:
            has -= {"generated"}
        if "three_classes" in has:
            has -= {"bands"}
        if scheme != "holdout":
            has -= {"train_rows"}
        return cls(seed, scheme, frozenset(has - {""} - (set() if "sources" in has else {"absent"})))

    def __str__(self):
        return "-".join([str(self.seed), self.scheme, *sorted(self.has)])

    def table(self, cohort):
        random, has = np.random.default_rng([self.seed, cohort]), self.has
        patients = 40 if self.scheme == "loo" else 120
        frailty = random.normal(size=patients)
        table = pd.DataFrame({"patient": [f"P{cohort}{number:03}" for number in range(patients)]})
        if "follow_up" in has:
            event, lost = random.exponential(6 * np.exp(-frailty)), random.exponential(16, patients)
            table = table.assign(
                years=np.minimum(event, lost).round(2) + 0.01, outcome=np.where(event <= lost, "a", "b")
            )
        else:
            ranks = pd.Series(frailty + random.normal(scale=0.7, size=patients))
            table["outcome"] = pd.qcut(-ranks, 2 + ("three_classes" in has), labels=False).map("abc".__getitem__)
        if "centres" in has:
            table["hospital"] = random.choice(["North", "South", "West"], patients)
        if self.scheme == "temporal":
            table["year"] = random.integers(2001, 2007, patients)
        table = table.loc[table.index.repeat(random.integers(1, 3, patients) if "patients" in has else 1)]
        signal, rows = frailty[table.index], len(table)
        for position, source in enumerate(SOURCES):
            gone = random.random(rows) < 0.25 * ("absent" in has and position > 0)
            measured = (signal + random.normal(scale=1.3, size=rows)).round(3)
            graded = np.where(signal + random.normal(scale=2, size=rows) > 0, "raised", "usual").astype(object)
            table[f"{source}_value"], table[f"{source}_sign"] = (
                np.where(gone, np.nan, measured),
                np.where(gone, None, graded),
            )
        for name in ["today"] * ("against" in has) + ["p1", "p2"] * ("given" in has):
            score = (1 / (1 + np.exp(-signal - random.normal(size=rows)))).round(4)
            table[name] = np.where(random.random(rows) < 0.05, np.nan, score)
        for program in ("cnn", "vit") if "programs" in has else ():
            odds = np.exp(np.outer(signal, [1, 0, -1]) + random.normal(size=(rows, 3)))[:, : table["outcome"].nunique()]
            table[[f"{program}_{name}" for name in "abc"[: odds.shape[1]]]] = odds / odds.sum(axis=1, keepdims=True)
        return table.reset_index(drop=True)

    def choices(self):
        has = self.has
        return Choices(
            "outcome",
            None if "three_classes" in has else "a",
            {"patient": "group"} if "patients" in has else {},
            **({"time": "years", "horizon": 4} if "follow_up" in has else {}),
            sources={name: (f"{name}_*",) for name in SOURCES} if "sources" in has else {},
            centre="hospital" if "centres" in has else None,
            period="year" if self.scheme == "temporal" else None,
            against="today" if "against" in has else None,
            where=(ELIGIBLE,) if "filtered" in has else (),
            derive={"clinic_square": "clinic_value * clinic_value"} if "derived" in has else {},
            labels={"outcome": "Relapse", "clinic_value": "Albumin"} if "named" in has else {},
            given={"cnn": ("cnn_*",), "vit": ("vit_*",)} if "programs" in has else {},
        )

    def study(self, path):
        random = np.random.default_rng(self.seed)
        thresholds = [Threshold("fixed", 0.3), Threshold("youden"), Threshold("sensitivity", 0.8)]
        until, train_rows = 2004 if self.scheme == "temporal" else None, 60 if "train_rows" in self.has else None
        validation = Validation(self.scheme, 3, 1 + self.seed % 2, until=until, train_rows=train_rows)
        recipe = Recipe(
            ["logistic", "knn"] if "sources" in self.has else ["logistic", "knn", "tree"],
            ["blend", "evidence", *random.choice(list(RULES), 2).tolist()],
            validation=validation,
            threshold=thresholds[self.seed % 3] if "threshold" in self.has else Threshold(),
            seed=self.seed,
            measure=["accuracy", "balanced_accuracy", "brier"][self.seed % 3] if "measure" in self.has else "auc",
            rivals=["gaussian_nb"] if "rival" in self.has else [],
            generate=["subspaces:2", "bootstraps:2"][self.seed % 2] if "generated" in self.has else None,
            use="evidence" if "in_use" in self.has else None,
            bands=[Bands(0.3, 0.6), Bands(0.9, 0.9, learned=True)][self.seed % 2] if "bands" in self.has else None,
        )
        dataset = load_dataset(path, self.choices())
        study = Study.run(*as_members(dataset, ["p1", "p2"], recipe) if "given" in self.has else (dataset, recipe))
        if "searched" not in self.has:
            return study
        found = search(study.results, SearchSettings(("average", "dt_euclidean")))
        adopted = replace(study.recipe, fusions=[(found.best.rule, found.best.members)])
        return study.with_extras(search=found).with_recipe(adopted)


def area(truth, scores, classes, weights):
    """scikit-learn's AUC, one class against the rest, over the classes that are present."""
    present = [name for name in classes if 0 < weights[truth == name].sum() < weights.sum()]
    return np.mean([roc_auc_score(truth == name, scores[name], sample_weight=weights) for name in present])


def check_by_hand(study):
    """The table follows from the held-out predictions by scikit-learn, and from the confusion matrix."""
    results, classes = study.results, study.dataset.classes
    for key in (results.headline, *study.searched):
        rows = study.held_out_predictions(key).dropna(subset="true")
        rows = rows if study.dataset.follow_up else rows.assign(weight=1)
        parts = [part for _, part in rows.groupby(["repeat"] if results.evaluation.pooled else ["repeat", "fold"])]
        areas = [
            area(part["true"], {name: part[f"score({name})"] for name in classes}, classes, part["weight"])
            for part in parts
            if part.loc[part["weight"] > 0, "true"].nunique() > 1
        ]
        right = [
            accuracy_score(p["true"], p["predicted"], sample_weight=p["weight"]) for _, p in rows.groupby("repeat")
        ]
        shares = results.evaluation.judging(results.model(key)).auc_shares()
        pooled = np.average(areas, weights=shares[shares > 0])  # all alike, unless the folds are centres
        assert results.table.loc[key, ["auc", "accuracy"]].tolist() == pytest.approx([pooled, np.mean(right)])
        matrix = confusion(results, key).to_numpy()
        assert np.trace(matrix) / matrix.sum() == pytest.approx(np.mean(right), abs=0.002)


def check_new_patients(study, predictor, new):
    prediction, classes = predictor.score(new), study.dataset.classes
    assert prediction.risks.sum(axis=1) == pytest.approx(1)
    assert Predictor.fit(study).score(new.tail(1)).risks == pytest.approx(prediction.risks[-1:])
    why = prediction.explain([0])
    assert why.baseline.item() + why.values.to_numpy().sum() == pytest.approx(prediction.risks[0, 0])
    validation = prediction.validate("new.csv")
    if validation.cohort.follow_up is None:
        scores = prediction.decider.scores(prediction.decider.supports(prediction.opinions))
        eligible = new.eval(ELIGIBLE).to_numpy() if study.dataset.choices.where else np.ones(len(new))
        by_hand = area(new["outcome"], dict(zip(classes, scores.T, strict=True)), classes, 1.0 * eligible)
        assert validation.table["auc"].iloc[0] == pytest.approx(by_hand)
    else:
        assert validation.table["observed"].iloc[0] == pytest.approx(validation.cohort.follow_up.risk)
    return validation


def check_exports(study, folder, monkeypatch, capsys):
    table, headline = study.results.table, study.results.in_use
    report = report_html(study)
    for results in (study.results, study.extras.validations[0].results):
        assert results.estimate(headline, "auc").text() in report
    sheet = pd.read_excel(io.BytesIO(workbook_bytes(study)), "Results", index_col="key", engine="calamine")
    for measure in ("auc", "sensitivity", "brier"):
        written = pd.to_numeric(sheet[measure], errors="coerce").to_numpy()
        assert written == pytest.approx(table[measure].to_numpy(), nan_ok=True)
    (folder / "script.py").write_text(script_text(study), "utf-8")
    monkeypatch.setattr(sys, "argv", ["script.py"])
    runpy.run_path("script.py")
    assert "Every AUC matches the study." in capsys.readouterr().out


ALWAYS = [Draw(0, "stratified", frozenset({"three_classes", other})) for other in ("given", "against", "threshold")]


@pytest.mark.parametrize("draw", [*map(Draw.of, range(DRAWS)), *ALWAYS], ids=str)
def test_the_numbers_agree_throughout_or_the_refusal_is_clear(draw, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    draw.table(0).to_csv("table.csv", index=False)
    (new := draw.table(1)).to_csv("new.csv", index=False)
    if "three_classes" in draw.has and draw.has & {"given", "against", "threshold"}:
        with pytest.raises(FusionError, match="two classes"):
            draw.study("table.csv")
        return
    study = draw.study("table.csv")
    check_by_hand(study)
    save_study(study, "first.fusion")
    validation = check_new_patients(study, Predictor.fit(open_study("first.fusion")), new)
    save_study(study := study.with_extras(validation=validation), "second.fusion")
    reopened = open_study("second.fusion")
    pd.testing.assert_frame_equal(reopened.results.table, study.results.table)
    pd.testing.assert_frame_equal(reopened.extras.validations[0].table, validation.table)
    assert (reopened.verdict.text, reopened.findings) == (study.verdict.text, study.findings)
    check_exports(reopened, tmp_path, monkeypatch, capsys)
