"""The manual's examples run, its links lead somewhere, and it names everything in the catalogues."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import precision_score

from fusion_core import Recipe, Study
from fusion_core.fusion.diversity import DIVERSITY
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.measures import MEASURES
from fusion_core.training.members import KINDS
from fusion_core.training.splits import SCHEMES
from fusion_lab.cli import main
from fusion_lab.cli.arguments import build_parser
from fusion_lab.export.report import report_html
from tests.made_up import ONCE, dataset

ROOT = Path(__file__).parents[1]
DOCS = {path: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", DOCS[ROOT / "docs" / page], re.DOTALL)
    assert found
    return "".join(found)


@pytest.fixture
def _beside_the_samples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("_beside_the_samples")
def test_the_command_line_examples():
    for line in examples("command-line.md", "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line


@pytest.mark.usefixtures("_beside_the_samples")
def test_the_python_examples():
    exec(examples("python.md", "python"), names := {})
    assert len(names["prediction"].table()) == 569


def test_the_serving_examples_are_valid_commands():
    lines = re.findall(r"\$ fusion-lab (.*)", examples("serving.md", "console") + examples("cluster.md", "console"))
    assert [build_parser().parse_args(line.split()).command for line in lines] == [None, None, "evaluate", None]


def test_one_entry_adds_a_member_a_rule_or_a_measure(monkeypatch):
    exec(examples("architecture.md", "python"), names := {})
    for catalogue, entry in ((KINDS, "ridge"), (RULES, "midrange"), (MEASURES, "false_discovery")):
        monkeypatch.setitem(catalogue, names[entry].key, names[entry])
    study = Study.run(dataset(), Recipe(["ridge", "knn"], ["midrange"], validation=ONCE))
    rows = study.held_out_predictions("midrange")
    precision = precision_score(rows["true"], rows["predicted"], pos_label="a")
    assert study.results.table.loc["midrange", "false_discovery_rate"] == pytest.approx(1 - precision)
    assert "Ridge classifier (Penalty = 1.0)" in report_html(study)


def test_the_methods_name_every_key():
    methods = DOCS[ROOT / "docs" / "methods.md"]
    assert [key for key in (*KINDS, *RULES, *MEASURES, *DIVERSITY, *SCHEMES) if f"`{key}`" not in methods] == []


@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_links(path):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", DOCS[path]):
        target = path.parent / file if file else path
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
