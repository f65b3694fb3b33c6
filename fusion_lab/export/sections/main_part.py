"""The report's main part, which reads as a paper. It borrows a few tables and figures from the appendix's sections."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from fusion_core.analysis.bands import band_table
from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.sources import left_out_table
from fusion_core.analysis.verdict import main_models
from fusion_core.study.sample_size import riley
from fusion_core.study.study import Study
from fusion_core.tables.wording import counted
from fusion_lab.export import contents
from fusion_lab.export.blocks import Block, Paragraph, TableBlock, sentences
from fusion_lab.export.sections.limitations import limitations
from fusion_lab.text import answers, captions, external_validation
from fusion_lab.text.follow_up import by_the_horizon, median_follow_up
from fusion_lab.text.phrases import by_severity
from fusion_lab.text.result_tables import readable

MOST_LINES = 30  # of Table 1
MOST_VALIDATIONS = 2
_METHODS = ("data", "follow_up", "validation", "centres", "preparation", "members", "fusion", "statistics", "external")

Blocks = Iterator[Block | str]


class Borrowing:
    """The appendix's named blocks. Those that are ``taken`` stand in the main part instead."""

    def __init__(self, blocks: dict[str, Block]) -> None:
        self.blocks, self.taken = blocks, set[Block]()

    def take(self, *names: str) -> Iterator[Block]:
        for name in names:
            if name in self.blocks:
                self.taken.add(self.blocks[name])
                yield self.blocks[name]


def summary(study: Study, borrow: Borrowing) -> Blocks:
    results, dataset = study.results, study.dataset
    yield from (Paragraph(f.message, "serious") for f in by_severity(study.findings) if f.severity == "serious")
    members, predictors = counted(len(study.members), "classifier"), counted(dataset.features.shape[1], "predictor")
    yield f"Aim. To learn whether combining {members} predicts {dataset.words.predicted} better than any one does."
    yield (
        f"Methods. {counted(len(dataset.labels), 'row')} with {predictors} were analysed by "
        f"{study.training.validation.describe()}."
    )
    yield Paragraph(f"Results. {study.verdict.text}", "verdict", "verdict")
    yield sentences(answers.AUC_IN_BRIEF, *answers.below_chance(results), answers.how_good(results))
    for one in study.extras.validations[:MOST_VALIDATIONS]:
        yield one.with_flaws(f"External validation. {external_validation.validation_answer(one)}")
    in_use = f"The rest of this report is about {results.model(results.in_use).label}."
    picked = (finding.message for finding in study.findings if finding.code == "picked_model")
    yield sentences(f"Conclusion. {study.advice.text}", in_use, *picked)


def methods(study: Study, borrow: Borrowing) -> Blocks:
    yield from borrow.take(*(f"methods_{name}" for name in _METHODS), "software")


def participants(study: Study, borrow: Borrowing) -> Blocks:
    dataset = study.dataset
    said = [f"Of {counted(dataset.rows_read, 'row')} read, {len(dataset.labels):,} were analysed."]
    if dataset.follow_up is not None:
        said += [f"By the horizon, {by_the_horizon(dataset.follow_up)}", median_follow_up(dataset)]
    yield sentences(*said)
    yield from borrow.take("flow")
    table = borrow.blocks["characteristics"]
    assert isinstance(table, TableBlock)
    if len(table.frame) <= MOST_LINES:
        yield from borrow.take("characteristics")
        return
    starts = [at for at, name in enumerate(table.frame.iloc[: MOST_LINES + 1, 0]) if name]
    note = sentences(table.note, "These are the first predictors; the appendix has more.")
    yield replace(table, name="", frame=table.frame[: starts[-1] or MOST_LINES], note=note)


def performance(study: Study, borrow: Borrowing) -> Blocks:
    results = study.results
    yield sentences(*answers.other_comparisons(results))
    if results.sources:
        yield answers.sources_answer(left_out_table(results))
    keys = [key for key in main_models(results) if key in results.table.index]
    rates = ["sensitivity", "specificity"] if len(results.classes) == 2 else ["accuracy", "balanced_accuracy"]
    measures = list(dict.fromkeys([results.measure, "auc", *rates, "brier"]))
    table = readable(results.table.loc[keys], measures, marks_apart=True).drop(columns=["Kind", "Note"])
    brackets = "In brackets: 95% intervals." if results.evaluation.inference.intervals else ""
    note = sentences(brackets, captions.own_rows(results, keys), "The appendix has every model.")
    yield TableBlock("main_results", table, "Performance of the main models.", note)
    yield from borrow.take("roc_1")
    yield contents.columns_that_matter(study)


def risks(study: Study, borrow: Borrowing) -> Blocks:
    results = study.results
    figures = answers.calibration_figures(results, results.in_use).replace("\n", "; ")
    yield f"{answers.calibration_answer(results)} {figures}."
    yield from borrow.take("calibration_1", "decision_curve_1")
    if results.bands is not None:
        yield sentences(*answers.band_lines(results, band_table(results)))
        yield from borrow.take("bands", "band_curves")


def validation(study: Study, borrow: Borrowing) -> Blocks:
    results, centres = study.results, study.dataset.centres
    if centres is not None:
        table = centre_table(results, centres)
        yield sentences(answers.centres_spread(table), answers.centres_answer(table, results.risk_word))
    for number, one in enumerate(study.extras.validations[:MOST_VALIDATIONS], 1):
        yield one.with_flaws(sentences(*external_validation.validation_lines(one)))
        if results.bands is not None:
            yield sentences(*answers.band_lines(one.results, band_table(one.results, one.model)))
        caption = f"{results.model(one.model).label} on {one.name}, beside its figures in the study."
        yield TableBlock(f"main_external_{number}", external_validation.measures_table(one), caption)
    if not study.extras.validations:
        yield "The model was not validated on an outside cohort."


def limits(study: Study, borrow: Borrowing) -> Blocks:
    yield sentences(*limitations(study, riley(study)))


MAIN_PART: dict[str, Callable[[Study, Borrowing], Blocks]] = {
    "Summary": summary,
    "Methods": methods,
    "Participants": participants,
    "Performance": performance,
    "Calibration and net benefit": risks,
    "Validation": validation,
    "Limitations": limits,
}
