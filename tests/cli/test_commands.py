import io
import socket
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fusion_core import Recipe, Study, open_study
from fusion_core.fusion.rules import RULES
from fusion_lab.samples import SAMPLES
from tests.made_up import ONCE, QUICK, dataset, frame, visits

FAST = ("--members", ",".join(QUICK), "--repeats", "1")


def test_inspect(command):
    visits().to_csv("visits.csv", index=False, sep=";", decimal=",")
    found = command("inspect", "visits.csv", "--json")
    assert set(found) >= {"rows", "target", "positive", "classes", "groups", "columns", "findings"}
    assert (found["rows"], found["target"], found["groups"]) == (120, "outcome", 40)
    assert [column["role"] for column in found["columns"]] == ["feature"] * 4 + ["target", "group"]
    assert found["columns"][0]["mean"] == pytest.approx(visits()["x0"].mean())
    assert "belong to 40 patients" in command("inspect", "visits.csv")


def test_evaluate_gives_the_numbers_of_a_study_and_writes_its_files(command, tmp_path):
    files = ("--save", "s.fusion", "--report", "r.html", "--workbook", "w.xlsx", "--script", "p.py")
    found = command("evaluate", "table.csv", "--positive", "a", *FAST, "--rules", "all", "--json", *files)
    study = Study.run(dataset(), Recipe(QUICK, list(RULES), validation=ONCE))
    models = pd.DataFrame(found["models"]).set_index("key")
    columns = ["kind", "accuracy", "auc", "auc_low", "auc_high", "brier"]
    pd.testing.assert_frame_equal(models[columns], study.results.table[columns])
    assert found["models"][-1]["auc"] is None
    assert {"outcome", "model", "reference", "difference", "low", "high", "p", "text"} <= set(found["verdict"])
    assert found["verdict"]["text"] == study.verdict.text == open_study("s.fusion").verdict.text
    assert {path.name for path in tmp_path.iterdir()} == {"table.csv", *files[1::2]}
    assert command("evaluate", "table.csv", "--positive", "a", *FAST).startswith(study.verdict.text)


def test_templates_reach_099_on_wdbc(command):
    found = command("evaluate", SAMPLES["wdbc"].path, "--repeats", "1", "--jobs", "1", "--json")
    assert found["positive"] == "malignant"
    assert next(model["auc"] for model in found["models"] if model["key"] == "dt_euclidean") >= 0.99


def test_search(command):
    found = command("search", "table.csv", *FAST, "--rules", "average,majority", "--json", "--save", "s.fusion")
    assert (found["measure"], found["candidates"]) == ("auc", 14)
    assert found["best"]["apparent"] == pytest.approx(max(row["value"] for row in found["ranking"]))
    assert found["honest_low"] < found["honest"] < found["honest_high"]
    assert open_study("s.fusion").recipe.fusions == ((found["best"]["rule"], tuple(found["best"]["members"])),)
    assert "the figure to report" in command("search", "table.csv", *FAST, "--measure", "accuracy")


def test_score(command):
    options = ("score", "table.csv", "--target", "outcome", "--positive", "a", "--scores", "x0,x1,x2")
    found, table = command(*options, "--json"), frame()
    for model in found["models"]:
        assert model["auc"] == pytest.approx(roc_auc_score(table["outcome"] == "a", table[model["key"]]))
        assert model["brier"] is None
    least = min(found["comparisons"], key=lambda pair: pair["p"])
    assert (least["first"], least["second"], least["p_holm"]) == ("x0", "x1", pytest.approx(3 * least["p"]))
    assert "was not flipped" in command(*options)


def test_predict_prints_only_csv_and_follows_the_saved_threshold(command):
    command("evaluate", "table.csv", "--positive", "a", *FAST, "--threshold", "0.2", "--save", "s.fusion")
    frame(seed=1).assign(id=range(100, 180)).to_csv("new.csv", index=False)
    table = pd.read_csv(io.StringIO(command("predict", "s.fusion", "new.csv", "--model", "dt_euclidean")))
    assert list(table) == ["id", "predicted", "P(a)", "P(b)", "warnings", "row", "note"]
    assert ((table["P(a)"] >= 0.2) == (table["predicted"] == "a")).all()
    assert "oracle needs the true class" in command("predict", "s.fusion", "new.csv", "--model", "oracle", code=2)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("inspect absent.csv", "There is no file"),
        ("inspect table.csv --target outcom", '"outcome"'),
        ("evaluate table.csv --target x0", "measurement"),
        ("evaluate table.csv --positive c", '"c"'),
        ("evaluate table.csv --members logistik", 'Did you mean "logistic"'),
        ("evaluate table.csv --members knn:k=0", "from 1 to 200"),
        ("evaluate table.csv --members knn:5", "two parts"),
        ("evaluate table.csv --columns knn=x9", '"x9"'),
        ("evaluate table.csv --rules avg", "Choose from"),
        ("evaluate table.csv --folds 1", "from 2 to 20"),
        ("evaluate table.csv --seed -1", "seed"),
        ("evaluate table.csv --threshold high", "youden"),
        ("evaluate table.csv --exclude x0,x1,x2,x3", "No column is left"),
        ("evaluate table.csv --report table.csv", "would overwrite"),
        ("evaluate table.csv --save absent/s.fusion", "folder that exists"),
        ("search table.csv --members lda", "two base classifiers"),
        ("score table.csv --target outcome --positive a --scores x9", '"x9"'),
        ("predict table.csv table.csv", "not a saved study"),
    ],
)
def test_a_mistake_exits_2_and_says_what_to_do(command, line, words):
    assert words in command(*line.split(), code=2)


@pytest.mark.parametrize(
    ("flags", "shared", "expected"),
    [
        ([], False, ["--server.address=127.0.0.1", "--server.allowedHosts=localhost"]),
        (["--shared"], True, ["--server.address=127.0.0.1"]),
        (["--host", "0.0.0.0"], True, [f"--browser.serverAddress={socket.gethostname()}"]),
    ],
)
def test_what_the_launcher_tells_streamlit(command, monkeypatch, flags, shared, expected):
    given, environment = [], {}
    monkeypatch.setattr("streamlit.web.cli.main", given.extend)
    monkeypatch.setattr("fusion_lab.cli.launch._check_address", lambda host, port: None)
    monkeypatch.setattr("fusion_lab.ui.shell.warm_up", lambda **_: None)
    monkeypatch.setattr("fusion_lab.cli.launch.os.environ", environment)
    command(*flags)
    assert set(expected) <= set(given)
    assert ("FUSION_LAB_SHARED" in environment) == shared


def test_a_port_in_use_is_named(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --host or --port" in command("--port", taken.getsockname()[1], code=2)


def test_the_package_loads_neither_streamlit_nor_plotly():
    code = "import sys; from fusion_core import *; print({'streamlit', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_dashboard_starts_serving_before_the_numerical_libraries_load():
    code = "import sys, fusion_lab.cli.launch; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
