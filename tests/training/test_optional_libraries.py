"""A kind of member that names a library which it needs."""

from dataclasses import replace
from importlib.metadata import version

import pytest

from fusion_core import FusionError, Recipe, Study, Validation
from fusion_core.training.members import KINDS
from tests.made_up import dataset


def run_needing(library, monkeypatch):
    monkeypatch.setitem(KINDS, "extra", replace(KINDS["lda"], key="extra", needs=library))
    return Study.run(dataset(), Recipe(["extra", "logistic"], validation=Validation(repeats=1)))


def test_without_it_the_refusal_gives_the_command(monkeypatch):
    with pytest.raises(FusionError, match="pip install no-such-library"):
        run_needing("no-such-library", monkeypatch)


def test_with_it_its_version_is_recorded_and_checked(monkeypatch):
    training = run_needing("joblib", monkeypatch).training
    assert (training.versions["joblib"], training.is_current) == (version("joblib"), True)
    assert not replace(training, versions=training.versions | {"joblib": "0.1"}).is_current
