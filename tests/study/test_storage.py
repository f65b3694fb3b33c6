import io
import json
import os
import zipfile
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from fusion_core import FusionError, Member, Predictor, Recipe, Study, Threshold, Validation, open_study, save_study
from fusion_core.study import archive
from fusion_core.study.storage import study_from_bytes, study_to_bytes
from fusion_core.training import loop
from fusion_lab.export.report import report_html
from tests.made_up import ONCE, QUICK, RANDOM_SCHEMES, dataset, supports_of, visits

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def study():
    members = ["logistic", Member("knn", tune=True), Member("tree", columns=("x0", "x1"))]
    recipe = Recipe(members, validation=ONCE, threshold=Threshold("youden"), fusions=[("average", ("logistic", "knn"))])
    return replace(Study.run(dataset(), recipe), views={"curves": ["blend", "knn"]})


@pytest.fixture(scope="module")
def saved(study):
    return study_to_bytes(study)


def rewritten(data, change, sign=False):
    """The archive after ``change`` has edited its entries. With ``sign``, the checksums match again."""
    with zipfile.ZipFile(io.BytesIO(data)) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    change(entries)
    if sign:
        sums = {name: sha256(content).hexdigest() for name, content in entries.items() if name != "manifest.json"}
        entries["manifest.json"] = json.dumps(json.loads(entries["manifest.json"]) | {"sha256": sums}).encode()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in entries.items():
            new.writestr(name, content)
    return buffer.getvalue()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_a_study_reopens_whole_and_nothing_is_refitted(study, tmp_path, monkeypatch):
    save_study(study, tmp_path / "one.fusion")
    monkeypatch.setattr(loop, "run_task", lambda task: pytest.fail("A member was refitted."))
    opened = open_study(tmp_path / "one.fusion")
    assert (opened.recipe, opened.views, opened.findings) == (study.recipe, study.views, study.findings)
    rerun = Study.run(opened.dataset, opened.recipe, cache=opened.training.fits(opened.dataset))
    np.testing.assert_array_equal(supports_of(rerun), supports_of(study))
    monkeypatch.undo()  # the report fits one logistic regression, for its equation
    assert report_html(opened, rows=True) == report_html(study, rows=True)


@pytest.mark.parametrize("scheme", RANDOM_SCHEMES)
def test_every_scheme_reopens_with_its_patients(scheme):
    study = Study.run(dataset(visits(12)), Recipe(["lda", "tree"], validation=Validation(scheme, repeats=2)))
    pd.testing.assert_frame_equal(study_from_bytes(study_to_bytes(study)).results.table, study.results.table)


def test_a_dropped_member_is_kept_in_the_file(study):
    fewer = study.with_recipe(replace(study.recipe, members=study.recipe.members[:2]))
    opened = study_from_bytes(study_to_bytes(fewer))
    assert "chosen_after_run" in [finding.code for finding in opened.findings]
    pd.testing.assert_frame_equal(opened.with_recipe(study.recipe).results.table, study.results.table)


def test_a_version_1_file_opens_with_the_figures_that_it_was_saved_with():
    study, then = open_study(HERE / "version_1.fusion"), json.loads((HERE / "version_1.json").read_text("utf-8"))
    assert study.verdict.outcome == then["outcome"]
    for measure in ("auc", "auc_low", "accuracy", "brier"):
        assert study.results.table[measure].dropna().to_dict() == pytest.approx(then[measure], abs=1e-6)
    assert (study.dataset.counts, study.dataset.group_column) == (then["classes"], "Αρ. ασθενούς")
    assert (study.recipe.threshold, study.views) == (Threshold("fixed", 0.3), {"cells": "Per cent"})
    assert list(Predictor.fit(study).pool.models) == ["logistic", "knn", "knn_2", "tree"]


def test_a_cut_or_changed_file_is_refused_or_is_the_same_study(study, saved):
    random = np.random.default_rng(0)
    for end in (0, 1, 40, *random.integers(0, len(saved), 20)):
        with pytest.raises(FusionError, match="saved study"):
            study_from_bytes(saved[:end])
    refused = 0
    for at in (*random.integers(0, len(saved), 100), *range(len(saved) - 400, len(saved), 3)):
        try:
            opened = study_from_bytes(saved[:at] + bytes([saved[at] ^ 0x55]) + saved[at + 1 :])
        except FusionError:
            refused += 1
        else:  # the byte was a date or the like in the ZIP's own directory
            np.testing.assert_array_equal(supports_of(opened), supports_of(study))
    assert refused > 90


