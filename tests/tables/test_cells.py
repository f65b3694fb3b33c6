"""What becomes of single cells and of a column's type."""

import numpy as np
import pytest

from fusion_core.findings import FusionError


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("1,5E-3", 0.0015),
        ("−3", -3),
        ("+.5", 0.5),
        ("１２", 12),
        ("12,5 %", 12.5),
        ("$1,200.50", 1200.5),
        ("≥ 60", 60),
        ("-$5.50", -5.5),
        ("3.2x10^5", 320_000),
        ("1,5 × 10^-3", 0.0015),
        ("7.5*", 7.5),
    ],
)
def test_spellings_of_a_number(column, cell, value):
    assert column(cell, 1, 2).frame["x"].tolist() == [value, 1, 2]


@pytest.mark.parametrize("cell", ["n/a", "?", "NA", "-", "#DIV/0!", "unknown", "inf", "1e999", "about 5", "10²", "5 g"])
def test_one_odd_cell_leaves_a_column_numeric_and_is_reported(column, said, cell):
    table = column(1.5, 2.5, cell, 3.5, 4.5)
    np.testing.assert_array_equal(table.frame["x"], [1.5, 2.5, np.nan, 3.5, 4.5])
    assert f'taken as missing: "{cell}" in row 4' in said(table, "odd_cells")


def test_a_limit_stands_for_itself(column, said):
    table = column(1.5, "<0.5", 2.5)
    assert table.frame["x"].tolist() == [1.5, 0.5, 2.5]
    assert '"<0.5" in row 3' in said(table, "bounded_cells")


def test_one_unit_throughout_is_dropped(column):
    assert column("70 kg", "81.5kg", "64Kg").frame["x"].tolist() == [70, 81.5, 64]


def test_a_number_in_another_unit_is_not_mixed_in(column, said):
    table = column(*[f"{size}cm" for size in range(1, 13)], "15mm")
    np.testing.assert_array_equal(table.frame["x"], [*range(1, 13), np.nan])
    assert '"15mm" in row 14' in said(table, "odd_cells")


@pytest.mark.parametrize(("cell", "value"), [("(1.5)", -1.5), ("1,5-", -1.5), ("($1,200.50)", -1200.5), ("3-", -3)])
def test_an_accountants_negative_is_read_and_reported(column, said, cell, value):
    table = column(cell, 1, 2)
    assert table.frame["x"].tolist() == [value, 1, 2]
    assert f'"{cell}" in row 2' in said(table, "negatives")


def test_none_beside_a_zero_is_a_gap(column):
    np.testing.assert_array_equal(column(0, 1, "None", 1).frame["x"], [0, 1, np.nan, 1])


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "unknown"],
        ["+", "-", "++"],
        ["1", "2", "2a", "3"],
        ["0", "1", "2", ">2"],
        ["None", "1", "2"],
        ["4-", "4", "4+"],
        ["<40", "40-60", ">60"],
        ["3 months", "2 years"],
        ["007", "012", "120"],
        ["123456789012345678", "123456789012345679"],
    ],
)
def test_text_keeps_its_spelling(column, cells):
    assert column(*cells * 5).frame["x"].tolist() == cells * 5


def test_only_the_blank_is_missing_beside_none(prepare):
    dataset = prepare("complication,y\n" + "None,a\nMild,b\n,a\n" * 4, target="complication")
    assert dataset.counts == {"Mild": 4, "None": 4}


def test_the_column_or_the_file_settles_thousands(read, column, said):
    assert column("1,234", "0,5").frame["x"].tolist() == [1.234, 0.5]
    table = read("x;z\n1.234;0,5\n950;1,5\n")
    assert table.frame["x"].tolist() == [1234, 950]
    assert '"1.234" in row 2 was read as 1234' in said(table, "thousands")
    assert read("x;z\n1,080;0,5\n720;1,5\n960;2\n480;3\n").frame["x"].tolist() == [1080, 720, 960, 480]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)])
def test_an_ambiguous_number_needs_the_decimal_mark(column, cell, point, comma):
    with pytest.raises(FusionError, match=f'"{cell}" in row 2.*decimal mark') as refusal:
        column(cell, 950)
    assert [(r.action, r.values) for r in refusal.value.remedies] == [("decimal", (".",)), ("decimal", (",",))]
    assert column(cell, 950, decimal=".").frame["x"].iloc[0] == point
    assert column(cell, 950, decimal=",").frame["x"].iloc[0] == comma


def test_mixed_decimal_marks_are_each_read_and_reported(column, said):
    table = column("1.5", "2,5", "3.5")
    assert table.frame["x"].tolist() == [1.5, 2.5, 3.5]
    assert '"2,5" in row 3' in said(table, "mixed_decimals")
