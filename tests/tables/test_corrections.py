"""What a script of version 1.0 is told where its numbers change, and that the advice works."""

import re
import warnings
from ast import literal_eval, parse

import pytest

from fusion_core import Choices, ReadOptions, load_dataset
from fusion_core.tables.loading import CorrectionWarning


def warned(source, *settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CorrectionWarning)
        return load_dataset(source, *settings), [str(warning.message) for warning in caught]


@pytest.mark.parametrize(
    ("name", "column", "as_released"),
    [
        ("followup_time.csv", "OS_MONTHS", lambda d: "OS_MONTHS" in d.features),
        ("patient_site_dot_number.csv", "patient", lambda d: d.units is None and "patient" in d.features),
        ("patient_registry_number.csv", "Κωδικός", lambda d: d.units is None and "Κωδικός" not in d.features),
        ("measurement_as_patient.csv", "ast", lambda d: d.group_column == "ast"),
        ("near_copies.csv", "Near copies", lambda d: d.groups is None),
        ("codes_castor.csv", "hb", lambda d: round(d.features["hb"].mean(), 2) == -3.41),
        ("not_detected.csv", "viral_load", lambda d: d.features["viral_load"].isna().sum() == 82),
        ("blood_pressure.csv", "bp", lambda d: not any(name.startswith("bp") for name in d.features)),
    ],
)
def test_the_warning_names_the_column_and_its_advice_restores_the_release(exports, name, column, as_released):
    dataset, (message,) = warned(exports / name)
    assert column in message
    assert not as_released(dataset)
    call = parse(re.search(r"use ((Choices|ReadOptions)\(.*\))\.$", message)[1], mode="eval").body
    advice = {keyword.arg: literal_eval(keyword.value) for keyword in call.keywords}
    settings = (Choices(**advice),) if call.func.id == "Choices" else (None, ReadOptions(**advice))
    assert as_released(warned(exports / name, *settings)[0])


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("counts_not_available.csv", "nodes_positive"),
        ("registry_export.csv", "size_mm"),
        ("scale_with_end_labels.sav", "pain"),
        ("header_again.csv", "come again"),
        ("outcome_not_available.csv", "relapse"),
        ("outcome_greek_na.xlsx", "Έκβαση"),
        ("outcome_latin_lookalikes.xlsx", "NAI"),
    ],
)
def test_other_misreadings_are_named_and_settled_choices_are_not_warned_again(exports, name, named):
    dataset, messages = warned(exports / name)
    assert named in " ".join(messages)
    again, messages = warned(exports / name, dataset.settled_choices, dataset.table.options)
    assert (again.fingerprint, messages) == (dataset.fingerprint, [])


def test_an_ordinary_table_is_not_warned_and_a_data_frame_takes_options(clinic):
    assert warned(clinic)[1] == []
    dataset, _ = warned(clinic, None, ReadOptions(missing=("smoking=never",)))
    assert dataset.features["smoking"].isna().sum() == (clinic["smoking"] == "never").sum()
