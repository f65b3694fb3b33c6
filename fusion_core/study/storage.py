"""Saving and opening a study. A file holds the table, the recipe and the profiles, and never a fitted model."""

import os
from dataclasses import asdict
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np

from fusion_core.findings import Finding, FusionError
from fusion_core.profiles import Layout, Profiles, Split
from fusion_core.study import archive
from fusion_core.study.recipe import Recipe
from fusion_core.study.run import Run, problem_of
from fusion_core.study.study import Study
from fusion_core.tables import Dataset, pack_dataset, unpack_dataset
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import Validation

SUFFIX = ".fusion"
_TABLE, _PROFILES = "table/", "profiles/"


def study_to_bytes(study: Study) -> bytes:
    run, splits = study.training, study.training.profiles.splits
    dataset, table_arrays = pack_dataset(study.dataset)
    layouts = [split.layout for split in splits]
    training = {
        "recipe": run.recipe.to_json(),
        "validation": asdict(run.validation),
        "reduction": asdict(run.reduction),
        "members": run.profiles.members,
        "chosen": run.chosen,
        "errors": run.errors,
        "unconverged": run.unconverged,
        "findings": [asdict(finding) for finding in run.findings],
        "versions": run.versions,
    }
    arrays = {
        "splits": np.array([(one.repeat, one.fold, len(one.train), len(one.test)) for one in layouts]),
        **{name: np.concatenate([getattr(one, name) for one in layouts]) for name in ("train", "test", "inner_fold")},
        **{name: np.concatenate([getattr(split, name) for split in splits]) for name in ("held_out", "inner")},
    }
    named = {_TABLE + name: array for name, array in table_arrays.items()}
    named |= {_PROFILES + name: array for name, array in arrays.items()}
    document = {"recipe": study.recipe.to_json(), "training": training, "dataset": dataset, "views": dict(study.views)}
    try:
        return archive.pack(document, named)
    except TypeError:
        raise FusionError("A study with your own estimators cannot be saved, as a file holds no code.") from None


def surely_fits(study: Study) -> bool:
    """Whether the study is far enough below a file's limit that saving is quick and cannot be refused."""
    profiles = sum(split.inner.nbytes + split.held_out.nbytes for split in study.training.profiles.splits)
    return profiles + 16 * study.dataset.table.frame.size < archive.MOST_BYTES / 8


def study_from_bytes(data: bytes) -> Study:
    document, arrays = archive.unpack(data)

    def within(folder: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}

    try:
        dataset = unpack_dataset(document["dataset"], within(_TABLE))
        run = _run(document["training"], within(_PROFILES), dataset)
        return Study(dataset, run.recipe, run, dict(document["views"])).with_recipe(
            Recipe.from_json(document["recipe"])
        )
    except (KeyError, TypeError, ValueError, AttributeError, IndexError):
        raise FusionError(archive.DAMAGED) from None


def _run(saved: dict[str, Any], arrays: dict[str, np.ndarray], dataset: Dataset) -> Run:
    recipe, members = Recipe.from_json(saved["recipe"]), tuple(saved["members"])
    repeats, folds, train_sizes, test_sizes = arrays["splits"].T
    cell = (len(members), len(dataset.classes))

    def parts(name: str, sizes: np.ndarray, shape: tuple[int, ...], most: float) -> list[np.ndarray]:
        array = arrays[name]
        whole = bool(shape) or array.dtype.kind == "i"
        if not (
            whole
            and array.shape == (sizes.sum(), *shape)
            and sizes.min() > 0
            and 0 <= array.min() <= array.max() <= most
        ):
            raise ValueError(name)
        return np.split(array, np.cumsum(sizes)[:-1])

    last = len(dataset.labels) - 1
    rows = (
        parts("train", train_sizes, (), last),
        parts("test", test_sizes, (), last),
        parts("inner_fold", train_sizes, (), last),
    )
    layouts = [Layout(*fields) for fields in zip(repeats.tolist(), folds.tolist(), *rows, strict=True)]
    supports = (parts("held_out", test_sizes, cell, 1 + 1e-9), parts("inner", train_sizes, cell, 1 + 1e-9))
    planned = {member.name: member for member in (*recipe.members, *recipe.companions(dataset))}
    if sorted((*members, *saved["errors"])) != sorted(planned) or (np.diff(repeats) < 0).any():
        raise ValueError("members")
    spoke = problem_of(dataset, recipe.reduction, recipe.seed).spoke([planned[name] for name in members])
    return Run(
        recipe,
        Validation(**saved["validation"]),
        Reduction(**saved["reduction"]),
        Profiles.of(members, (Split(*fields) for fields in zip(layouts, *supports, strict=True)), spoke),
        dataset.cohort,
        dict(saved["chosen"]),
        dict(saved["errors"]),
        tuple(saved["unconverged"]),
        tuple(Finding.from_json(finding) for finding in saved["findings"]),
        dict(saved["versions"]),
    )


def write_atomically(path: str | Path, content: bytes) -> None:
    """Replace the file in one step, so that a failure leaves whatever was there before."""
    path, draft = Path(path), None
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
            draft = Path(file.name)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise FusionError(f'"{path}" could not be written: {error.strerror}. Choose another name or folder.') from None
    finally:
        if draft:
            draft.unlink(missing_ok=True)


def save_study(study: Study, path: str | Path) -> None:
    """Write a ``.fusion`` file. It contains the table's rows."""
    write_atomically(path, study_to_bytes(study))


def open_study(path: str | Path) -> Study:
    """Read a ``.fusion`` file. Nothing is retrained."""
    try:
        with Path(path).open("rb") as file:
            archive.check_size(os.fstat(file.fileno()).st_size)
            return study_from_bytes(file.read(archive.MOST_BYTES + 1))
    except OSError as error:
        raise FusionError(f'"{path}" could not be opened: {error.strerror}. Check its name and folder.') from None
