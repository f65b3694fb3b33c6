"""Codes for missing values, and numbers in dress."""

import numpy as np
import pytest

from fusion_core.findings import Remedy
from fusion_core.tables import make_dataset
from fusion_core.tables.read.codes import certain_codes, doubt_about_codes
from fusion_lab.ui.state.remedies import mended_choices

RNG = np.random.default_rng(0)
BELL = RNG.normal(120, 15, 80).round().tolist()
MANY = [float(value) for value in range(20, 40)]


def means(dataset):
    return {column.name: column.mean for column in dataset.columns if column.mean is not None}


def offered(dataset):
    remedies = (remedy for f in dataset.findings if f.code == "missing_code" for remedy in f.remedies)
    return tuple(f"{remedy.columns[0]}={value}" for remedy in remedies for value in remedy.values)


def test_a_cluster_of_codes_is_missing_and_can_be_put_back(export, said):
    dataset = export("codes_castor.csv")
    assert (dataset.features["hb"].isna().sum(), round(means(dataset)["hb"], 2)) == (29, 12.51)
    assert [f.remedies for f in dataset.findings if f.code == "coded_missing"] == [(Remedy("missing", ("hb",), ("",)),)]
    restored = export("codes_castor.csv", missing=("hb=",))
    assert (round(means(restored)["hb"], 2), said(restored, "missing_code")) == (-3.41, "")


def test_each_code_is_missing_or_flagged_and_the_remedies_mend_the_means(export):
    mended = export("codes_other.csv", missing=offered(export("codes_other.csv")))
    found = [mean for name, mean in means(mended).items() if name != "marker"]
    assert found == pytest.approx([61.6, 129.7, 40.1, 173.1, 1.5, 109.7, 0.1], abs=0.051)
    assert offered(mended) == ()


def test_zeros_where_zero_cannot_be_are_flagged(export):
    assert offered(export("zeros_for_missing.csv")) == ("glucose=0", "bmi=0")
    mended = export("zeros_for_missing.csv", missing=("glucose=0", "bmi=0"))
    assert mended.features.isna().sum().to_dict() == {"age": 0, "marker": 0, "glucose": 22, "bmi": 7}
    assert mended.counts == {"1": 80, "0": 120}


@pytest.mark.parametrize("codes", [[-1], [-9, -8], [-88], [666], [998, 999], [9999], [-999.9], [0, 0], [77777, 99999]])
def test_codes_of_many_forms_are_noticed(column, codes):
    numbers, counts = np.unique(BELL + codes, return_counts=True)
    assert doubt_about_codes(column(1), "x", numbers, counts).remedies[0].values == tuple(
        f"{code:g}" for code in dict.fromkeys(codes)
    )


HONEST = {
    "differences": RNG.normal(0, 40, 300).round(),
    "a scale from -1": RNG.integers(-1, 4, 300),
    "decibels": RNG.integers(-99, -40, 300),
    "percentages": np.append(RNG.integers(20, 99, 300), 99),
    "counts": RNG.poisson(2, 300),
    "doses with many zeros": RNG.gamma(2, 10, 300).round() * (RNG.random(300) < 0.6),
    "a long tail": np.append(RNG.lognormal(4, 1, 300).round().clip(max=900), 999),
    "digits": RNG.integers(0, 10, 300),
    "temperatures": RNG.normal(5, 6, 300).round(),
}


@pytest.mark.parametrize("values", HONEST.values(), ids=HONEST)
def test_honest_negatives_zeros_and_nines_raise_nothing(column, values):
    numbers, counts = np.unique(values.astype(float), return_counts=True)
    assert not len(certain_codes(numbers))
    assert doubt_about_codes(column(1), "x", numbers, counts) is None


@pytest.mark.parametrize("code", ["-99", "999", "9", "[Not Available]", "Ν/Α"])
def test_a_code_in_the_outcome_is_no_class(prepare, clinic, code):
    assert prepare(clinic.assign(outcome=["0", "1", "0", "1", code] * 12)).counts == {"1": 24, "0": 24}


