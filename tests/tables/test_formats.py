"""Workbooks, ARFF, Orange, SPSS, Stata, SAS and DataFrames."""

import datetime
import io
import zipfile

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


def test_arff_quoting_comments_and_separators(read):
    table = read(
        r"""@relation 'a study' % of nothing
@attribute 'patient\'s "note"' string
@attribute seen date yyyyMMdd % no separators
@attribute "site" { 'left, upper' , "it's",right } % three sites
@attribute size REAL
@data
'50% done, \'so far\'', 20240131, 'left, upper', 1.5 % a comment
% another
?	20240201	"it's"	2e3
plain 20240202 right ? , {1}
{2 'left, upper', 3 4}
{}
"""
    )
    assert table.frame.astype(object).fillna("").to_dict("list") == {
        'patient\'s "note"': ["50% done, 'so far'", "", "plain", "", ""],
        "seen": ["20240131", "20240201", "20240202", "", ""],
        "site": ["left, upper", "it's", "right", "left, upper", "left, upper"],
        "size": [1.5, 2000, "", 4, 0],
    }
    assert table.dates == ("seen",)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("@attribute bag relational\n@attribute f real\n@end bag\n@data\n", '"bag" .line 3. is a relational attribute'),
        ("@data\n1, {5}\n", r"Line 4 gives its row a weight, \{5\}"),
        ("@data\n{0 1}, {0.5}\n", "a weight"),
        ("@attribute z complex\n@data\n", "line 3 declares a type"),
        ("@data\nhigh\n", "line 4 has text"),
    ],
)
def test_what_arff_allows_and_we_do_not_read_is_named(read, lines, cause):
    with pytest.raises(FusionError, match=cause):
        read("@relation r\n@attribute x real\n" + lines)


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


def test_a_scale_with_labelled_ends_is_numeric_and_a_labelled_zero_is_zero(export):
    found = {c.name: (c.kind, c.missing, round(c.mean or 0, 2)) for c in export("scale_with_end_labels.sav").columns}
    assert (found["pain"], found["cigarettes"]) == (("numeric", 0, 4.89), ("numeric", 0, 11.9))


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1, 2, 3, 4, 5], {1: "never", 3: "at times", 5: "always"}, [1, 2, 3, 4, 5]),
        ([1, 2, 3, 9], {1: "low", 3: "high", 9: "weiß nicht"}, [1, 2, 3, ""]),
        ([40, 52, 61, 90, 99], {90: "90 or older", 99: "verweigert"}, [40, 52, 61, 90, ""]),
        ([1, 2, 3, 4, 5], {1: "a", 2: "b", 3: "c", 5: "e"}, ["a", "b", "c", "4", "e"]),
        ([0, 1, 0, 1], {1: "dead"}, ["0", "dead", "0", "dead"]),
    ],
)
def test_labels_make_categories_only_where_they_name_the_values(read, tmp_path, write, values, labels, expected):
    write(pd.DataFrame({"x": values * 5}), tmp_path / "file", variable_value_labels={"x": labels})
    assert read((tmp_path / "file").read_bytes()).frame["x"].astype(object).fillna("").tolist() == expected * 5


@pytest.mark.parametrize("name", ["trial.dta", "trial.xpt"])
def test_stata_and_sas(export, name):
    table = export(name).table
    assert (table.format, table.frame.shape) == (name[-3:], (60, 3))
    assert table.frame.iloc[0].tolist() == [74, 5.49, 1]


@pytest.mark.parametrize("version", [114, 118])
def test_statas_dates_and_text_from_another_writer(read, version):
    frame = pd.DataFrame({"x": [1.5, None], "seen": pd.to_datetime(["2024-01-31"] * 2), "y": ["é", "b"]})
    frame.astype({"y": "category"}).to_stata(file := io.BytesIO(), version=version, write_index=False)
    table = read(file.getvalue())
    assert table.frame.astype(object).fillna("")[["x", "y"]].to_dict("list") == {"x": [1.5, ""], "y": ["é", "b"]}
    assert table.dates == ("seen",)


def test_statas_own_missing_values_are_gaps(read, tmp_path):
    frame = pd.DataFrame({"x": [1.0, "a", 3.0]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", missing_user_values={"x": ["a"]})
    assert read((tmp_path / "a.dta").read_bytes()).frame["x"].to_dict() == {1: 1, 3: 3}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<stata_dta> cut short", "Stata file is damaged"),
        (b"HEADER RECORD*******LIBRARY cut short", "SAS file is damaged"),
        (bytes(12) + b"\xc2\xea\x81\x60 cut short", "SAS file is damaged"),
        (bytes(12) + b"\xc2\xea\x81\x63", "SAS catalogue"),
        (b"**COMPRESSED** **COMPRESSED**", "CPORT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_packages_file_that_cannot_be_read_gets_its_cause(read, data, cause):
    with pytest.raises(FusionError, match=cause):
        read(data)


def test_a_workbook_packed_in_an_unusual_way_is_damaged(read):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("xl/workbook.xml", "x" * 500)
    with pytest.raises(FusionError, match="damaged"):
        read(file.getvalue()[:50] + bytes(12) + file.getvalue()[62:])


def test_ordered_categories_of_a_data_frame_keep_their_order(clinic):
    order = ["never", "former", "current", "unused"]
    dataset = make_dataset(table_from_frame(clinic.astype({"smoking": pd.CategoricalDtype(order, ordered=True)})))
    assert dataset.features["smoking"].cat.ordered
    assert list(dataset.features["smoking"].cat.categories) == order[:3]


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
    assert read(file.getvalue()).frame.astype(object).fillna("").to_dict("list") == {
        "patient": ["K1", "K1", "K2", "K2", "K3"],
        "crp": [1.5, 2.5, 3.5, 4.5, 5.5],
        "outcome": ["well", "well", "ill", "ill", ""],
    }


def test_merged_headings_over_repeated_names_make_the_names(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["Age", "Admission", None, "Day 2", None], [None, "CRP", "Hb", "CRP", "Hb"]):
        book.active.append(row)
    for patient in range(20):
        book.active.append([40 + patient, 3.5 * patient, 12.1, 2.5 * patient, 11.9])
    for cells in ("A1:A2", "B1:C1", "D1:E1"):
        book.active.merge_cells(cells)
    book.save(file)
    frame = read(file.getvalue()).frame
    assert list(frame) == ["Age", "Admission CRP", "Admission Hb", "Day 2 CRP", "Day 2 Hb"]
    assert frame.index[0] == 3
