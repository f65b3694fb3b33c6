"""The tables and sentences that the report and the workbook share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fusion_core.analysis import risk
from fusion_core.findings import Finding
from fusion_core.study.reliance import rests_on
from fusion_core.study.study import Study
from fusion_core.tables import Column, Dataset, ReadOptions, Table, rows_left_out
from fusion_core.tables.dataset import PURPOSES
from fusion_core.tables.read.columns.decimals import MARKS
from fusion_core.tables.read.formats.dialect import SEPARATORS
from fusion_core.tables.wording import named, quoted
from fusion_lab.text.phrases import by_severity

DISCLAIMER = "This is research output, not a validated medical device. Do not use it to make decisions about patients."
HOLDS_PATIENTS = "This file holds individual patients' data. Keep it as safe as the table itself."

_REASONS = {
    "no_outcome": "no outcome",
    "left_out": "of a class that was excluded (see the findings)",
    "no_centre": "no centre",
    "no_period": "no period",
    "no_time": "no follow-up time",
    "same_patient": "joined to another row of the same patient",
    "later_interval": "a later interval of a patient who is counted",
}
_ROLES = {"feature": "predictor", "target": "outcome", "id": "identifier", "group": "names the patient"}
_QUESTIONS = {
    "outcome": "What is the outcome?",
    "positive": "Which class is the event?",
    "patient": "Which column names the patient?",
    "competing": "What competes with the event?",
}


def origin(study: Study, run: str = "") -> str:
    """Which table and run an export is from. ``run`` is the name that the user gave it, if any."""
    return f'Table "{study.dataset.table.name}", run "{run or study.name}"'


def reasons_left_out(study: Study) -> dict[str, int]:
    """How many rows that were read are not in use, each under the first reason that applies."""
    left_out = rows_left_out(study.whole)
    counts = {_REASONS["same_patient"]: left_out.pop("same_patient")} if "same_patient" in left_out else {}
    counts |= {f"not {one.where}": one.rows for one in study.whole.excluded}
    counts |= {_REASONS[key]: count for key, count in left_out.items() if count or key == "no_outcome"}
    lacking = len(study.whole.labels) - len(study.dataset.labels)
    return counts | ({"lacking a score": lacking} if lacking else {})


def files_table(table: Table) -> pd.DataFrame:
    """Each file, and every choice made in reading it."""
    files = [(table.name, table.options), *((file.name, file.options) for file in table.joined)]
    return pd.DataFrame([(name, _reading(options)) for name, options in files], columns=["File", "Read with"])


def _reading(options: ReadOptions) -> str:
    said = {
        "sheet": options.sheet,
        "encoding": options.encoding,
        "separator": options.separator and SEPARATORS.get(options.separator, quoted(options.separator)),
        "decimal mark": options.decimal and MARKS[options.decimal],
        "column names": {None: None, 0: "none"}.get(options.header_row, f"row {options.header_row}"),
        "further codes for missing": ", ".join(options.missing),
        "patients": "in columns, so the table was turned" if options.transpose else "",
        "divided by 100": ", ".join(options.percentages),
    }
    return "; ".join(f"{what}: {value}" for what, value in said.items() if value) or "as given"


def changes_made(dataset: Dataset) -> list[str]:
    """What the analyst said of the columns' kinds and of the classes."""
    choices = dataset.choices
    return [
        *(f"{quoted(name)} was worked out as {formula}." for name, formula in choices.derive.items()),
        *(f"Only rows where {condition} were kept." for condition in choices.where),
        *(f"{quoted(name)} was taken as {kind}." for name, kind in choices.kinds.items()),
        *(f"{quoted(name)} was put in the order {', '.join(order)}." for name, order in choices.orders.items()),
        *(f"The class {quoted(old)} was taken as {quoted(new)}." for old, new in choices.merge.items()),
        *(f"The class {quoted(name)} was left out." for name in choices.leave_out),
    ]


def outcome_counts(dataset: Dataset) -> dict[str, int]:
    """The rows in use, by what became of them."""
    if dataset.follow_up is None:
        return dict(zip(dataset.words.phrases, dataset.counts.values(), strict=True))
    follow_up = dataset.follow_up
    counts = {dataset.words.phrases[0]: follow_up.by_horizon.sum()}
    if follow_up.competing is not None:
        counts["a competing event by then"] = follow_up.competing_by_horizon.sum()
    counts["free of it then"] = follow_up.followed_to_horizon.sum()
    counts["censored before then"] = follow_up.censored.sum()
    return {name: int(count) for name, count in counts.items()}


def tested_row_count(study: Study) -> int:
    evaluation = study.results.evaluation
    return round(len(evaluation.rows) / len(evaluation.repeats))


