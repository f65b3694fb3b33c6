"""What a release offered keeps working. Each folder here was written by the release whose commit names it."""

import io
import json
import runpy
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from fusion_core import open_study
from fusion_core.metrics.measures import MEASURES
from fusion_lab.cli import main

HERE = Path(__file__).parent
COMMANDS = {
    f"{path.parent.name}/{name}": command
    for path in sorted(HERE.glob("*/commands.json"))
    for name, command in json.loads(path.read_text("utf-8")).items()
}
STUDIES = [pin for pin in COMMANDS if (HERE / f"{pin}.fusion").exists()]
NAMES = json.loads((HERE / "names.json").read_text("utf-8"))
SENTENCES = {"findings", "text"}  # for people, so their wording may improve
# What CHANGELOG.md lists as corrected. These intervals may only have become wider.
WIDENED = [key for key, measure in MEASURES.items() if measure.proportion or key == "brier"]
LOWS, HIGHS = ({f"{key}_{end}" for key in WIDENED} for end in ("low", "high"))
CORRECTED = ["0798b98/centres", "0798b98/competing"]


@pytest.fixture
def name(pin, monkeypatch):
    """The stem of a pin's files. The test runs in their folder."""
    monkeypatch.chdir((HERE / pin).parent)
    return Path(pin).name


REWORDED = {
    "Best single classifier": "Classifier chosen in training",
    "Best single source": "Source chosen in training",
}


def assert_holds(now, then, path="$"):
    """Every key and value of ``then`` is in ``now``, which may have gained keys, and models at the end of a list."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), path
        for key in then.keys() & (LOWS | HIGHS):
            if then[key] is not None:
                assert (then[key] - now[key] if key in LOWS else now[key] - then[key]) > -1e-6, f"{path}.{key}"
        for key in then.keys() - SENTENCES - LOWS - HIGHS:
            assert_holds(now[key], then[key], f"{path}.{key}")
    elif isinstance(then, list) and then and isinstance(then[0], dict) and "key" in then[0]:
        keyed = {entry["key"]: entry for entry in now}
        for entry in then:
            assert_holds(keyed[entry["key"]], entry, f"{path}.{entry['key']}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{path}[{index}]")
    elif then in REWORDED:
        assert now == REWORDED[then], path
    else:
        assert now == (pytest.approx(then, abs=1e-6) if isinstance(then, float) else then), path


def as_released(command):
    """``all`` grows with the catalogues, so the keys that it then stood for are spelt out."""
    if "all" not in command:
        return command
    recipe = open_study(Path(command[1]).with_suffix(".fusion")).recipe
    keys = {"--members": recipe.names, "--rules": recipe.rules}
    return [
        ",".join(keys[flag]) if word == "all" else word for flag, word in zip(["", *command], command, strict=False)
    ]


@pytest.mark.parametrize("pin", STUDIES)
def test_a_saved_study_opens_with_its_figures(name):
    then = pd.read_csv(f"{name}.table.csv", index_col="key").select_dtypes("number")
    if name == "centres":
        then = then.drop(columns=["auc", "auc_low", "auc_high"])
    now = open_study(f"{name}.fusion").results.table.loc[then.index, then.columns]
    assert_holds(*(json.loads(table.astype(float).to_json(orient="index")) for table in (now, then)))


@pytest.mark.parametrize(("pin", "code"), list(zip(CORRECTED, ["auc_moved", "outdated"], strict=True)))
def test_a_corrected_study_says_so_and_its_script_reports_the_difference(name, code, monkeypatch):
    assert code in [finding.code for finding in open_study(f"{name}.fusion").findings if finding.severity == "serious"]
    monkeypatch.setattr(sys, "argv", ["script", f"{name}.csv"])
    with pytest.raises(SystemExit, match="AUCs differ"):
        runpy.run_path(f"{name}.py.txt")


@pytest.mark.parametrize("pin", ["0798b98/centres"])
def test_each_centre_keeps_its_own_figures(pin, name, capsys):
    assert main(COMMANDS[pin]) == 0
    then = json.loads(Path(f"{name}.json").read_text("utf-8"))
    assert_holds(json.loads(capsys.readouterr().out)["centres"], then["centres"])


@pytest.mark.parametrize("pin", ["0798b98/competing"])
def test_the_released_figures_are_those_of_no_competing_event(pin, name, capsys):
    assert main([*COMMANDS[pin], "--competing", "none"]) == 0
    assert_holds(json.loads(capsys.readouterr().out), json.loads(Path(f"{name}.json").read_text("utf-8")))


@pytest.mark.parametrize("pin", [pin for pin in COMMANDS if pin not in CORRECTED])
def test_a_command_prints_the_same_json(pin, name, capsys):
    assert main(as_released(COMMANDS[pin])) == 0
    now, then = json.loads(capsys.readouterr().out), json.loads(Path(f"{name}.json").read_text("utf-8"))
    if "friedman" in then:  # it is now by permutation
        assert now["friedman"]["p"] == pytest.approx(then["friedman"].pop("p"), abs=0.01)
    assert_holds(now, then)


@pytest.mark.parametrize("table", ["csv", "fusion"])
@pytest.mark.parametrize("pin", [pin for pin in STUDIES if pin not in CORRECTED])
def test_an_exported_script_passes(name, table, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script", f"{name}.{table}"])
    runpy.run_path(f"{name}.py.txt")
    assert "Every AUC matches the study." in capsys.readouterr().out


@pytest.mark.parametrize("pin", STUDIES)
def test_a_saved_study_predicts_the_same_in_the_same_columns(name, capsys):
    assert main(["predict", f"{name}.fusion", f"{name}.new.csv", "--details"]) == 0
    now, then = pd.read_csv(io.StringIO(capsys.readouterr().out)), pd.read_csv(f"{name}.predicted.csv")
    now = now.iloc[:, : then.shape[1]]
    pd.testing.assert_frame_equal(now.drop(columns="warnings"), then.drop(columns="warnings"), atol=1e-6)


@pytest.mark.parametrize("module", NAMES)
def test_a_name_keeps_its_import_path(module):
    imported = import_module(module)
    assert [name for name in NAMES[module] if not hasattr(imported, name)] == []
