"""What all visitors share: the sample tables, their studies, and the study that a visitor starts from."""

import hashlib
import json
import logging
import os
import platform
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

from cachetools import LRUCache, cached

import fusion_core
from fusion_core.findings import FusionError
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import library_versions
from fusion_core.study.storage import SUFFIX, open_study, save_study
from fusion_core.study.study import Study
from fusion_core.tables import Dataset
from fusion_core.training.splits import Validation
from fusion_core.training.workers import IN_PROCESS, Progress, Workers, no_progress
from fusion_lab.samples import FIRST_SAMPLE, SAMPLES, sample_dataset
from fusion_lab.ui.server import serving
from fusion_lab.ui.state.opened import OpenedTable
from fusion_lab.ui.state.training import FitCache, Preview, fitted_to, made_ready, train

_SAMPLE_STUDIES = 32
SAMPLE_FITS = FitCache()


@cached({}, condition=threading.Condition())
def sample_table(key: str) -> OpenedTable:
    """A sample, read once and shared by all visitors. Being this very object marks a table as public."""
    return OpenedTable.of(sample_dataset(key), key)


def is_public(source: OpenedTable, dataset: Dataset) -> bool:
    return source.sample is not None and dataset is sample_table(source.sample).dataset


def sample_recipe(key: str, recipe: Recipe) -> Recipe:
    """A visitor's settings fitted to a sample, with the sample's own validation scheme if it has one."""
    if (own := SAMPLES[key].validation) != Validation():
        recipe = replace(recipe, validation=own)
    return fitted_to(recipe, sample_table(key).whole)


@dataclass
class _Shared:
    """A sample study that one visitor computes while the others watch its progress."""

    turn: threading.Lock = field(default_factory=threading.Lock)
    done: tuple[int, int] = (0, 1)
    preview: Preview = field(default_factory=Preview)
    study: Study | None = None


_studies: LRUCache[tuple[Dataset, str], _Shared] = LRUCache(_SAMPLE_STUDIES)
_studies_lock = threading.Lock()


def _shared(sample: Dataset, recipe: Recipe) -> _Shared:
    with _studies_lock:
        return _studies.setdefault((sample, json.dumps(recipe.to_json())), _Shared())


def ready_study(sample: Dataset, recipe: Recipe) -> Study | None:
    return _shared(sample, recipe).study


def preview_of(sample: Dataset, recipe: Recipe) -> Preview:
    return _shared(sample, recipe).preview


def train_sample(sample: Dataset, recipe: Recipe, workers: Workers, progress: Progress) -> Study:
    """Like ``train``, for a public sample table only: the result is shared by all visitors."""
    shared = _shared(sample, recipe)

    def report(done: int, total: int) -> None:
        shared.done = done, total
        progress(done, total)

    while not shared.turn.acquire(timeout=0.2):
        progress(*shared.done)
    try:
        if shared.study is None:
            shared.study = train(sample, recipe, SAMPLE_FITS, shared.preview, workers, report)
            if (sample, recipe) == _home():
                _keep_for_next_start(shared.study)
        return shared.study
    finally:
        shared.turn.release()


@cached({})
def _home() -> tuple[Dataset, Recipe]:
    return sample_table(FIRST_SAMPLE).whole, sample_recipe(FIRST_SAMPLE, Recipe())


@cached({}, condition=threading.Condition())
def _kept_file() -> Path:
    """Where Home's study is kept. Its name is a digest of all that it depends on, so a stale one is never found."""
    dataset, recipe = _home()
    basis = [dataset.fingerprint, recipe.to_json(), library_versions(), platform.machine(), platform.node()]
    digest = hashlib.sha256(json.dumps(basis).encode())
    for path in sorted(Path(fusion_core.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return serving.cache_folder() / f"home-{digest.hexdigest()[:32]}{SUFFIX}"


def _keep_for_next_start(study: Study) -> None:
    try:
        path = _kept_file()
        path.parent.mkdir(parents=True, exist_ok=True)
        for stale in path.parent.glob(f"home-*{SUFFIX}"):
            stale.unlink(missing_ok=True)
        save_study(study, path)
    except (OSError, RuntimeError, FusionError) as error:
        logging.getLogger(__name__).info("Home's study will be trained again at the next start: %s", error)


@cached({}, condition=threading.Condition())
def _recall_home() -> None:
    dataset, recipe = _home()
    try:
        study = open_study(_kept_file())
    except (RuntimeError, FusionError):  # no home folder, no such file, or a damaged one
        return
    if study.recipe == recipe and study.covers(dataset, recipe):
        SAMPLE_FITS.update(study.training.fits(dataset))
        _shared(dataset, recipe).study = made_ready(replace(study, dataset=dataset))


def prepare_home() -> None:
    """Train Home's study for the next start, unless it is kept already."""
    _recall_home()
    train_sample(*_home(), IN_PROCESS, no_progress)


@cached({}, condition=threading.Condition())
def _given_study(path: str) -> tuple[OpenedTable, Study]:
    study = made_ready(open_study(path))
    return OpenedTable.of(study.whole), study


def starting_point() -> tuple[OpenedTable, Recipe, Study | None]:
    """The study that the server was given, or else the first sample and its settings."""
    if path := os.environ.get(serving.STUDY):
        source, study = _given_study(path)
        return source, study.recipe, study
    _recall_home()
    return sample_table(FIRST_SAMPLE), _home()[1], None
