"""The user's own cohort: new columns worked out from each row's values, and conditions on the rows to keep."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fusion_core.findings import Finding, FusionError, unknown
from fusion_core.tables.dataset import Choices, Dataset, Exclusion
from fusion_core.tables.prepare.expressions import Expression
from fusion_core.tables.spelling import Names, fold
from fusion_core.tables.table import Table
from fusion_core.tables.wording import counted, named, quoted

MOST_EXPRESSIONS = 50


def with_derived(table: Table, derive: Mapping[str, str]) -> tuple[Table, list[Finding]]:
    """The table with these new columns at its end, in place of any earlier ones. Each may use those before it."""
    if not derive and not table.derived:
        return table, []
    _check_count(derive)
    frame, findings = table.frame.drop(columns=list(table.derived)), []
    for name, text in derive.items():
        if not name.strip() or Names(frame.columns).get(name) is not None:
            raise FusionError(f"A new column needs a name that the table does not have, not {quoted(name)}.")
        expression = Expression(text, frame.columns)
        values = expression.of(frame)
        undefined = int((values.isna() & frame[list(expression.inputs)].notna().all(axis=1)).sum())
        message = f"{quoted(name)} is {expression.text}. It is missing in {counted(values.isna().sum(), 'row')}"
        if undefined:
            message += f", in {undefined:,} because it is undefined there, as after a division by zero"
        findings.append(Finding("derived", "warning" if undefined else "info", f"{message}."))
        frame = pd.concat([frame, values.rename(name)], axis=1)
    return replace(table, frame=frame, derived=tuple(derive)), findings


def refuse_unknown_values(table: Table, choices: Choices) -> None:
    """Refuse a comparison with a text that its column never holds, since a misspelt one would be false in silence."""
    frame = table.frame.drop(columns=list(table.derived))
    for expressions in (choices.derive.values(), choices.where):
        _check_count(expressions)
        for text in expressions:
            for name, value in Expression(text, [*frame, *choices.derive]).texts_compared():
                held = frame[name].dropna().unique().tolist() if name in frame and frame[name].dtype.kind != "f" else []
                if held and fold(value) not in map(fold, held):
                    raise unknown(f"value of {quoted(name)} called", value, held)


def kept_rows(frame: pd.DataFrame, where: Sequence[str]) -> tuple[np.ndarray, tuple[Exclusion, ...]]:
    """Which rows meet every condition, and how many each removed of those that the earlier ones had left."""
    _check_count(where)
    kept, excluded = np.ones(len(frame), bool), []
    for text in where:
        holds = Expression(text, frame.columns).holds(frame).to_numpy()
        excluded.append(Exclusion(text, int((kept & (holds != 1)).sum()), int((kept & np.isnan(holds)).sum())))
        kept &= holds == 1
        if not kept.any():
            raise FusionError(f"No row is left where {text}. Check the condition's value and its spelling.")
    return kept, tuple(excluded)


def _check_count(expressions: Collection[str]) -> None:
    if len(expressions) > MOST_EXPRESSIONS:
        raise FusionError(f"At most {MOST_EXPRESSIONS} conditions, and as many new columns, are allowed.")


def made_from(names: Iterable[str], derive: Mapping[str, str], columns: Iterable[str]) -> list[str]:
    """The named columns, and all those from which they are worked out, directly or not."""
    found, known = list(names), list(columns)
    for name in reversed(list(derive)):
        if name in found:
            found += Expression(derive[name], known).inputs
    return list(dict.fromkeys(found))


def raw_columns(dataset: Dataset, with_score: bool = False) -> list[str]:
    """The columns of the file that a new patient needs: the features, with a derived one as what it is made from."""
    derive, needed = dataset.choices.derive, list(dataset.features.columns)
    if with_score and dataset.against is not None:
        needed.append(str(dataset.against.name))
    return [name for name in made_from(needed, derive, dataset.table.frame) if name not in derive]


def tied_to_the_outcome(table: Table, derive: Mapping[str, str], target: str, later: Collection[str]) -> dict[str, str]:
    """The columns that cannot be features, each with why: they define the outcome, or come from a later column."""
    tied = dict.fromkeys(made_from([target], derive, table.frame)[1:], "it defines the outcome")
    for name in derive:
        if name != target and name not in tied:
            sources = made_from([name], derive, table.frame)[1:]
            if tainted := [one for one in sources if one == target or one in later or one in tied]:
                tied[name] = f"worked out from {quoted(tainted[0])}"
    return tied


def _later_inputs(names: Iterable[str], dataset: Dataset) -> list[str]:
    """Which of these columns, or of those that they are worked out from, are not known at the moment of predicting."""
    derive, columns = dataset.choices.derive, dataset.table.frame.columns
    later = {dataset.time_column, *dataset.later_columns, *(dataset.choices.afterwards or ())}
    later |= {*made_from([dataset.target], derive, columns), *(ending.column for ending in dataset.endings)}
    return [name for name in made_from(names, derive, columns) if name in later]


def about_conditions(dataset: Dataset) -> list[Finding]:
    """What each condition removed. One on the outcome, or on anything known afterwards, is serious."""
    findings = []
    for one in dataset.excluded:
        message = f"Kept where {one.where}: that removes {one.removed}."
        tainted = _later_inputs(Expression(one.where, dataset.table.frame.columns).inputs, dataset)
        if tainted:
            message += (
                f" It uses {named(tainted)}, which is not known at the moment of predicting. So no new patient can be "
                "chosen in this way, and the risks do not hold for them. Remove the condition."
            )
        findings.append(Finding("where", "serious" if tainted else "info", message))
    return findings


def about_score_to_beat(dataset: Dataset) -> list[Finding]:
    """A serious finding if the score to beat rests on something that is known only afterwards."""
    tainted = [] if dataset.against is None else _later_inputs([str(dataset.against.name)], dataset)
    if not tainted:
        return []
    message = (
        f"The score to beat rests on {named(tainted)}, which is not known at the moment of predicting. So it looks "
        "better than it is, and cannot be used for a new patient. Choose another score."
    )
    return [Finding("later_score", "serious", message)]
