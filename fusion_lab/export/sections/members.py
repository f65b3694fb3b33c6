"""How the base classifiers relate to each other: their sources, diversity, and decision templates."""

from collections.abc import Iterator

import pandas as pd

from fusion_core.analysis.agreement import Agreement
from fusion_core.analysis.sources import left_out_table, source_table
from fusion_core.analysis.templates import clearest_members, mean_templates
from fusion_core.fusion.diversity import PAIRWISE
from fusion_core.study.study import Study
from fusion_lab.export.blocks import PAGE_HEIGHT, Block, TableBlock, drawing, plate, plates, sentences
from fusion_lab.export.sections.participants import some
from fusion_lab.export.sections.performance import MOST_CLASSES_DRAWN, matrix_width
from fusion_lab.figures.diversity import diversity_figure, kappa_error_figure
from fusion_lab.figures.matrices import template_figures
from fusion_lab.figures.sources import left_out_figure
from fusion_lab.text import answers, captions
from fusion_lab.text.headings import headed
from fusion_lab.text.result_tables import readable_sources


def sources(study: Study) -> Iterator[Block | str]:
    results, dataset = study.results, study.dataset
    if dataset.sources:
        columns = [(name, some(list(names), 30)) for name, names in dataset.sources.items()]
        yield TableBlock("sources", pd.DataFrame(columns, columns=["Source", "Columns"]), "The columns of each source.")
    if results.sources:
        left_out = left_out_table(results)
        yield answers.sources_answer(left_out)
        table = readable_sources(source_table(results, dataset), left_out)
        yield TableBlock(
            "source_gains", table, "The AUC of each source, and what it adds to the others.", captions.SOURCES
        )
        yield plate("source_gains_figure", left_out_figure(left_out), "What each source adds to the others.")


def diversity(study: Study) -> Iterator[Block | str]:
    if len(study.results.members) < 2:
        yield "Diversity is undefined for one base classifier."
        return
    agreement = Agreement(study.results)
    pairs = headed(agreement.pairs)
    yield answers.diversity_answer(agreement)
    yield captions.DIVERSITY
    for measure in (PAIRWISE["disagreement"], PAIRWISE["q"]):
        gaps = (
            f"It is undefined, and blank, where {measure.undefined_when}." if pairs[measure.label].isna().any() else ""
        )
        figure, caption = diversity_figure(agreement, measure), f"{measure.label} of each pair."
        figure.update_layout(height=min(figure.layout.height, 240 + 40 * len(study.results.members)))
        yield plate(
            f"diversity_{measure.key}",
            figure,
            caption,
            sentences(measure.explanation, answers.pairs_answer(agreement, measure.key), gaps),
        )
    if pairs[PAIRWISE["kappa"].label].notna().any():
        yield plate("kappa_error", kappa_error_figure(agreement.pairs), "Kappa against error.", captions.KAPPA_ERROR)
    yield TableBlock("diversity", headed(agreement.pool), "Diversity of the whole pool.")


def templates(study: Study) -> Iterator[Block | str]:
    results, crisp = study.results, study.recipe.crisp
    members, shown = [member.label for member in results.members], range(len(results.classes))[:MOST_CLASSES_DRAWN]
    means = mean_templates(results, crisp)
    clearest = clearest_members(means)
    fewer = (
        f"Shown are the {len(clearest)} classifiers that separate the classes most."
        if len(clearest) < len(members)
        else ""
    )
    means, members = means[:, clearest], [members[at] for at in clearest]
    height = min(PAGE_HEIGHT // 2, 150 + 34 * len(members))
    figures = template_figures(means, members, results.words, shown, height)
    drawings = [drawing(f"template_{n}", figure, matrix_width(results)) for n, figure in enumerate(figures, 1)]
    note = captions.TEMPLATES + (" They are built from crisp votes." if crisp else "")
    yield from plates("templates", drawings, "Decision templates.", sentences(note, fewer))
