"""Several files as one table, for a study and for new patients."""

import io

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables import ReadOptions, describe_reading, make_dataset, read_new_rows, read_table
from fusion_core.tables.joining import join_tables


def saved(frame):
    return frame.to_csv(index=False).encode() if isinstance(frame, pd.DataFrame) else frame.encode()


def join(on=None, **files):
    first, *others = (read_table(saved(frame), f"{name}.csv") for name, frame in files.items())
    return join_tables(first, others, on)


@pytest.fixture
def whole(clinic):
    rng = np.random.default_rng(1)
    labs = {"crp": rng.gamma(2, 3, 60).round(1), "hb": rng.normal(13, 1, 60).round(1)}
    genes = {f"gene{name}": rng.normal(8 + j, 1, 60).round(3) for j, name in enumerate("ABC")}
    return pd.concat([pd.DataFrame({"patient": [f"P{i}" for i in range(60)]}), clinic], axis=1).assign(**labs, **genes)


@pytest.fixture
def parts(whole):
    return {
        "clinic": whole.iloc[:, :6],
        "labs": whole[["patient", "crp", "hb"]].sample(frac=1, random_state=0),
        "genes": whole[["patient", "geneA", "geneB", "geneC"]].sample(frac=1, random_state=1),
    }


def test_shuffled_parts_give_the_whole(parts, whole, read, said):
    table = join(**parts)
    pd.testing.assert_frame_equal(table.frame, read(whole).frame)
    assert table.joined_on == "patient"
    assert table.sources == {name: tuple(part.columns[1:]) for name, part in parts.items()}
    assert {finding.severity for finding in table.findings} == {"info"}
    assert '"labs.csv" has 60 of the 60 rows' in said(table, "joined")
    assert 'joined on "patient" with "labs.csv" and "genes.csv"' in describe_reading(table)


def test_who_matched_and_who_did_not(said):
    table = join(a="id,x\nA,1\nB,2\n,3\nD,4\n", b="id,z\nD,40\nA,10\nE,50\n,60\n")
    np.testing.assert_array_equal(table.frame["z"], [10, np.nan, np.nan, 40])
    assert said(table, "joined") == (
        'Joined on "id": "b.csv" has 2 of the 4 rows. It lacks 1 patient ("B"), and row 4, without a key; they stay, '
        'without its columns. Not in the first table, and not used: 1 patient ("E"), and row 5, without a key.'
    )


def test_rows_are_never_multiplied(said):
    with pytest.raises(FusionError, match=r'"A" is in rows 2 and 4\. Joining it would multiply'):
        join(a="id,x\nA,1\nB,2\n", b="id,z\nA,1\nB,2\nA,3\n")
    twice = join(a="id,x\nA,1\nB,2\n", b="id,z\nA,1\nB,2\nA,1\n")
    assert (twice.frame["z"].tolist(), "1 row" in said(twice, "join_copies")) == ([1, 2], True)
    visits = join(a="id,x\nA,1\nB,2\na,3\n", b="id,z\nB,20\nA,10\n")
    assert (visits.frame["z"].tolist(), "1 further row" in said(visits, "join_repeats")) == ([10, 20, 10], True)


def test_keys_spelt_another_way_match_unless_that_is_ambiguous(said):
    table = join(a="id,x\n007,1\n012,2\n120,3\n", b="ID,z\n120,30\n7,10\n12,20\n")
    assert table.frame["z"].tolist() == [10, 20, 30]
    assert '"007" with "7"' in said(table, "join_spellings")
    both = join(a="id,x\n007,1\n7,2\n8,3\n", b="id,z\n7,20\n8,30\n")
    np.testing.assert_array_equal(both.frame["z"], [np.nan, 20, 30])


def test_clashing_names(said):
    table = join(a="id,age,crp\nA,61,1\nB,47,2\nC,50,3\n", b="id,Age,crp\nB,47,5\nA,61,9\n")
    assert list(table.frame.columns) == ["id", "age", "crp", "crp (b)"]
    assert table.joined[0].renamed == {"crp (b)": "crp"}
    assert '"Age"' in said(table, "join_same_columns")
    assert '"crp (b)"' in said(table, "join_clash")


