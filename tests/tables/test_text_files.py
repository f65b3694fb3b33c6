"""Text files as people save them."""

import numpy as np
import pytest

from fusion_core.findings import FusionError
from fusion_core.tables import describe_reading, read_path


def same_cells(table, other):
    return table.frame.reset_index(drop=True).equals(other.frame.reset_index(drop=True))


def under_header(text, line):
    return text.replace("\n", f"\n{line}\n", 1)


SAVED_AS = {
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "bars": lambda t: t.replace(",", "|"),
    "single spaces": lambda t: t.replace(",", " "),
    "spaces and decimal commas": lambda t: t.replace(",", "   ").replace(".", ","),
    "stray spaces": lambda t: t.replace(",", " , "),
    "double quotes": lambda t: '"' + t.replace(",", '","').replace("\n", '"\n"')[:-1],
    "single quotes": lambda t: "'" + t.replace(",", "','").replace("\n", "'\n'")[:-1],
    "Windows line ends": lambda t: t.replace("\n", "\r\n"),
    "old Mac line ends": lambda t: t.replace("\n", "\r"),
    "a separator hint": lambda t: "sep=;\n" + t.replace(",", ";"),
    "a title": lambda t: "Relapse study, 2024\n\n" + t,
    "export details": lambda t: "Exported,2024-01-31\nRows,60\n" + t,
    "group names": lambda t: "Bloods,,History,,\n" + t,
    "repeated group names": lambda t: "Bloods,Bloods,History,History,Result\n" + t,
    "units": lambda t: under_header(t, "years,mg/dL,,,"),
    "dashes for units": lambda t: under_header(t, "-,-,,,-"),
    "a ruled line": lambda t: under_header(t, "===,===,===,===,==="),
    "empty rows": lambda t: under_header(t, ",,,,\n   \n") + ",,,,\n\n",
    "empty columns": lambda t: "," + t.replace("\n", ",\n,"),
    "a total": lambda t: t + "Total,61.2,,,\n",
    "a note": lambda t: t + "\nSource: the clinic's records\n",
    "a code fence": lambda t: f"```csv\n{t}```\n",
    "a repeated header": lambda t: t + t.partition("\n")[0],
}


@pytest.mark.parametrize("change", SAVED_AS.values(), ids=SAVED_AS)
def test_the_way_a_file_was_saved_changes_no_cell(read, clinic, change):
    assert same_cells(read(change(clinic.to_csv(index=False, lineterminator="\n"))), read(clinic))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1253"])
def test_greek_in_every_encoding(read, encoding):
    text = "Ηλικία;Έκβαση\n" + "61;υποτροπή\n47;ύφεση\n" * 5
    frame = read(text.encode(encoding)).frame
    assert list(frame.columns) == ["Ηλικία", "Έκβαση"]
    assert set(frame["Έκβαση"]) == {"υποτροπή", "ύφεση"}


def test_separator_and_decimal_mark_are_shown_and_can_be_overridden(read):
    text = "t;y\n28,7;a\n29,1;b\n"
    table = read(text)
    assert table.frame["t"].tolist() == [28.7, 29.1]
    assert "separator semicolon, decimal comma, column names in row 1" in describe_reading(table)
    assert read(text, decimal=".").frame["t"].tolist() == ["28,7", "29,1"]
    assert read(text, separator="tab").frame.shape == (2, 1)
    assert same_cells(read(text, **vars(table.options)), table)


def test_aligned_columns_may_have_spaces_in_their_names(read):
    table = read("mean radius   chest pain   y\n12.5          typical ang  1\n9.1           none         0\n")
    assert table.frame.to_dict("list") == {
        "mean radius": [12.5, 9.1],
        "chest pain": ["typical ang", "none"],
        "y": [1, 0],
    }


@pytest.mark.parametrize("columns", [slice(None), ["smoking", "site", "outcome"], ["age", "creatinine"]])
def test_no_header(read, clinic, columns):
    frame = clinic.loc[:, columns]
    table = read(frame.to_csv(index=False, header=False))
    assert table.frame.shape == frame.shape
    assert (table.frame.columns[0], table.options.header_row) == ("column_1", 0)
    assert list(read(frame).frame.columns) == list(frame.columns)


@pytest.mark.parametrize(
    "names", [["2019", "2020", "2021", "y"], ["0", "1", "2", "3"], ["400.5", "401.5", "402.5", "y"]]
)
def test_numbers_as_column_names(read, names):
    rng = np.random.default_rng(0)
    rows = [f"{a:.2f},{b:.2f},{c:.2f},{i % 2}" for i, (a, b, c) in enumerate(rng.normal(size=(30, 3)))]
    assert list(read("\n".join([",".join(names), *rows])).frame.columns) == names


