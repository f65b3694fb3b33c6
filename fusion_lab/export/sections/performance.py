"""How well the models did: the verdict, the measures, ROC curves, mistakes, calibration and net benefit."""

from collections.abc import Iterator

import pandas as pd

from fusion_core.analysis import risk
from fusion_core.analysis.bands import band_table
from fusion_core.analysis.calibration import calibration_curves, calibration_table
from fusion_core.analysis.groups import centre_table
from fusion_core.analysis.mistakes import confusion
from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY
from fusion_core.analysis.results import Results
from fusion_core.analysis.verdict import main_models
from fusion_core.metrics.intervals import decimal, telling_digits
from fusion_core.metrics.measures import MEASURES
from fusion_core.study.study import Study
from fusion_lab.export import contents
from fusion_lab.export.blocks import PAGE_HEIGHT, WIDTH, Block, TableBlock, drawing, plate, plates, sentences
from fusion_lab.figures.comparison import crowd_the_corner, interval_figure, roc_figure
from fusion_lab.figures.follow_up import BANDS_CAPTION, bands_figure
from fusion_lab.figures.matrices import confusion_figure
from fusion_lab.figures.risk import calibration_figure, decision_figure
from fusion_lab.figures.styles import model_styles
from fusion_lab.text import answers, captions, external_validation
from fusion_lab.text.answers import verdict_lines
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.text.phrases import with_horizon
from fusion_lab.text.result_tables import (
    fair_comparisons,
    model_notes,
    readable,
    readable_calibration,
    readable_comparisons,
)

MOST_CLASSES_DRAWN = 6
_TABLES = {
    "results": ("Discrimination and accuracy", ["auc", "accuracy", "brier"]),
    "rates": ("Sensitivity and specificity", ["sensitivity", "specificity", "balanced_accuracy"]),
    "predictive_values": ("Predictive values and agreement", ["precision", "npv", "f1", "mcc"]),
}


def matrix_width(results: Results) -> int:
    return WIDTH // 2 if len(results.classes) <= 3 else WIDTH


def classes_drawn(results: Results) -> range:
    return range(1 if len(results.classes) == 2 else min(len(results.classes), MOST_CLASSES_DRAWN))


def answer_lines(study: Study) -> list[str]:
    """The verdict, what it rests on, whether the risks hold here and elsewhere, and what follow-up assumes."""
    results, dataset = study.results, study.dataset
    centres = None if dataset.centres is None else centre_table(results, dataset.centres)
    lines = [*verdict_lines(results), answers.how_good(results), study.advice.text, study.selection_note]
    lines += [contents.columns_that_matter(study), dataset.review.statement]
    if len(results.classes) == 2:  # of more, one class would not speak for the others
        lines.append(answers.risk_answer(results, results.in_use, 0, centres))
    for one in study.extras.validations:
        lines.append(one.with_flaws(f"External validation. {external_validation.validation_answer(one)}"))
    if dataset.follow_up is not None:
        lines.append(f"Every risk is of {dataset.words.phrases[0]}. {assumptions_of(dataset.follow_up)}")
    return [line for line in lines if line]


def measures(study: Study) -> Iterator[Block | str]:
    results, table = study.results, study.results.table
    own_rows = captions.own_rows(results, results.scored)
    brackets = "In brackets: 95% intervals." if results.evaluation.inference.intervals else ""
    yield sentences(results.positive_note, contents.threshold_text(study), brackets)
    for name, (caption, keys) in _TABLES.items():
        references = captions.of_singles(captions.REFERENCES, results)
        notes = [captions.OPTIMISTIC, references, answers.recalibration_note(results, results.scored)]
        notes = [*(notes if name == "results" else []), own_rows]
        shown = readable(table, keys, marks_apart=True).drop(columns=["Kind", "Note"])
        if name == "results":
            shown["Note"] = model_notes(study, table)
        known_as = name if results.evaluation.inference.intervals else f"training_{name}"
        yield TableBlock(known_as, shown, f"{caption}.", sentences(*notes, *answers.undefined_reasons(table, keys)))
    if len(results.classes) > 2:
        keys = ["auc", "sensitivity", "specificity", "precision"]
        rows = [
            [name, *(results.estimate(results.in_use, key, k).text() for key in keys)]
            for k, name in enumerate(results.classes)
        ]
        by_class = pd.DataFrame(rows, columns=["Class", *(MEASURES[key].label for key in keys)])
        yield TableBlock("by_class", by_class, f"{results.model(results.in_use).label}, each class against the rest.")
    figure = interval_figure(table, "auc", "AUC")
    note = sentences(captions.of_singles(captions.INTERVALS, results), own_rows)
    yield plate("auc_intervals", figure, "The AUC of each model.", note)
    compared = readable_comparisons(with_telling_ends(fair_comparisons(study)))
    untested = " A search's winner was picked on these rows, so it allows no test." if study.searched else ""
    yield TableBlock(
        "comparisons",
        compared,
        f"Against the {results.model(BEST_MEMBER).label.lower()}.",
        captions.COMPARISONS + untested,
    )


