"""Workbooks, ARFF, Orange, SPSS and DataFrames."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

from fusion_core.findings import FusionError
from fusion_core.tables import make_dataset, table_from_frame


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls"])
def test_a_workbook_reads_like_its_csv_whatever_its_name(read, clinic, kind):
    file = io.BytesIO()
    if kind == "xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("data")
        for i, row in enumerate([list(clinic.columns), *clinic.to_numpy().tolist()]):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell)
        book.save(file)
    else:
        clinic.to_excel(file, index=False, engine={"xlsx": "openpyxl", "ods": "odf"}[kind])
    table = read(file.getvalue())
    assert table.format == kind
    pd.testing.assert_frame_equal(table.frame, read(clinic).frame)


def test_the_largest_sheet_is_read_unless_another_is_chosen(read):
    data = workbook(
        Notes=[["a note"]] * 20, Data=[["x", "y"], [1, "a"], [2, "b"]], Old=[["z", "y"], [3, "a"]], Blank=[]
    )
    table = read(data)
    assert (table.options.sheet, table.sheets) == ("Data", ("Notes", "Data", "Old", "Blank"))
    assert list(read(data, sheet="old").frame.columns) == ["z", "y"]
    with pytest.raises(FusionError, match='Did you mean "Data"'):
        read(data, sheet="Date")
    with pytest.raises(FusionError, match='"Blank" is empty'):
        read(data, sheet="Blank")


def test_stored_numbers_are_never_taken_for_thousands(read):
    rows = [
        [],
        [],
        [None, "x", "z", "when"],
        [None, 1.234, "0,5", datetime.date(2024, 1, 31)],
        [None, 950, "1,5", None],
    ]
    table = read(workbook(Data=rows))
    assert table.frame[["x", "z"]].to_dict("index") == {4: {"x": 1.234, "z": 0.5}, 5: {"x": 950, "z": 1.5}}
    assert table.dates == ("when",)


def test_a_clinicians_workbook(prepare):
    rng = np.random.default_rng(0)
    rows = [["Μελέτη υποτροπής"], [], ["Αρ. ασθενούς", "Ηλικία", "CRP", "Κάπνισμα", "Υποτροπή"]]
    for i in range(200):
        crp = {7: "n/a", 9: "<0.5"}.get(i % 50, round(rng.gamma(2, 3), 1))
        rows.append(
            [1000 + i // 3, 40 + i // 3 % 35, crp, str(rng.choice(["ναι", "ΝΑΙ", "όχι"])), ["Ναι", "Όχι"][i % 2]]
        )
    dataset = prepare(workbook(Φύλλο1=rows))
    assert (dataset.target, dataset.positive, dataset.group_column) == ("Υποτροπή", "Ναι", "Αρ. ασθενούς")
    assert dataset.features["CRP"].isna().sum() == 4
    assert len(dataset.features["Κάπνισμα"].cat.categories) == 2


ARFF = """% a comment
@RELATION my study
@attribute 'blood pressure' integer
@attribute seen date "yyyy-MM-dd"
@attribute grade {1,2,3}
@attribute class {ναι,όχι}
@data
120.5, 2024-01-31, 1, ναι
?,2024-02-01,2,όχι
{0 130, 1 2024-02-02, 3 όχι}
"""


def test_arff(read):
    table = read(ARFF)
    np.testing.assert_array_equal(table.frame["blood pressure"], [120.5, np.nan, 130])
    assert table.frame["grade"].tolist() == [1, 2, 1]
    assert (table.format, table.dates, table.declared.categorical) == ("arff", ("seen",), ("grade", "class"))
    with pytest.raises(FusionError, match="line 11 does not have one value"):
        read(ARFF + "1,2024-01-01,1,ναι,\n")


def test_orange_roles_and_types(prepare):
    rows = "".join(f"{'ab'[i % 2]}\t{i % 3}\t{i}.5\t{i % 5}\n" for i in range(12))
    dataset = prepare("group\tcode\tsize\tbatch\nd\t0 1 2\tc\tc\nclass\t\t\tmeta\n" + rows)
    assert [(c.role, c.kind) for c in dataset.columns] == [
        ("target", "categorical"),
        ("feature", "categorical"),
        ("feature", "numeric"),
        ("ignored", "numeric"),
    ]
    assert len(dataset.labels) == 12


def test_spss_value_labels_and_missing_codes(read, tmp_path):
    frame = pd.DataFrame({"age": [50.5, 999, 61], "sex": [1.0, 2, 1], "y": [0.0, 1, 1]})
    labels = {"sex": {1: "άνδρας", 2: "γυναίκα"}, "age": {999: "refused"}}
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges={"age": [999]})
    table = read((tmp_path / "a.sav").read_bytes())
    assert table.frame["sex"].tolist() == ["άνδρας", "γυναίκα", "άνδρας"]
    np.testing.assert_array_equal(table.frame["age"], [50.5, np.nan, 61])


def test_a_data_frame_of_any_dtypes():
    frame = pd.DataFrame(
        {
            "flag": [True, False, True, True],
            0: [0.1 + 0.2, np.inf, np.nan, 1.234],
            "count": pd.array([1, None, 3, 950], dtype="Int64"),
            "code": pd.Categorical([1, 2, 2, 1]),
            "seen": pd.to_datetime(["2024-01-31", None, "2024-02-01", "2024-02-02"]),
            "y": pd.array(["a", "b", None, "a"], dtype="string"),
        },
        index=list("wxyz"),
    )
    table = table_from_frame(frame, "frame")
    np.testing.assert_array_equal(table.frame["0"], [0.1 + 0.2, np.nan, np.nan, 1.234])
    np.testing.assert_array_equal(table.frame["count"], [1, np.nan, 3, 950])
    assert table.frame["flag"].tolist() == ["True", "False", "True", "True"]
    assert table.dates == ("seen",)
    assert make_dataset(table).columns[3].kind == "categorical"


@pytest.mark.parametrize("left", [1, 3])
def test_a_cell_merged_over_a_patients_visits_stands_in_each_row(read, left):
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = [["patient", "crp", "outcome"], [None, "mg/L", None], ["K1", 1.5, "well"], [None, 2.5, None]]
    rows += [["K2", 3.5, "ill"], [None, 4.5, None], ["K3", 5.5, None]]
    for row in [[], *rows]:
        book.active.append([None] * (left - 1) + row)
    for top in (2, 4, 6):
        for column in (left, left + 2):
            book.active.merge_cells(start_row=top, end_row=top + 1, start_column=column, end_column=column)
    book.save(file)
    assert read(file.getvalue()).frame.fillna("").to_dict("list") == {
        "patient": ["K1", "K1", "K2", "K2", "K3"],
        "crp": [1.5, 2.5, 3.5, 4.5, 5.5],
        "outcome": ["well", "well", "ill", "ill", ""],
    }