def test_chosen_codes_go_by_value_or_by_spelling_and_by_column(read, said):
    text = "a;b;c\n9,0;k. W.;9\n1,5;1;x\n2,5;K. w.;y\n9;2;x\n3;k. W.;y\n"
    table = read(text, missing=("k. w.", "A=9", "C=y", "d=1"), header_row=1)
    assert table.frame.astype(object).fillna("").to_dict("list") == {
        "a": ["", 1.5, 2.5, "", 3],
        "b": ["", 1, "", 2, ""],
        "c": ["9", "x", "", "x", ""],
    }
    assert '2 in "a", 3 in "b" and 2 in "c"' in said(table, "chosen_missing")
    assert '"d"' in said(table, "unknown_columns")


def test_a_chosen_code_is_compared_after_the_thousands_are_settled(read):
    assert read("x;z\n9.999;0,5\n950;1,5\n", missing="9999").frame["x"].isna().tolist() == [True, False]


def test_a_count_with_a_registrys_gaps_is_numeric(export):
    assert export("counts_not_available.csv").features["nodes_positive"].isna().sum() == 35


@pytest.mark.parametrize("word", ["[Discrepancy]", "[nicht erhoben]", "nicht erhoben", "Not reported", "'--", ".a"])
def test_a_count_with_a_phrase_for_its_gaps_is_numeric(column, word):
    np.testing.assert_array_equal(column(*[*range(7), word, word] * 5).frame["x"], [*range(7), np.nan, np.nan] * 5)


def test_not_detected_is_below_every_measured_value(export, said):
    dataset = export("not_detected.csv")
    load = dataset.features["viral_load"]
    assert ((load == 0).sum(), load.isna().sum(), said(dataset, "missing_code")) == (82, 0, "")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("undetectable", 0),
        ("<LOD", 0),
        ("below detection limit", 0),
        ("BLQ", 0),
        ("Negative", 0),
        (">ULOQ", 39),
        ("not done", np.nan),
        ("75+", 75),
        ("75 and over", 75),
        ("5 or less", 5),
        ("under 1", 1),
    ],
)
def test_words_among_measurements(column, cell, value):
    np.testing.assert_array_equal(column(*MANY, cell, cell).frame["x"], [*MANY, value, value])


def test_not_detected_is_below_negative_values_too(column):
    assert column(-1.5, -1, 2.5, "not detected").frame["x"].tolist() == [-1.5, -1, 2.5, -2]


def test_a_registrys_open_ends_and_padded_numbers(export):
    features = export("registry_export.csv").features
    assert (features["age"].max(), (features["age"] == 75).sum(), features["age"].isna().sum()) == (75, 17, 0)
    assert features["size_mm"].tolist()[:3] == [113, 9, 13]


def test_one_year_has_the_unit_of_two_years(column):
    assert column("1 year", "2 years", "90+ years", *[f"{n:g} years" for n in MANY]).frame["x"].notna().all()


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1+", "2+", "3+", "0", "0"] * 10,
        ["negative", "1", "2", "3"] * 10,
        [f"{n:03}" for n in RNG.permutation(900)[:60]],
        [f"{n % 20 + 1:03}" for n in range(60)],
        [f"{7 * (n // 3) + 5:03}" for n in range(60)],
        [f"{n}/2019" for n in range(60)],
        [f"{n}/{15 + n % 8}" for n in range(60)],
        [f"{1 + n % 12}/{1 + n % 28}" for n in range(60)],
        [f"1/{10 * n}" for n in range(1, 60)],
    ],
    ids=lambda cells: " ".join(cells[:4]),
)
def test_grades_labels_dates_and_titres_stay_text(column, cells):
    assert column(*cells).frame["x"].tolist() == cells


def test_a_blood_pressure_is_two_numbers(export):
    dataset = export("blood_pressure.csv")
    assert dataset.table.parts("BP") == ("bp (first)", "bp (second)")
    assert dataset.features.iloc[0].tolist() == [64, 5.93, 141, 89]