def with_telling_ends(comparisons: pd.DataFrame) -> pd.DataFrame:
    """The differences as text, so that an interval which just excludes zero is not printed as reaching it."""
    digits = list(map(telling_digits, comparisons["low"], comparisons["high"]))
    return comparisons.assign(
        **{name: list(map(decimal, comparisons[name], digits)) for name in ("difference", "low", "high")}
    )


def roc(study: Study) -> Iterator[Block | str]:
    results = study.results
    styles, keys = model_styles(results.models.values()), main_models(results)
    note = sentences(captions.ROC, captions.own_rows(results, keys))
    if len(results.classes) > MOST_CLASSES_DRAWN:
        yield f"Figures show the first {MOST_CLASSES_DRAWN} classes; the workbook has them all."
    for k in classes_drawn(results):
        curves, name = risk.marked_roc(results, keys, k), results.words.phrases[k]
        caption = f"ROC curves for {study.dataset.words.phrases[k]}"
        figure = roc_figure(curves, styles, name)
        yield plate(f"roc_{k + 1}", figure.update_layout(height=400), f"{caption}.", "" if k else note)
        if len(results.classes) == 2 and crowd_the_corner(curves):
            figure = roc_figure(curves, styles, name, corner=True)
            yield plate("roc_corner", figure, f"{caption}: the top left corner.")


def mistakes(study: Study) -> Iterator[Block | str]:
    results, drawings = study.results, []
    yield answers.mistakes_answer(results, results.in_use)
    keys = results.highlights[: None if results.sources else 4 if len(results.classes) <= 3 else 2]
    for number, key in enumerate(keys, 1):
        shares, counts = confusion(results, key, True), confusion(results, key)
        figure = confusion_figure(shares, counts, results.model(key).label, results.words)
        if len(results.classes) <= MOST_CLASSES_DRAWN:
            figure.update_layout(height=min(figure.layout.height, PAGE_HEIGHT // 2 - 30))
        drawings.append(drawing(f"confusion_{number}", figure, matrix_width(results)))
    note = sentences(captions.CONFUSION, answers.counting_note(results), contents.threshold_text(study))
    yield from plates("confusion", drawings, "Confusion matrices.", sentences(note, captions.own_rows(results, keys)))


def risks(study: Study) -> Iterator[Block | str]:
    results, styles, horizon = study.results, model_styles(study.results.models.values()), study.results.by_horizon
    usual = [results.in_use, results.headline, AGAINST, EARLY, BEST_MEMBER, results.baseline_key]
    keys = [key for key in dict.fromkeys(usual) if key in results.models][:4]
    of_calibration = sentences(
        with_horizon(captions.CALIBRATION, horizon),
        "Bars are 95% intervals." if results.evaluation.inference.intervals else "",
        answers.recalibration_note(results, keys[:2]),
    )
    fewer = results.evaluation.judging(*map(results.model, keys)) is not results.evaluation
    of_benefit = with_horizon(captions.DECISION_CURVE, horizon)
    if fewer:
        of_benefit += " Only patients whom all these models can judge count."
    for k in classes_drawn(results):
        outcome = study.dataset.words.phrases[k]
        yield answers.calibration_answer(results, results.in_use, k)
        figure = calibration_figure(calibration_curves(results, keys[:2], k), styles, outcome)
        yield plate(
            f"calibration_{k + 1}", figure, f"Calibration of the risk of {outcome}.", "" if k else of_calibration
        )
        fits = calibration_table(results, keys, k)
        note = answers.SLOPE_UNDEFINED if fits["slope"].isna().any() else ""
        caption = f"Calibration of the risk of {outcome}."
        yield TableBlock(f"calibration_table_{k + 1}", readable_calibration(fits), caption, note)
        curves, treat_all = risk.decision_curves(results, keys, k), risk.treat_all(results, k, keys)
        figure = decision_figure(curves, treat_all, styles, outcome)
        yield plate(f"decision_curve_{k + 1}", figure, f"Decision curves for {outcome}.", "" if k else of_benefit)


def bands(study: Study) -> Iterator[Block | str]:
    results = study.results
    if results.bands is None:
        return
    caption = f"Bands of the {results.risk_word} that {results.model(results.in_use).label} predicts."
    note = sentences(answers.bands_note(results), answers.counting_note(results))
    yield TableBlock("bands", answers.readable_bands(results, band_table(results)), caption, note)
    if study.dataset.follow_up is not None:
        yield plate(
            "band_curves", bands_figure(results, study.dataset), "Events over time in each band.", BANDS_CAPTION
        )
