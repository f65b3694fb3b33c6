"""Saving a dataset, and its fingerprint."""

import json

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError
from fusion_core.tables import pack_dataset, unpack_dataset


@pytest.fixture
def dataset(prepare, clinic):
    frame = clinic.assign(
        patient=[f"{i // 2:02}" for i in range(60)], seen="2024-01-31", crp=["<0.5", "2", None, "3"] * 15
    )
    frame.loc[3, "outcome"] = frame.loc[5, "site"] = None
    return prepare(frame, orders={"smoking": ("never", "former", "current")}, merge={"well": "fine"})


def test_everything_comes_back(dataset):
    meta, arrays = pack_dataset(dataset)
    assert all(array.dtype.kind in "if" for array in arrays.values())
    restored = unpack_dataset(json.loads(json.dumps(meta, allow_nan=False)), arrays)
    for old, new in ((dataset, restored), (dataset.table, restored.table)):
        for name in old.__dataclass_fields__.keys() - {"table"}:
            value = getattr(old, name)
            if isinstance(value, pd.DataFrame):
                pd.testing.assert_frame_equal(getattr(new, name), value, check_exact=True)
            elif isinstance(value, np.ndarray):
                np.testing.assert_array_equal(getattr(new, name), value, strict=True)
            else:
                assert getattr(new, name) == value
    assert restored.fingerprint == dataset.fingerprint
    assert restored.ids["patient"].iloc[0] == "00"


@pytest.mark.parametrize(
    "damage",
    [
        lambda meta, arrays: meta.pop("classes"),
        lambda meta, arrays: meta.update(columns=meta["columns"][1:]),
        lambda meta, arrays: meta.update(target="age"),
        lambda meta, arrays: meta.update(table=None),
        lambda meta, arrays: meta["table"]["texts"].update(site=["A"]),
        lambda meta, arrays: arrays.pop("units"),
        lambda meta, arrays: arrays.update(labels=arrays["labels"] + 1),
        lambda meta, arrays: arrays.update(rows=arrays["rows"] + 500),
        lambda meta, arrays: arrays.update(features=arrays["features"] + 0.5),
    ],
)
def test_parts_that_do_not_fit_are_refused(dataset, damage):
    meta, arrays = pack_dataset(dataset)
    damage(meta, arrays)
    with pytest.raises(FusionError, match="damaged"):
        unpack_dataset(meta, arrays)


def test_the_fingerprint_follows_what_training_sees(prepare, clinic):
    plain = prepare(clinic).fingerprint
    assert prepare("A title\n" + clinic.assign(note="x").to_csv(index=False, sep=";")).fingerprint == plain
    changed = [
        prepare(clinic.assign(age=clinic["age"] + 1)),
        prepare(clinic, positive="well"),
        prepare(clinic, orders={"site": ("A", "B")}),
        prepare(clinic.assign(patient=np.arange(60) // 2)),
    ]
    assert len({plain, *(dataset.fingerprint for dataset in changed)}) == 5
