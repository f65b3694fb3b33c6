"""New patients, from files, a data frame or a form, matched by name to the columns of a dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from fusion_core.cohort import Cohort
from fusion_core.findings import Finding, FusionError
from fusion_core.tables.dataset import Dataset, as_features
from fusion_core.tables.new_patients.cells import NewCells, read_cells
from fusion_core.tables.new_patients.columns import NewColumns, match_columns
from fusion_core.tables.new_patients.files import NewFile, new_file, open_files
from fusion_core.tables.new_patients.identity import identify
from fusion_core.tables.new_patients.outcomes import NO_VALIDATION, read_against, read_outcomes
from fusion_core.tables.new_patients.own_cohort import add_derived, outside_the_cohort, with_one_row_each
from fusion_core.tables.new_patients.ranges import far_outside
from fusion_core.tables.read.cells import COMMA_OR_THOUSANDS, EXCUSE, POINT_OR_THOUSANDS, classify
from fusion_core.tables.read.formats.frames import from_frame
from fusion_core.tables.read.formats.sheet_export import cell_text
from fusion_core.tables.read.grid import Grid
from fusion_core.tables.read.layout.body import Body
from fusion_core.tables.read.reading import AUTOMATIC
from fusion_core.tables.spelling import Names, short_number
from fusion_core.tables.table import ReadOptions
from fusion_core.tables.wording import named, quoted, rows_named


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to score, indexed by their number in the file. ``features`` has the dataset's columns and dtypes.

    ``warnings`` has one text a row, empty if all is well. ``labels`` index the dataset's classes, with -1 for an
    outcome that is missing, unknown or censored, and are None without one. ``units`` numbers the patients if any has
    several rows.

    ``cohort`` has every row, with weight 0 where the label is -1. With follow-up its weights come from these rows' own
    censoring, and a row without an outcome or a time stands as censored at time 0. It is None if the rows cannot test
    a model, and ``outcomes`` then says why. ``against`` is the study's existing score, if the rows have it.
    """

    features: pd.DataFrame
    ids: pd.DataFrame
    warnings: tuple[str, ...]
    labels: np.ndarray | None
    units: np.ndarray | None
    findings: tuple[Finding, ...]
    cohort: Cohort | None = None
    against: pd.Series | None = None
    target: str = "the outcome"

    def outcomes(self) -> Cohort:
        """The cohort, or an error that says why these rows cannot test a model."""
        if self.cohort is not None:
            return self.cohort
        for finding in self.findings:
            if finding.code in (NO_VALIDATION, "unknown_class"):
                raise FusionError(finding.message)
        outside = [finding.message for finding in self.findings if finding.code == "outside_cohort"]
        if outside and self.labels is not None:
            raise FusionError(f"No new row both has an outcome and meets the study's conditions. {' '.join(outside)}")
        fault = "is not among the new columns" if self.labels is None else "is empty in every new row"
        raise FusionError(
            f"The outcome, {quoted(self.target)}, {fault}. A model can only be tested on rows that have it."
        )


def read_new_rows(
    data: bytes,
    name: str,
    dataset: Dataset,
    options: ReadOptions = AUTOMATIC,
    joined: Sequence[tuple[str, bytes]] = (),
    on: str | None = None,
) -> NewRows:
    """Read a file of new patients. A row gets the same values alone as among others.

    The study's own missing codes and percentages apply beside those of ``options``, and a file may be turned or not.
    ``joined`` gives the name and bytes of further files, whose rows are matched by the column ``on``. A source that
    no file has is missing in every row.
    """
    columns = match_columns(open_files([(name, data), *joined], dataset, options, on), dataset)
    columns = with_one_row_each(columns, dataset)
    add_derived(columns, dataset)
    return _new_rows(columns, read_cells(columns, dataset), dataset)