def test_the_patient_is_preferred_to_row_numbers_and_rivals_are_refused():
    assert join(a="row,id,x\n1,A,1\n2,B,2\n", b="row,id,z\n1,B,20\n2,A,10\n").frame["z"].tolist() == [10, 20]
    files = {"a": "u,v,x\nA,K,1\nB,L,2\n", "b": "u,v,z\nA,L,10\nB,K,20\n"}
    with pytest.raises(FusionError, match="do not agree") as refusal:
        join(**files)
    assert refusal.value.remedies == (Remedy("join_on", ("u",)), Remedy("join_on", ("v",)))
    assert join(on="V", **files).frame["z"].tolist() == [20, 10]


def test_a_key_of_another_name_is_found_by_its_values(said):
    table = join(a="patient,x\nA,1\nB,2\nC,3\n", b="sample,z\nC,30\nA,10\nB,20\n")
    assert table.frame["z"].tolist() == [10, 20, 30]
    assert '"sample"' in said(table, "join_key")


@pytest.mark.parametrize(
    ("other", "cause"), [("code,z\nX,1\nY,2\n", "shares no column"), ("id,z\nX,1\nY,2\n", 'No patient of "b.csv"')]
)
def test_files_that_cannot_be_matched(other, cause):
    with pytest.raises(FusionError, match=cause):
        join(a="id,x\nA,1\nB,2\n", b=other)


@pytest.mark.parametrize("numbered", [False, True])
def test_a_file_with_patients_in_its_columns_is_turned(parts, said, numbered):
    if numbered:
        parts = {name: part.assign(patient=part.index + 101) for name, part in parts.items()}
    turned = parts["genes"].set_index("patient").T.to_csv(index_label="gene")
    table = join(**parts | {"genes": turned})
    pd.testing.assert_frame_equal(table.frame, join(**parts).frame)
    assert '"genes.csv"' in said(table, "joined_turned")
    assert {finding.severity for finding in table.findings} == {"info"}


def test_a_joined_file_is_read_like_the_first_and_its_findings_name_it(said):
    table = join(a="id,x\nA,1\nB,2\nC,3\n", b="id;z\nC;<0,5\nA;-999\nB;2,5\n")
    np.testing.assert_array_equal(table.frame["z"], [np.nan, 2.5, 0.5])
    assert table.spellings["z"] == {2: "-999", 4: "<0,5"}
    assert said(table, "bounded_cells").startswith('"b.csv": In "z"')


def test_sheets_are_sources_and_are_found_again_in_a_new_workbook(parts):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as book:
        for name in ("clinic", "labs"):
            parts[name].to_excel(book, sheet_name=name, index=False)
    first, other = (read_table(file.getvalue(), "study.xlsx", ReadOptions(sheet=s)) for s in ("clinic", "labs"))
    dataset = make_dataset(join_tables(first, [other]))
    assert list(dataset.table.sources) == ["clinic", "labs"]
    pd.testing.assert_frame_equal(read_new_rows(file.getvalue(), "new.xlsx", dataset).features, dataset.features)


def test_new_patients_from_several_files_in_any_order_and_under_any_names(parts):
    parts["labs"] = parts["labs"].assign(creatinine=np.linspace(50, 90, 60))
    dataset = make_dataset(join(**parts))
    genes = parts["genes"].set_index("patient").T.to_csv(index_label="gene")
    joined = [("x.csv", saved(genes)), ("y.csv", saved(parts["labs"]))]
    rows = read_new_rows(saved(parts["clinic"]), "new.csv", dataset, joined=joined)
    assert "creatinine (labs)" in dataset.features
    pd.testing.assert_frame_equal(rows.features, dataset.features)


def test_new_patients_may_lack_a_source_but_not_part_of_one(parts, said):
    dataset = make_dataset(join(**parts))
    labs = parts["labs"].drop(index=0)
    rows = read_new_rows(saved(parts["clinic"]), "new.csv", dataset, joined=[("labs.csv", saved(labs))])
    assert rows.features["geneA"].isna().all()
    assert rows.features["crp"].isna().tolist() == [True] + [False] * 59
    assert [warning.count("no values") for warning in rows.warnings[:2]] == [2, 1]
    assert '"genes"' in said(rows, "absent_source")
    with pytest.raises(FusionError, match='"hb"'):
        read_new_rows(saved(parts["clinic"]), "new.csv", dataset, joined=[("labs.csv", saved(labs.drop(columns="hb")))])