def test_an_edited_entry_is_noticed(saved):
    def rename(entries):
        entries["study.json"] = entries["study.json"].replace(b'"youden"', b'"own"')

    with pytest.raises(FusionError, match="altered"):
        study_from_bytes(rewritten(saved, rename))


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("profiles/test.npy", lambda array: array + 10_000),
        ("profiles/held_out.npy", lambda array: array[:-1]),
        ("profiles/inner.npy", lambda array: array * np.nan),
        ("profiles/splits.npy", lambda array: array[:0]),
        ("table/labels.npy", lambda array: array * 0),
        ("table/labels.npy", lambda array: array.astype(object)),  # a pickle
    ],
)
def test_arrays_that_do_not_fit_are_refused_even_with_right_checksums(saved, name, edit):
    def change(entries):
        entries[name] = npy(edit(np.load(io.BytesIO(entries[name]))))

    with pytest.raises(FusionError, match="damaged"):
        study_from_bytes(rewritten(saved, change, sign=True))


def test_a_newer_file_asks_for_an_upgrade(saved):
    def bump(entries):
        entries["manifest.json"] = json.dumps({"format": archive.FORMAT, "version": archive.VERSION + 1}).encode()

    with pytest.raises(FusionError, match="newer Fusion Lab"):
        study_from_bytes(rewritten(saved, bump))


def test_oversized_files_are_refused_before_they_are_read(saved, tmp_path, monkeypatch):
    with (tmp_path / "large.fusion").open("wb") as file:
        file.truncate(archive.MOST_BYTES + 1)
    with pytest.raises(FusionError, match="this one is larger"):
        open_study(tmp_path / "large.fusion")
    monkeypatch.setattr(archive, "MOST_UNPACKED", 2**20)
    with pytest.raises(FusionError, match="this one is larger"):
        study_from_bytes(rewritten(saved, lambda entries: entries.update(padding=bytes(2**20))))


def test_a_failed_write_leaves_the_old_file_and_no_other(study, tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "one.fusion").write_bytes(b"before")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(FusionError, match="No space left"):
        save_study(study, path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("one.fusion", b"before")]


def test_an_estimator_is_never_saved(tmp_path):
    own = Member("custom", {"estimator": GaussianNB()}, "own")
    with pytest.raises(FusionError, match="holds no code"):
        save_study(Study.run(dataset(), Recipe([*QUICK, own], validation=ONCE)), tmp_path / "one.fusion")


def with_document(saved, edit):
    def change(entries):
        edit(document := json.loads(entries["study.json"]))
        entries["study.json"] = json.dumps(document).encode()

    return rewritten(saved, change, sign=True)


@pytest.mark.parametrize(
    "edit",
    [
        lambda study: study["recipe"]["rules"].append("quantum"),
        lambda study: study["recipe"]["members"][0].update(kind="transformer"),
        lambda study: study["recipe"]["validation"].update(gap=3),
        lambda study: study["dataset"]["choices"].update(recurrent="death"),
        lambda study: study.update(signature="x"),
    ],
)
def test_an_unknown_rule_or_field_needs_a_newer_version(saved, edit):
    with pytest.raises(FusionError, match="needs a newer Fusion Lab"):
        study_from_bytes(with_document(saved, edit))


def test_an_auc_that_differs_on_opening_is_named(saved):
    opened = study_from_bytes(with_document(saved, lambda study: study["auc"].update(knn=0.25)))
    (finding,) = (one for one in opened.findings if one.code == "auc_moved")
    assert finding.severity == "serious"
    assert "k nearest neighbours from 0.250000" in finding.message


@pytest.mark.parametrize("compression", [zipfile.ZIP_LZMA, zipfile.ZIP_BZIP2])
def test_damage_under_another_compression_is_damage(saved, compression):
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    data = buffer.getvalue()
    with pytest.raises(FusionError, match="damaged"):
        study_from_bytes(data[:60] + b"\xff" * 40 + data[100:])