def new_rows_from_frame(frame: pd.DataFrame, dataset: Dataset, options: ReadOptions = AUTOMATIC) -> NewRows:
    """The rows of a DataFrame, in its order and numbered from 1. A row with no values is scored like any other."""
    raw = from_frame(frame)
    if options.transpose:
        file = new_file(raw, "The data frame", dataset, options)
    else:
        rows, places = (np.arange(size) for size in frame.shape)
        names = raw.names or []
        if repeated := pd.Index(names)[pd.Index(names).duplicated()].tolist():
            raise FusionError(f"The data frame has several columns called {named(repeated)}. Keep one of each.")
        file = NewFile("The data frame", Body(raw.grid, rows, places, names, None, []), options)
    columns = match_columns([file], dataset)
    columns = with_one_row_each(columns, dataset)
    add_derived(columns, dataset)
    return _new_rows(columns, read_cells(columns, dataset), dataset)


def new_rows_from_values(values: Mapping[str, object], dataset: Dataset, percentages: Sequence[str] = ()) -> NewRows:
    """One patient, given by column name. None, NaN and "" are missing.

    Text is read as in a file, with either decimal mark. What a file's row would lose with a warning is refused here,
    where it can be typed again.
    """
    features = Names(dataset.features.columns)
    cells = [_typed(value, features.get(name), dataset) for name, value in values.items()]
    body = Body(Grid.from_rows([(1, [*cells, ""])]), np.arange(1), np.arange(len(cells)), list(values), None, [])
    columns = match_columns([NewFile("The form", body, ReadOptions(percentages=tuple(percentages)), True)], dataset)
    add_derived(columns, dataset)
    read = read_cells(columns, dataset)
    for name in read.unreadable:
        if (column := columns.known[name]).style[0] != EXCUSE:
            raise FusionError(
                f"{quoted(column.text()[0].as_py())} cannot be read as a value of {quoted(name)}. Type one number "
                "without a unit, such as 4.7 or 4,7, or leave it empty."
            )
    columns.findings[:] = [finding for finding in columns.findings if finding.code != "mixed_decimals"]
    return _new_rows(columns, read, dataset)


def _typed(value: object, name: str | None, dataset: Dataset) -> str:
    """A form's value as a cell. Whether 1,234 is near one or near a thousand is settled by the training column."""
    cell = "" if pd.isna(value) else cell_text(value)
    if not isinstance(value, str) or name is None or dataset.features[name].dtype.kind != "f":
        return cell
    _, (number,), (style,), (marks,) = classify(pa.array([cell], pa.large_string()))
    if style not in (POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS) or marks:
        return cell
    readings, known = np.array([number, round(1000 * number)]), dataset.features[name]
    likely = ~far_outside(readings, known.min(), known.max())
    usual_mark = (style == POINT_OR_THOUSANDS) == (dataset.table.options.decimal != ",")
    if likely.sum() != 1 and not usual_mark:
        raise FusionError(
            f"{quoted(cell)} in {quoted(name)} could be {short_number(readings[0])} or {short_number(readings[1])}. "
            "Type it without a separator for thousands, or with another number of decimals."
        )
    return cell_text(float(readings[0 if usual_mark else likely.argmax()]))


def _new_rows(columns: NewColumns, cells: NewCells, dataset: Dataset) -> NewRows:
    features = as_features(cells.values, [c for c in dataset.columns if c.role == "feature"], columns.rows)
    ids, units, about_patients = identify(columns, dataset, cells.values)
    unlike, about_cohort = outside_the_cohort(columns, dataset)
    outcomes = read_outcomes(columns, dataset, units, eligible=np.array(unlike) == "")
    against, about_score = read_against(columns, dataset)
    findings = [*columns.findings, *cells.findings, *about_cohort, *outcomes.findings, *about_score, *about_patients]
    if unused := [name for name in columns.extra if name not in ids]:
        findings.append(Finding("extra_columns", "info", f"Not in the training table, and not used: {named(unused)}."))
    if len(gaps := np.setdiff1d(np.arange(columns.rows[0], columns.rows[-1]), columns.rows)):
        message = f"There is no patient, and so no answer, in {rows_named(gaps.tolist())}."
        findings.append(Finding("blank_rows", "info", f"{message} Each answer carries its row in the file."))
    return NewRows(
        features=features,
        ids=ids,
        warnings=tuple("; ".join(filter(None, pair)) for pair in zip(unlike, cells.warnings, strict=True)),
        labels=outcomes.labels,
        units=units,
        findings=tuple(findings),
        cohort=outcomes.cohort,
        against=against,
        target=dataset.target,
    )