def test_a_first_row_with_odd_cells_is_not_the_header(read):
    table = read(
        "id,crp,y\nP1,haemolysed,yes\n" + "".join(f"P{i},{i}.5,{'yes' if i % 2 else 'no'}\n" for i in range(2, 30))
    )
    assert table.frame.shape == (29, 3)
    assert table.options.header_row == 1


def test_the_header_row_can_be_chosen(read):
    text = "a,b\nc,d\n1,2\n3,4\n"
    assert list(read(text, header_row=2).frame.columns) == ["c", "d"]
    assert len(read(text, header_row=0).frame) == 4
    with pytest.raises(FusionError, match="Row 9"):
        read(text, header_row=9)


def test_rows_keep_their_number_in_the_file(read):
    assert read("Title\n\nx,y\n1,a\n\n2,b\n").frame.index.tolist() == [4, 6]


def test_repeated_and_blank_names(read, said):
    table = read("x,x,,x (2),y\n1,2,3,4,a\n5,6,7,8,b\n")
    assert list(table.frame.columns) == ["x", "x (3)", "column_3", "x (2)", "y"]
    assert "x (3)" in said(table, "repeated_names")


def test_row_names_written_by_r(read):
    table = read('"x" "y"\n"1" 2.5 "a"\n"2" 3.5 "b"\n"3" 1.5 "a"\n')
    assert table.frame.to_dict("list") == {"row": [1, 2, 3], "x": [2.5, 3.5, 1.5], "y": ["a", "b", "a"]}


def test_a_total_is_known_by_its_sums_but_a_category_called_total_stays(read):
    assert len(read("x,z,y\n1,5,a\n2,6,b\n4,7,a\n7,18,\n").frame) == 3
    assert len(read("surgery,x,y\ntotal,1,a\npartial,2,b\ntotal,,b\n").frame) == 3


@pytest.mark.parametrize("end", ["\n", ",\n"])
def test_a_surplus_cell_is_refused_by_line(read, end):
    with pytest.raises(FusionError, match="line 4 has"):
        read(end.join(["t,y", "28.7,a", "29.1,b", "30,2,a", "27.0,b", "26.0,a", ""]))


def test_short_rows_are_reported(read, said):
    assert "row 3" in said(read("x,z,y\n1,2,a\n3,4\n5,6,b\n7,8,a\n"), "short_rows")


def test_an_open_quotation_mark_does_not_swallow_rows(read):
    with pytest.raises(FusionError, match="Row 3 opens a quotation mark"):
        read('x,y\n1,a\n2,"b\n3,a\n4,b\n')
    assert read('x,y\n1,"a\nb"\n2,"c" \n3,5" nail\n').frame["y"].tolist() == ["a b", "c", '5" nail']


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"x,y\n", "no rows"),
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (b"<html><table></table></html>", "not a table"),
        (b'[{"x": 1, "y": 2}]', "not a table"),
        (bytes(range(256)) * 4, "not a table"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b"$FL2 cut short", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_table_gets_its_cause(read, data, cause):
    with pytest.raises(FusionError, match=cause):
        read(data)


@pytest.mark.parametrize(
    "option",
    [{"encoding": "klingon"}, {"encoding": "hex"}, {"encoding": "ascii"}, {"separator": "ab"}, {"decimal": "x"}],
)
def test_impossible_options(read, option):
    with pytest.raises(FusionError, match=next(iter(option.values()))):
        read("é,y\n1,a\n", **option)


def test_utf_16_chosen_for_a_file_that_is_not(read):
    with pytest.raises(FusionError, match="not valid utf-16"):
        read("x,y\n1,a\n", encoding="utf-16")


def test_paths_that_are_not_files(tmp_path):
    with pytest.raises(FusionError, match="no file"):
        read_path(tmp_path / "absent.csv")
    with pytest.raises(FusionError, match="folder"):
        read_path(tmp_path)


def test_names_and_labels_that_look_like_markup_stay_as_written(prepare):
    dataset = prepare("![x](y),<b>,=1+1,a|b\n" + "".join(f"{i}.5,{i % 3},{i % 4},<i>|{i % 2}\n" for i in range(24)))
    assert [column.name for column in dataset.columns] == ["![x](y)", "<b>", "=1+1", "a|b"]
    assert dataset.counts == {"<i>|0": 12, "<i>|1": 12}
