import pytest

from fusion_core import Choices, Recipe, Study, Validation, load_dataset
from tests.made_up import HOSTILE, HOSTILE_CLASSES, QUICK, hostile


@pytest.fixture(scope="session")
def hostile_file(tmp_path_factory):
    hostile().to_csv(path := tmp_path_factory.mktemp("hostile") / "it's & {this}.csv", index=False)
    return path


@pytest.fixture(scope="session")
def hostile_study(hostile_file):
    dataset = load_dataset(hostile_file, Choices(HOSTILE[-1], HOSTILE_CLASSES[0]))
    return Study.run(dataset, Recipe(QUICK, validation=Validation(repeats=2)))
