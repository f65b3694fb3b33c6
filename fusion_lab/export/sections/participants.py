"""Who was studied: what was read, who was left out, and what is known of the rest."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from fusion_core.study.sample_size import riley
from fusion_core.study.study import Study
from fusion_core.tables import Dataset, characteristics, describe_reading
from fusion_core.tables.wording import counted
from fusion_lab.export import contents
from fusion_lab.export.blocks import Block, Paragraph, TableBlock, plate, sentences
from fusion_lab.figures.flow import Stage, flow_figure
from fusion_lab.figures.follow_up import survival_figure
from fusion_lab.text import answers

MOST_CHARACTERISTICS = 60
_GROUPS_ACROSS = 4  # of all rows and the classes, as many as fit across a page


def findings(study: Study) -> Iterator[Block | str]:
    """All but the serious ones, which open the report."""
    lesser = [finding for finding in contents.without_keys(study.findings) if finding.severity != "serious"]
    yield from (Paragraph(finding.message, finding.severity, "findings") for finding in lesser)
    if not lesser:
        nothing = f"The checks on the table and the run found nothing {'else ' if study.findings else ''}to remark on."
        yield Paragraph(nothing, name="findings")
    note = "No check can see every leak. An open answer is a guess that the analyst has not confirmed."
    yield TableBlock("questions", contents.questions_table(study.dataset), "What only the analyst can know.", note)


def rows_used(study: Study) -> Iterator[Block | str]:
    table = study.dataset.table
    yield Paragraph(sentences(describe_reading(table), *contents.changes_made(study.dataset)), name="files")
    if table.joined or table.options.missing or table.options.transpose or table.options.percentages:
        joined = f'Rows were matched by "{table.joined_on}".' if table.joined else ""
        yield TableBlock("files", contents.files_table(table), "How each file was read.", joined)
    yield plate("flow", flow_figure(list(_stages(study))), "From the rows read to those analysed.")
    yield TableBlock("rows", contents.row_flow(study), "Rows read, left out and used.")
    if len(others := _other_columns(study.dataset)):
        yield TableBlock("left_out", others, "Columns that are not predictors.")
    if (periods := study.dataset.periods) is not None:
        yield Paragraph(f'The rows\' "{periods.name}" runs {study.dataset.cohort.period_span}.', name="periods")
    if size := riley(study):
        yield Paragraph(answers.sample_size_answer(size, study.dataset.words.who), name="sample_size")


def follow_up(study: Study) -> Iterator[Block | str]:
    if study.dataset.follow_up is not None:
        yield answers.weights_note(study.results)
        event = study.dataset.words.names[0]
        caption = f"The {study.dataset.follow_up.estimator} risk of {event} in all the rows, with the horizon marked."
        yield plate("follow_up", survival_figure(study.dataset, 320), caption)


def _stages(study: Study) -> Iterator[Stage]:
    dataset = study.dataset
    yield Stage([f"{counted(dataset.rows_read, 'row')} read", dataset.table.name])
    left_out = [f"{count:,}: {reason}" for reason, count in contents.reasons_left_out(study).items() if count]
    used = f"{counted(len(dataset.labels), 'row')} analysed"
    if dataset.groups is not None:
        used += ", of " + counted(len(set(dataset.groups)), "patient" if dataset.group_column else "presumed patient")
    outcomes = [f"{what}: {count:,}" for what, count in contents.outcome_counts(dataset).items()]
    yield Stage([used, *outcomes], left_out and ["Left out", *left_out])
    tested, splits = contents.tested_row_count(study), study.training.profiles.splits
    each = " in each repeat" if len(study.results.evaluation.repeats) > 1 else ""
    untested = (
        [f"{counted(len(splits[0].layout.train), 'row')} only trained{each}"] if tested < len(dataset.labels) else []
    )
    yield Stage([f"{counted(tested, 'row')} tested{each}", f"by {study.training.validation.describe()}"], untested)


def _other_columns(dataset: Dataset) -> pd.DataFrame:
    by_use = defaultdict(list)
    for column in dataset.columns:
        if column.role not in ("feature", "target"):
            by_use[contents.use_of(column)].append(column.name)
    rows = [(use[0].upper() + use[1:], some(names)) for use, names in by_use.items()]
    return pd.DataFrame(rows, columns=["Use", "Columns"])


def some(names: list[str], most: int = MOST_CHARACTERISTICS) -> str:
    more = f" and {len(names) - most:,} more, which the workbook lists" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def described(study: Study) -> Iterator[Block | str]:
    dataset = study.dataset
    count = dataset.features.shape[1]
    note = sentences(
        "Numbers are the median [interquartile range], and categories the count (share) of the filled cells.",
        "It counts rows, so a patient with several counts several times."
        if dataset.groups is not None and len(set(dataset.groups)) < len(dataset.groups)
        else "",
        f"These are the first {MOST_CHARACTERISTICS} of {count:,} predictors; the workbook has them all."
        if count > MOST_CHARACTERISTICS
        else "",
    )
    table = characteristics(dataset, MOST_CHARACTERISTICS).replace({"Level": {"median [IQR]": ""}})
    caption = f"The predictors, by {dataset.words.predicted}."
    table, groups = without_repeats(table), range(2, table.shape[1] - 1)
    for start in groups[::_GROUPS_ACROSS]:
        part = table.iloc[:, [0, 1, *range(start, min(start + _GROUPS_ACROSS, groups.stop)), -1]]
        first = start == groups.start
        yield TableBlock("characteristics" if first else "", part, caption + (" Continued." if not first else ""), note)


def without_repeats(table: pd.DataFrame) -> pd.DataFrame:
    """The first column's name once for each run of rows, as a printed table has it."""
    first, table = table.iloc[:, 0], table.copy()
    table.iloc[:, 0] = first.mask(first == first.shift(), "")
    return table
