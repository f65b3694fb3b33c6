"""Saving and opening a study. A file holds the table, the recipe and the profiles, and never a fitted model."""

import os
import secrets
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fusion_core.findings import Finding, FusionError
from fusion_core.metrics.intervals import decimal
from fusion_core.profiles import Layout, Profiles, Split
from fusion_core.study import archive
from fusion_core.study.outdated import with_corrections
from fusion_core.study.run import Run, problem_of
from fusion_core.study.schema import MIGRATIONS, RUN_FIELDS, SCHEMA, STUDY_FIELDS
from fusion_core.study.study import Study
from fusion_core.tables import Dataset, pack_dataset, unpack_dataset
from fusion_core.tables.records import Arrays, NewerStudyError, check_keys
from fusion_core.tables.wording import listed

SUFFIX = ".fusion"
_TABLE, _PROFILES, _EXTRAS = "table/", "profiles/", "extras/"
_MOVED = 1e-6


def study_to_bytes(study: Study) -> bytes:
    run, splits = study.training, study.training.profiles.splits
    dataset, table_arrays = pack_dataset(study.dataset)
    layouts = [split.layout for split in splits]
    arrays = {
        "splits": np.array([(one.repeat, one.fold, len(one.train), len(one.test)) for one in layouts]),
        **{name: np.concatenate([getattr(one, name) for one in layouts]) for name in ("train", "test", "inner_fold")},
        **{name: np.concatenate([getattr(split, name) for split in splits]) for name in ("held_out", "inner")},
    }
    others: Arrays = {}
    document = SCHEMA.plain_fields(study, STUDY_FIELDS, others) | {
        "training": SCHEMA.plain_fields(run, RUN_FIELDS, others) | {"members": run.profiles.members},
        "dataset": dataset,
        "auc": SCHEMA.plain(_areas(study), others),
    }
    folders = {_TABLE: table_arrays, _PROFILES: arrays, _EXTRAS: others}
    named = {folder + name: array for folder, held in folders.items() for name, array in held.items()}
    try:
        return archive.pack(document, named)
    except TypeError:
        raise FusionError("A study with your own estimators cannot be saved, as a file holds no code.") from None


def study_from_bytes(data: bytes, most_unpacked: int | None = None) -> Study:
    version, document, arrays = archive.unpack(data, most_unpacked)

    def within(folder: str) -> Arrays:
        return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}

    try:
        for step in range(version, archive.VERSION):
            MIGRATIONS[step](document)
        check_keys(document, [*STUDY_FIELDS.split(), "training", "dataset", "auc"])
        dataset = unpack_dataset(document["dataset"], within(_TABLE))
        run = _run(document["training"], within(_PROFILES), dataset)
        study = Study(dataset, training=run, **SCHEMA.rebuild_fields(Study, STUDY_FIELDS, document, within(_EXTRAS)))
        if not study.covers(dataset, study.recipe):
            raise ValueError("recipe")
        for validation in study.extras.validations:  # arrays that do not fit raise now, and not on first use
            validation.results.estimate(validation.model, "auc")
        study = _checked(study, document["auc"])
        return study if version == archive.VERSION else with_corrections(study)
    except NewerStudyError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, IndexError):
        raise FusionError(archive.DAMAGED) from None


def _areas(study: Study) -> dict[str, float]:
    results = study.results
    return {key: results.evaluation.auc(results.model(key)).value for key in results.scored}


def _checked(study: Study, saved: dict[str, float | None]) -> Study:
    """The study, with a finding if today's arithmetic gives other AUCs from its profiles than were saved with them."""
    now = _areas(study) if saved else {}
    pairs = {key: (np.nan if then is None else then, now[key]) for key, then in saved.items() if key in now}
    moved = [
        f"{study.results.model(key).label} from {decimal(then, 6)} to {decimal(area, 6)}"
        for key, (then, area) in pairs.items()
        if not np.isclose(then, area, rtol=0, atol=_MOVED, equal_nan=True)
    ]
    if not moved:
        return study
    text = (
        f"Worked out again today, an AUC differs from the one that was saved: {listed(moved)}. Today's figures are "
        "shown, so check any that you quoted from the saved study."
    )
    if study.results.evaluation.by_centre:
        text += " Centres now count by their precision, where they counted alike. Each centre's own AUC is unchanged."
    findings = (*study.training.findings, Finding("auc_moved", "serious", text))
    return replace(study, training=replace(study.training, findings=findings))


def _run(saved: dict[str, Any], arrays: Arrays, dataset: Dataset) -> Run:
    check_keys(saved, [*RUN_FIELDS.split(), "members"])
    plain, members = SCHEMA.rebuild_fields(Run, RUN_FIELDS, saved, {}), tuple(saved["members"])
    recipe = plain["recipe"]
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
    available = problem_of(dataset, recipe.reduction, recipe.seed).available([planned[name] for name in members])
    profiles = Profiles.of(members, (Split(*fields) for fields in zip(layouts, *supports, strict=True)), available)
    return Run(profiles=profiles, cohort=dataset.cohort, **plain)


def write_atomically(path: str | Path, content: bytes) -> None:
    """Replace the file in one step, so that a failure leaves whatever was there before.

    It keeps the permissions of the file that it replaces. A new file gets those of the umask.
    """
    path = Path(path)
    draft = path.with_name(f".fusion-lab-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise FusionError(f'"{path}" could not be written: {error.strerror}. Choose another name or folder.') from None
    finally:
        with suppress(OSError):
            draft.unlink()


def save_study(study: Study, path: str | Path) -> None:
    """Write a ``.fusion`` file. It contains the table's rows."""
    write_atomically(path, study_to_bytes(study))


def open_study(path: str | Path) -> Study:
    """Read a ``.fusion`` file. Nothing is retrained."""
    try:
        with Path(path).open("rb") as file:
            archive.check_size(os.fstat(file.fileno()).st_size)
            return study_from_bytes(file.read())
    except OSError as error:
        raise FusionError(f'"{path}" could not be opened: {error.strerror}. Check its name and folder.') from None
