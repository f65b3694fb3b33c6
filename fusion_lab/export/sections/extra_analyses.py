"""What else the analyst asked of a study: existing scores, the columns that matter, and a search."""

from collections.abc import Iterator

import pandas as pd

from fusion_core.analysis.models import AGAINST
from fusion_core.analysis.results import Results
from fusion_core.analysis.scores import SCORE_MEASURES, compare_scores
from fusion_core.analysis.search import Winner, describe
from fusion_core.analysis.verdict import against_score
from fusion_core.metrics.intervals import decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_lab.export.blocks import Block, Paragraph, TableBlock, plate
from fusion_lab.figures.comparison import roc_figure
from fusion_lab.figures.data import importance_figure
from fusion_lab.figures.search import size_figure
from fusion_lab.figures.styles import score_styles
from fusion_lab.text.answers import diversity_link
from fusion_lab.text.captions import SCORE_NOTE, SCORE_ON_ALL_ROWS
from fusion_lab.text.headings import headed
from fusion_lab.text.phrases import weighted_count
from fusion_lab.text.result_tables import readable, readable_comparisons, readable_ranking

MOST_LISTED = 15
IMPORTANCE_NOTE = (
    "Each column was shuffled in turn on the held-out rows of five folds. Columns that carry the same information "
    "cover for each other, so a small fall does not mean that a column is useless. These are not causes."
)


def existing_scores(study: Study) -> Iterator[Block | str]:
    results, dataset = study.results, study.dataset
    if verdict := against_score(results, results.model(results.headline).label):
        yield Paragraph(verdict.text, name="against")
        yield f'"{results.model(AGAINST).label}" also stands in the tables of results and on the curves.'
    if not study.extras.scores:
        return
    compared, outcome = compare_scores(study.whole, study.extras.scores), dataset.words.phrases[0]
    yield from (Paragraph(one.message, one.severity) for one in compared.findings if one not in study.whole.findings)
    caption = f"Columns judged as scores for {outcome}, on the {weighted_count(compared.rows, 'row')} with all of them."
    table = readable(compared.table, SCORE_MEASURES, marks_apart=True).drop(columns="Kind")
    twice = dataset.against is not None and dataset.against.name in study.extras.scores
    yield TableBlock(
        "scores",
        table.rename(columns={"Model": "Score"}),
        caption,
        SCORE_NOTE + (f" {SCORE_ON_ALL_ROWS}" if twice else ""),
    )
    if len(compared.comparisons):
        yield TableBlock("score_pairs", readable_comparisons(compared.comparisons), "Those scores compared in pairs.")
    styles = score_styles(compared.table.index)
    figure = roc_figure(compared.curves, styles, outcome)
    yield plate("score_roc", figure, f"ROC curves of those scores for {outcome}.")


def importance_blocks(study: Study) -> Iterator[Block | str]:
    for number, (key, table) in enumerate(study.extras.importance.items(), 1):
        first = (
            f", for the first {MOST_LISTED} of {len(table):,}; the workbook has them all"
            if len(table) > MOST_LISTED
            else ""
        )
        caption, top = f"How much {study.results.model(key).label} relies on each column{first}.", table[:MOST_LISTED]
        yield plate(f"importance_{number}", importance_figure(top, study.dataset.label_of), caption, IMPORTANCE_NOTE)
        yield TableBlock(
            f"importance_table_{number}", headed(top.assign(column=top["column"].map(study.dataset.label_of))), caption
        )


def winners_table(study: Study) -> pd.DataFrame:
    """The last search's two choices, and any earlier one that joined the study, each with its honest score."""
    results, search = study.results, study.extras.search
    joined = {(results.model(key).rule, frozenset(results.model(key).members)): key for key in study.searched}
    found = [(one.winner, one.measure, "an earlier search") for one in study.extras.winners]
    if search:
        measure, last = search.settings.measure, (search.best, search.most_diverse)
        found = [
            *((one, measure, how) for one, how in zip(last, ("the best score", "the most diversity"), strict=True)),
            *(one for one in found if one[0] not in last),
        ]

    def row(winner: Winner, measure: str, how: str) -> tuple[str, ...]:
        key = joined.get((winner.rule, frozenset(winner.members)))
        scores = MEASURES[measure].label, decimal(winner.apparent), winner.honest.text()
        return how, winner.description, *scores, results.model(key).label if key else "not added"

    rows = [row(*one) for one in found] + [_unrecorded(results, key) for key, one in study.searched.items() if not one]
    headings = ["Chosen for", "Combination", "Measure", "Own score (optimistic)", "Honest score", "In the tables as"]
    return pd.DataFrame(rows, columns=headings)


def _unrecorded(results: Results, key: str) -> tuple[str, ...]:
    model = results.model(key)
    what, area = describe(results, model.rule or "", model.members), decimal(results.evaluation.auc(model).value)
    return "an earlier search", what, MEASURES["auc"].label, area, "not recorded", model.label


def searched(study: Study) -> Iterator[Block | str]:
    found = study.extras.search
    if found:
        yield Paragraph(found.text, name="search")
    if found or study.searched:
        note = "The honest score repeats the whole choice on the training rows of each split. It is the one to report."
        yield TableBlock("winners", winners_table(study), "What the search chose.", note)
    if found:
        figure = size_figure(found.by_size, MEASURES[found.settings.measure].label, found.best.honest.value)
        yield plate("search_by_size", figure, "The candidates' own scores, by their size.", diversity_link(found))
        top = readable_ranking(study.results, found.settings, found.ranking.head(10))
        yield TableBlock("search_ranking", top, f"The first {len(top)} of {found.candidates:,} candidates.")
