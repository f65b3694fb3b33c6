"""Several header rows, appended exports, and patients in columns."""

import gc
import io
import warnings
from itertools import filterfalse

import numpy as np
import pandas as pd
import pytest

from fusion_core.findings import FusionError, Remedy
from fusion_core.tables import make_dataset, read_new_rows, read_path, table_from_frame


def test_comments_above_the_names(export):
    dataset = export("hash_header.txt")
    assert (dataset.table.options.header_row, dataset.counts) == (5, {"1:DECEASED": 24, "0:LIVING": 36})


def test_a_long_comment_and_a_commented_header(read, clinic):
    text = clinic.to_csv(index=False, sep=";")
    assert read("# a note, of sorts\n" * 150 + text).frame.set_axis(range(2, 62)).equals(read(text).frame)
    assert list(read("# made up\n#" + text).frame.columns) == ["#age", *clinic.columns[1:]]


def test_a_surveys_three_rows(export):
    dataset = export("survey_three_headers.csv")
    assert list(dataset.table.frame.columns[-3:]) == ["Q1", "Q2", "Q3"]
    assert (len(dataset.labels), dataset.groups, dataset.table.options.header_row) == (80, None, 1)


def test_a_second_header_that_names_an_empty_column(export):
    assert export("header_again.csv").counts == {"Dead": 32, "Alive": 48}


@pytest.mark.parametrize("name", ["hash_header.txt", "survey_three_headers.csv"])
def test_two_exports_appended_with_all_their_header_rows(read, exports, name):
    data = (exports / name).read_bytes()
    once = read(data).frame
    assert read(2 * data).frame.reset_index(drop=True).equals(pd.concat([once, once], ignore_index=True))


def test_a_second_header_in_other_words_is_skipped_and_in_another_order_refused(read, clinic, said):
    text = clinic.to_csv(index=False)
    table = read(text + text.replace("age,creatinine", "AGE,creat"))
    assert (len(table.frame), '"creat" for "creatinine"' in said(table, "second_header")) == (120, True)
    with pytest.raises(FusionError, match="row 62, but in another order"):
        read(text + clinic.iloc[:, [1, 0, 2, 3, 4]].to_csv(index=False))


def test_ticked_symptoms_are_no_second_header(read):
    assert len(read("id,fever,cough,rash\n" + "P1,fever,cough,rash\nP2,,cough,\nP3,fever,,\n", header_row=1).frame) == 3


def test_a_wrong_header_row_is_doubted_and_the_likely_one_named(read, exports, clinic):
    table = read((exports / "hash_header.txt").read_bytes(), header_row=1)
    assert [f.remedies for f in table.findings if f.code == "header_doubt"] == [(Remedy("header_row", (), ("5",)),)]
    with pytest.raises(FusionError, match="names may be in row 3") as refusal:
        read("Study,one\nof,two\n" + clinic.to_csv(index=False), header_row=2)
    assert refusal.value.remedies == (Remedy("header_row", (), ("3",)),)


def test_values_on_other_rows_of_a_record_are_not_called_empty(export):
    (message,) = (f.message for f in export("redcap_repeating.csv").findings if '"crp"' in f.message)
    assert "other rows" in message


@pytest.mark.parametrize("name", ["genes_in_rows.csv", "series_matrix.txt"])
def test_genes_in_rows_are_offered_a_turn(export, name):
    with pytest.raises(FusionError, match="patients seem to be in the columns") as refusal:
        export(name)
    assert Remedy("transpose") in refusal.value.remedies
    dataset = export(name, transpose=True)
    assert (dataset.features.shape, dataset.counts) == ((24, 200), {"case": 12, "control": 12})
    assert dataset.features["probe_1"].tolist()[:2] == [8.24, 7.97]


def test_genes_with_calls_are_never_patients_in_silence(export, read, exports):
    assert [f.severity for f in export("genes_with_calls.csv").findings if f.code == "turned"] == ["serious"]
    assert read((exports / "genes_with_calls.csv").read_bytes(), transpose=True).frame.shape == (6, 201)


@pytest.fixture
def patients(clinic):
    return clinic.set_axis(pd.Index([f"P{i}" for i in range(60)], name="patient"))


def test_a_turned_clinical_table_is_noticed_and_reads_as_the_upright_one(read, patients, said):
    text, upright = patients.T.to_csv(index_label="patient"), read(patients.to_csv()).frame
    assert "in the columns" in said(read(text), "turned")
    for saved in (text, "A title\n\n" + text.replace(",", ";").replace(".", ",") + "A note at the foot\n"):
        pd.testing.assert_frame_equal(read(saved, transpose=True).frame, upright)
    without_corner = read(patients.T.to_csv(index_label=False), transpose=True).frame
    pd.testing.assert_frame_equal(without_corner.iloc[:, 1:], upright.iloc[:, 1:])


def test_turning_again_with_the_settled_options_changes_nothing(read, exports):
    table = read((exports / "series_matrix.txt").read_bytes(), transpose=True, header_row=7)
    assert "state" in table.frame
    assert read((exports / "series_matrix.txt").read_bytes(), **vars(table.options)).frame.equals(table.frame)


def test_patients_repeated_measurements_are_not_taken_for_genes(read, said):
    rng = np.random.default_rng(0)
    weights = pd.DataFrame(rng.normal(70, 12, (60, 1)) + rng.normal(0, 1, (60, 8))).round(1).add_prefix("week")
    frame = weights.assign(outcome=["ill", "well"] * 30).set_axis([f"P{i}" for i in range(60)])
    assert not said(read(frame.to_csv()), "turned")


def test_reading_changes_nothing_global_and_keeps_no_text(read, clinic, exports):
    name, filters = " ".join(["Kalliopi", "Zarkadoulaki"]), list(warnings.filters)
    frame = clinic.assign(patient=[f"{name} {i // 2}" for i in range(60)]).rename(columns={"site": f"{name}'s site"})
    frame.to_excel(book := io.BytesIO(), index=False, engine="xlsxwriter")
    dataset = make_dataset(table_from_frame(frame))
    for data in (frame.to_csv().upper().encode("utf-16"), book.getvalue()):
        read(data)
        read_new_rows(data, "new", dataset)
    read_path(exports / "trial.dta")
    del frame, dataset, data, book, name
    gc.collect()
    held = gc.get_referents(*gc.get_objects())
    # A dict or tuple of nothing but text is not tracked, so it is looked into from its holder.
    held += [t for item in filterfalse(gc.is_tracked, held) if type(item) in (tuple, dict, frozenset) for t in item]
    assert not [t for t in held if type(t) is str and len(t) > 10 and t[:10].lower() == "kalliopi z"]
    assert warnings.filters == filters


@pytest.mark.parametrize(("name", "form"), [("Entrez_Gene_Id", "{}"), ("", "ENSG{:011}")])
def test_genes_with_a_class_of_their_own_are_no_patients(read, said, name, form):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(3, 2, (80, 1)), (80, 12))).add_prefix("S")
    counts.insert(0, name, [form.format(7 * gene + 100) for gene in range(80)])
    assert "turn the table" in said(read(counts.assign(strand=rng.choice(["plus", "minus"], 80))), "turned")