def row_flow(study: Study) -> pd.DataFrame:
    """From the rows read to the rows used and tested."""
    dataset = study.dataset

    def steps() -> Iterator[tuple[str, int]]:
        yield "Rows read", dataset.rows_read
        yield from ((f"Left out: {reason}", count) for reason, count in reasons_left_out(study).items())
        yield "Rows used", len(dataset.labels)
        yield from ((f"Rows used, {what}", count) for what, count in outcome_counts(dataset).items())
        if dataset.groups is not None:
            yield "Patients" if dataset.group_column else "Presumed patients", len(set(dataset.groups))
        yield "Rows tested in each repeat", tested_row_count(study)

    return pd.DataFrame(steps(), columns=["Step", "Count"])


def without_keys(findings: Iterable[Finding]) -> list[Finding]:
    """The most serious first, and less the patients' keys that those on joined files quote."""
    return [replace(finding, message=finding.without_keys or finding.message) for finding in by_severity(findings)]


def findings_table(study: Study) -> pd.DataFrame:
    rows = [(finding.severity, finding.message) for finding in by_severity(study.findings)]
    return pd.DataFrame(rows, columns=["Severity", "Finding"])


def questions_table(dataset: Dataset) -> pd.DataFrame:
    """What only the user can know, the answer that the study used, and whether that is still a guess."""
    rows = [
        (_QUESTIONS[key], ", ".join(asked.proposal) or "none", asked.evidence, "no" if asked.sure else "yes")
        for key, asked in dataset.questions._asdict().items()
        if asked.proposal or asked.evidence
    ]
    review, later = dataset.review, ", ".join(dataset.later_columns) or "none"
    evidence = review.statement or "The strongest columns were confirmed."
    rows.append(("Which columns were known only afterwards?", later, evidence, "no" if review.answered else "yes"))
    return pd.DataFrame(rows, columns=["Question", "Answer used", "Evidence", "Still open"])


def use_of(column: Column) -> str:
    """What the study did with a column."""
    if column.role != "ignored":
        return _ROLES[column.role]
    reasons = {**PURPOSES, "chosen": "left out by the analyst", "afterwards": "left out: known only afterwards"}
    return reasons.get(column.reason, "left out by a check (see the findings)" if column.reason else "left out")


def columns_table(dataset: Dataset) -> pd.DataFrame:
    """Every column of the file, with its use."""
    source_of = {column: name for name, columns in dataset.sources.items() for column in columns}
    rows = [
        (c.name, use_of(c), "ordered" if c.ordered else c.kind, c.missing, source_of.get(c.name, ""), c.label, c.unit)
        for c in dataset.columns
    ]
    table = pd.DataFrame(rows, columns=["Column", "Use", "Kind", "Missing", "Source", "Label", "Unit"])
    return table.drop(columns=[name for name in ("Source", "Label", "Unit") if not table[name].any()])


def columns_that_matter(study: Study) -> str:
    """One account of them: by shuffling where that was done, and with the reason if another measure names others."""
    reliance, falls = rests_on(study), study.extras.importance.get(study.results.in_use)
    if falls is None or not (falls["fall"] > 0).any():
        return reliance.text
    top = falls.loc[falls["fall"] > 0, "column"].head(len(reliance.columns) or 3).tolist()
    text = f"Shuffled on held-out rows, {named(map(study.dataset.label_of, top))} lowered the AUC most."
    others = [study.dataset.label_of(name) for name in reliance.columns if name not in top]
    if others:
        text += (
            f" The model's scores also follow {named(others)} closely. The two accounts differ because columns that "
            "carry the same information cover for each other when one is shuffled."
        )
    return f"{text} {reliance.text}" if reliance.alone else text


def has_threshold(study: Study) -> bool:
    """Whether the labels of the model in use follow from a cut on its risk, and not from scores of another kind."""
    results = study.results
    return results.threshold.mode != "own" or (
        len(results.classes) == 2 and not results.model(results.in_use).calibrated
    )


def threshold_text(study: Study) -> str:
    """How labels are decided, with the threshold as a number."""
    results = study.results
    label = results.model(results.in_use).label
    if results.threshold.mode == "own" and has_threshold(study):
        called = (
            f'{label} calls a row "{results.words.names[0]}" when its {results.risk_word} is above a threshold of 0.5'
        )
        return f"Each model gives the class that it favours most, so {called}."
    if results.threshold.mode in ("own", "fixed"):
        return results.threshold_note
    cuts = risk.learned_cuts(results, results.in_use)
    spread = f" (the median over the splits, from {cuts.min():.3f} to {cuts.max():.3f})" if len(cuts) > 1 else ""
    return f"{results.threshold_note} For {label} that was {np.median(cuts):.3f}{spread}."
