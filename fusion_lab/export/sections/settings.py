"""Does the model travel? Its performance by centre, by subgroup, and on outside patients."""

from collections.abc import Iterator

import pandas as pd

from fusion_core.analysis.bands import band_table
from fusion_core.analysis.groups import centre_table, subgroup_table
from fusion_core.study.external import ExternalValidation
from fusion_core.study.study import Study
from fusion_core.tables import subgroups
from fusion_lab.export import contents
from fusion_lab.export.blocks import Block, Paragraph, TableBlock, drawing, plate, plates, sentences
from fusion_lab.export.sections.participants import without_repeats
from fusion_lab.export.sections.performance import classes_drawn
from fusion_lab.figures.centres import centre_auc_figure, centre_risk_figure
from fusion_lab.figures.validation import validation_pictures
from fusion_lab.text import answers, captions, external_validation
from fusion_lab.text.headings import heading
from fusion_lab.text.phrases import weighted_count, with_horizon
from fusion_lab.text.result_tables import readable_centres, readable_subgroups

MOST_CENTRES_DRAWN = 20  # in one figure


def centres(study: Study) -> Iterator[Block | str]:
    dataset, results = study.dataset, study.results
    if dataset.centres is None:
        return
    table, label = centre_table(results, dataset.centres), results.model(results.in_use).label
    outcome = dataset.words.phrases[0]
    yield sentences(
        answers.centres_answer(table, f"risk of {outcome}"),
        answers.centres_spread(table),
        "Each centre was predicted by models that never saw it."
        if study.training.validation.entry.needs == "centres"
        else "Each centre's own patients took part in training, so this does not show how a new centre would fare.",
    )
    yield TableBlock("centres", readable_centres(table), f"{label} in each centre, for {outcome}.")
    parts = [table[start : start + MOST_CENTRES_DRAWN] for start in range(0, len(table), MOST_CENTRES_DRAWN)]
    if table["auc"].notna().any():
        drawings = [
            drawing(f"centres_auc_{n}", centre_auc_figure(part, table["auc"].mean())) for n, part in enumerate(parts, 1)
        ]
        yield from plates("centres_auc", drawings, "The AUC in each centre.")
    drawings = [drawing(f"centres_risk_{n}", centre_risk_figure(part, outcome)) for n, part in enumerate(parts, 1)]
    note = with_horizon(captions.CENTRES, results.by_horizon)
    yield from plates("centres_risk", drawings, "Observed and predicted risk in each centre.", note)


def subgroup_tables(study: Study) -> Iterator[tuple[str, str, int, pd.DataFrame]]:
    """For each column that was looked into: its name, the model's key, a class, and the ``subgroup_table``."""
    for column, key in study.extras.subgroups.items():
        for k in classes_drawn(study.results):
            yield column, key, k, subgroup_table(study.results, key, subgroups(study.dataset, column), k)


def subgroup_blocks(study: Study) -> Iterator[Block | str]:
    results = study.results
    if study.extras.subgroups:
        yield sentences(
            "Every column that the analyst looked into is shown. Small subgroups differ widely by chance, and no "
            "difference between them was tested. A measure is undefined where a subgroup lacks a class.",
            answers.counting_note(results),
        )
    for number, (column, key, k, table) in enumerate(subgroup_tables(study), 1):
        caption = (
            f'{results.model(key).label} by "{study.dataset.label_of(column)}", for {study.dataset.words.phrases[k]}.'
        )
        shown = readable_subgroups(table, results.words.phrases[k]).drop(columns=heading("accuracy"))
        yield TableBlock(f"subgroups_{number}", shown, caption)


def outside_rows(validation: ExternalValidation) -> str:
    files = " and ".join([validation.name, *validation.joined])
    read = f"{weighted_count(validation.rows_read, 'row')} read from {files}, and {validation.rows:,} analysed."
    return f"{read} {external_validation.left_out_note(validation)}".strip()


def external(study: Study) -> Iterator[Block | str]:
    for number, validation in enumerate(study.extras.validations, 1):
        yield from _external(study, validation, f"external_{number}")


def _external(study: Study, validation: ExternalValidation, name: str) -> Iterator[Block | str]:
    label, where = study.results.model(validation.model).label, validation.name
    first, *others = external_validation.validation_lines(validation)
    yield Paragraph(outside_rows(validation), "strong", f"{name}_rows")
    yield Paragraph(first, "verdict")
    yield from others
    yield from (Paragraph(finding.message, finding.severity) for finding in contents.without_keys(validation.findings))
    caption = f"The study's patients beside those of {where}."
    yield TableBlock(
        f"{name}_cohorts",
        without_repeats(external_validation.cohorts_table(validation)),
        caption,
        external_validation.COHORTS_NOTE,
    )
    caption = f"{label} on {where}, beside its figures in the study."
    yield TableBlock(
        f"{name}_results",
        external_validation.measures_table(validation, True),
        caption,
        external_validation.validation_note(validation),
    )
    yield TableBlock(f"{name}_models", external_validation.models_table(validation), f"Every model on {where}.")
    if study.results.bands is not None:
        bands = answers.readable_bands(validation.results, band_table(validation.results, validation.model))
        yield TableBlock(f"{name}_bands", bands, f"The patients of {where} in each band of risk.")
    for key, picture in validation_pictures(validation, study.dataset).items():
        yield plate(
            f"{name}_{key.removeprefix('external_')}", picture.figure, f"{picture.title}: {where}.", picture.caption
        )
    caption = f"The patients of {where} by their predicted risk of {study.dataset.words.phrases[0]}."
    yield TableBlock(f"{name}_groups", external_validation.risk_groups_table(validation), caption)