def test_cells_that_are_no_pair_are_missing_in_both_parts(column, said):
    pairs = [f"{a:g}/{b:g} mmHg" for a, b in zip(BELL, RNG.integers(60, 100, 80), strict=True)]
    table = column("120", "n/a", "0/0", *pairs, missing="x=0/0")
    assert table.frame.iloc[:3, :2].isna().all(axis=None)
    assert table.frame["x (first)"].tolist()[3:] == BELL
    assert "in row 2" in said(table, "odd_cells")


@pytest.mark.parametrize("code", [-32768, -1000, 1000, 99])
def test_a_heap_far_from_a_measurement_is_flagged_in_any_form(prepare, clinic, said, code):
    assert f"has {code} in 6 rows" in said(prepare(clinic.assign(v=[code] * 6 + [*range(20, 47)] * 2)), "missing_code")


def test_a_limit_chosen_as_missing_leaves_the_number_beside_it(column):
    cells = [*range(60, 76), "75+", "<60"]
    np.testing.assert_array_equal(column(*cells, missing=("75+",)).frame["x"], [*range(60, 76), np.nan, 60])


def test_nd_among_measurements_is_missing_with_a_warning_that_it_reads_two_ways(column):
    table = column(*range(100, 120), "ND", "n.d.")
    (finding,) = (finding for finding in table.findings if "not detected" in finding.message)
    assert (finding.severity, table.frame["x"].isna().sum()) == ("warning", 2)


def test_zeros_that_stand_for_a_limit_in_words_are_not_doubted_as_codes(prepare, said):
    cells = [*range(100, 140), *["<LLOQ"] * 8]
    dataset = prepare("x,y\n" + "".join(f"{cell},{row % 2}\n" for row, cell in enumerate(cells)))
    assert (bool(said(dataset, "not_detected")), said(dataset, "missing_code")) == (True, "")


@pytest.mark.parametrize("cells", [("1.5", "2.25", "3.5"), ("720", "960", "840", "1,080")])
def test_a_column_with_its_own_decimal_mark_is_read_alike_a_second_time(read, cells):
    text = "a;b;x;y\n" + "".join(f"{row},5;{row},25;{cell};{row % 2}\n" for row, cell in enumerate(cells))
    table = read(text)
    assert table.frame["x"].tolist() == [float(cell.replace(",", "")) for cell in cells]
    assert read(text, **vars(table.rereading)).frame.equals(table.frame)


def test_codes_kept_as_real_leave_a_note_whose_remedy_undoes_that(export):
    (kept,) = (one for one in export("codes_castor.csv", missing=("hb=",)).findings if one.code == "kept_codes")
    assert kept.remedies == (Remedy("missing", ("hb",), ("-99", "-98", "-97", "-96", "-95")),)
    undone = export("codes_castor.csv", missing=("hb=", *(f"hb={code}" for code in kept.remedies[0].values)))
    assert undone.features["hb"].isna().sum() == 29
    assert "kept_codes" not in {one.code for one in undone.findings}


def test_a_chosen_decimal_mark_that_turns_numbers_into_text_is_doubted(column):
    cells = [f"{i},{i % 9 + 1}" for i in range(20)]
    assert [one.remedies for one in column(*cells, decimal=".").findings] == [(Remedy("decimal", values=(",",)),)]
    assert not column(*cells, decimal=",").findings


@pytest.mark.parametrize("name", ["scale_with_end_labels.sav", "registry_export.csv", "blood_pressure.csv"])
def test_a_remedy_in_force_is_not_offered_again(export, name):
    dataset = export(name)
    offered = [remedy for one in dataset.table.findings for remedy in one.remedies if remedy.action != "missing"]
    assert offered
    for remedy in offered:
        after = make_dataset(dataset.table, mended_choices(dataset.choices, dataset, remedy))
        assert remedy not in [remedy for one in after.findings for remedy in one.remedies]
        assert remedy.action == "exclude" or f'"{remedy.columns[0]}" has labels' not in str(after.findings)


def test_a_million_is_written_out(column, said):
    assert "from 1000001 to 1000040" in said(column(*range(1_000_001, 1_000_041), -999, -999), "coded_missing")
