"""Outside files that would flatter a validation or mislead it, and options that do not go together."""

import os
import sys

import numpy as np
import pandas as pd
import pytest

from fusion_core import open_study
from fusion_lab.cli import main
from tests.made_up import frame

ONE = ("--target", "Befund", "--positive", "krank")
FAST = ("--members", "logistic,lda", "--rules", "average", "--repeats", "1", "--jobs", "1")


def clinic(seed, rows=300):
    """Coarse enough for two patients to be equal by chance now and then."""
    rng = np.random.default_rng(seed)
    age, hb, size = rng.integers(40, 80, rows), rng.integers(90, 160, rows), rng.integers(5, 40, rows)
    risk = (age - 60) / 12 + (size - 22) / 10
    return pd.DataFrame(
        {
            "Kennung": [f"K{seed}-{number}" for number in rng.permutation(9000)[:rows]],
            "Alter": age,
            "Hb": hb,
            "mm": size,
            "Index": (risk + rng.normal(size=rows)).round(1),
            "Befund": np.where(rng.logistic(size=rows) < risk, "krank", "gesund"),
        }
    )


@pytest.fixture
def validate(command):
    clinic(0).to_csv("own.csv", index=False)
    command("evaluate", "own.csv", *ONE, *FAST, "--against", "Index", "--save", "own.fusion")

    def run(frame, *options):
        frame.to_csv("outside.csv", index=False)
        return command("validate", "own.fusion", "outside.csv", *options)

    return run


def codes(found):
    return {finding["code"]: finding["severity"] for finding in found["findings"] if finding["severity"] != "info"}


def test_training_rows_among_new_ones_are_noticed_without_their_identifiers(validate):
    assert not codes(validate(clinic(1), "--json"))
    mixed = pd.concat([clinic(1), clinic(0).head(40)]).drop(columns="Kennung")
    assert codes(validate(mixed, "--json")) == {"seen_rows": "serious"}


def test_repeating_patients_does_not_narrow_a_validation(validate):
    once, outside = validate(clinic(1), "--json"), clinic(1)
    visits = pd.concat([outside.assign(Hb=outside["Hb"] + visit / 100) for visit in range(4)])
    for repeated in (visits, pd.concat([outside] * 4).drop(columns="Kennung")):
        found = validate(repeated, "--json")
        assert codes(found) == {"repeated_patients": "warning"}
        assert found["models"][0]["auc_low"] == pytest.approx(once["models"][0]["auc_low"], abs=0.002)


def test_a_validation_says_what_is_wrong_with_its_file(validate):
    outside = clinic(1)
    swapped = outside.assign(Befund=outside["Befund"].map({"krank": "gesund", "gesund": "krank"}))
    assert codes(validate(swapped, "--json"))["reversed_outcome"] == "serious"
    assert codes(validate(outside.assign(Hb=np.nan), "--json"))["empty_column"] == "warning"
    text = validate(outside.assign(Index=outside["Index"].where(outside["Befund"] == "krank")))
    assert 'It could not be compared with the existing score "Index"' in text


def test_the_follow_up_of_score_is_of_the_rows_that_were_scored(command):
    frame = clinic(2).assign(months=np.random.default_rng(0).integers(1, 60, 300))
    frame.assign(Index=frame["Index"].where(frame.index < 200)).to_csv("own.csv", index=False)
    options = ("score", "own.csv", *ONE, "--scores", "Index", "--time", "months", "--horizon", "24")
    found, scored = command(*options, "--json"), frame.head(200)
    assert found["rows"] == 200
    assert found["follow_up"]["events"] == ((scored["Befund"] == "krank") & (scored["months"] <= 24)).sum()
    assert "The positive class is krank within 2 years" in (text := command(*options))
    assert "nothing competes" in text


def test_options_that_would_do_nothing_are_refused(command):
    assert "Use --time" in command("inspect", "table.csv", "--time-from", "x0", code=2)
    assert "given twice" in command("inspect", "table.csv", "--join", "table.csv", code=2)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_utf8_is_saved(tmp_path):
    frame().to_csv(table := tmp_path / os.fsdecode(b"caf\xe9.csv"), index=False)
    assert (
        main(["evaluate", str(table), "--members", "lda", "--repeats", "1", "--save", str(tmp_path / "a.fusion")]) == 0
    )
    assert open_study(tmp_path / "a.fusion").dataset.table.name == "caf?.csv"


def test_without_a_temporary_folder_the_other_files_and_the_results_are_kept(tmp_path, monkeypatch, capsys):
    frame().to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    files = ["--workbook", str(tmp_path / "a.xlsx"), "--script", str(tmp_path / "a.py")]
    assert main(["evaluate", str(tmp_path / "a.csv"), "--members", "lda,knn", "--repeats", "1", *files]) == 2
    printed = capsys.readouterr()
    assert ("Combining" in printed.out, "temporary folder" in printed.err, (tmp_path / "a.py").exists()) == (True,) * 3
