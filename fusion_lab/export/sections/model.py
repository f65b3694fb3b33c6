"""The model itself, as far as it can be written down: its output, its threshold, its weights and an equation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fusion_core.fusion.evidence import Evidence
from fusion_core.metrics.intervals import telling_digits
from fusion_core.study.equation import Equation, equation, logistic_members
from fusion_core.study.study import Study
from fusion_lab.export import contents
from fusion_lab.export.blocks import Block, Paragraph, TableBlock, sentences
from fusion_lab.export.sections.participants import without_repeats
from fusion_lab.text.phrases import weighted_count

MOST_TERMS = 150
SHARING = (
    "A fusion cannot be written as an equation. The saved study is the way to share it, and that file holds the "
    "patients' rows."
)


def weights_table(study: Study) -> pd.DataFrame:
    """For each fusion that learns one weight for each base classifier or source, those weights over the splits."""
    results, rows = study.results, []
    for model in results.models.values():
        if model.kind != "fusion":
            continue
        learned = [by.rule.learned for by in results.evaluation.held_out(model).deciders if by.rule]
        names = [results.model(name).label for name in model.members]
        if isinstance(learned[0], Evidence):
            learned, names = [one.weights for one in learned], list(dict.fromkeys(model.sources)) or names
        if isinstance(learned[0], np.ndarray) and learned[0].shape == (len(names),):
            for name, weights in zip(names, np.transpose(learned), strict=True):
                rows.append((model.label, name, weights.mean(), weights.min(), weights.max()))
    return pd.DataFrame(rows, columns=["Fusion rule", "Weight of", "Mean weight", "Lowest split", "Highest split"])


def equation_table(found: Equation) -> pd.DataFrame:
    """The intercept, then each number's unit and each category, with its coefficient and odds ratio."""
    intercept = pd.DataFrame({"column": ["(intercept)"], "level": "", "coefficient": found.intercept})
    headings = ["Column", "Category", "Coefficient", "Odds ratio", "Added if missing"]
    return pd.concat([intercept, found.table], ignore_index=True).set_axis(headings, axis=1)


def equation_note(study: Study) -> str:
    return (
        f"The log odds of {study.dataset.words.phrases[0]} are the intercept, plus each number times its "
        "coefficient, plus the coefficient of each category; risk = 1 / (1 + exp(−log odds)). A number's odds ratio "
        "is for one unit of the table's own, and a category's is against the one that has 1. The fit is penalised, so "
        "odds ratios are drawn towards 1, have no intervals, and are not causes."
    )


def equation_listing(study: Study, found: Equation) -> TableBlock:
    table = equation_table(found)
    cut = f"These are the first {MOST_TERMS} of {len(table):,} lines; the workbook has them all."
    shown = table.head(MOST_TERMS).copy()
    for name, digits in (("Coefficient", 6), ("Odds ratio", 4), ("Added if missing", 6)):
        shown[name] = ["" if np.isnan(value) else f"{value:z.{digits}g}".replace("-", "−") for value in shown[name]]
    shown["Column"] = [study.dataset.label_of(name, with_unit=True) for name in shown["Column"]]
    shown.loc[shown["Column"].duplicated(), "Added if missing"] = ""
    note = sentences(equation_note(study), cut if len(table) > MOST_TERMS else "")
    return TableBlock("equation", without_repeats(shown), f"The equation of {_named(found)}, fitted on all rows.", note)


def _named(found: Equation) -> str:
    return "logistic regression" if found.model.key == "logistic" else f'"{found.model.label}"'


def against_the_fusion(study: Study, found: Equation) -> str:
    """Which model an equation is, and what is given up by using it in the fusion's place."""
    results, gap = study.results, found.difference
    size = f"{weighted_count(len(found.terms), 'column')} of {weighted_count(len(study.dataset.labels), 'row')}"
    which = f"This is {_named(found)}, fitted on {size}"
    if not results.evaluation.inference.intervals:
        return f"{which}. It was tested only on its own training rows, so its AUC of {found.auc.text()} is optimistic."
    if len(results.members) < 2:
        return f"{which}. On held-out rows its AUC was {found.auc.text()}."
    fusion = (
        f"The fusion, {results.model(results.headline).label}, had {results.estimate(results.headline, 'auc').text()}"
    )
    interval = gap.interval(telling_digits(gap.low, gap.high), "+")
    apart = "the difference has no interval" if np.isnan(gap.low) else f"95% interval of the difference {interval}"
    how = "better" if gap.low > 0 else "worse" if gap.high < 0 else "not shown to differ"
    tested = f"and was {how} ({apart})" if results.evaluation.inference.tests else "and no test was run"
    return f"{which}; it is not the fusion. On held-out rows its AUC was {found.auc.text()}. {fusion}, {tested}."


def specification(study: Study) -> Iterator[Block | str]:
    results = study.results
    output = f"{results.model(results.in_use).label} gives a probability for each class, and a label."
    name = "threshold" if contents.has_threshold(study) else "no_threshold"
    yield Paragraph(f"{output} {contents.threshold_text(study)}", name=name)
    if len(weights := weights_table(study)):
        note = "The weights were learned anew in each split. For new patients they are learned once more, on all rows."
        yield TableBlock("weights", weights, "The weights that the fusions learned.", note)
    yield (SHARING if len(results.members) > 1 else "")
    if logistic_members(study):
        found = equation(study)
        yield equation_listing(study, found)
        yield against_the_fusion(study, found)
