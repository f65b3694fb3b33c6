"""What the parts of the Predict page share: the refitted model, and one patient's answer with its reasons."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from fusion_core.analysis.models import AGAINST
from fusion_core.analysis.results import Results
from fusion_core.study.prediction import Prediction, Predictor
from fusion_core.study.study import Study
from fusion_core.tables import NewRows
from fusion_core.tables.spelling import short_number
from fusion_core.tables.wording import counted, quoted
from fusion_lab.figures.contributions import contribution_steps, contributions_figure
from fusion_lab.text.phrases import outcome_words
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views.decision import how_decided, source_by_source
from fusion_lab.ui.views.study import labels_of, outcome_on_axis
from fusion_lab.ui.widgets.controls import one_of, switch
from fusion_lab.ui.widgets.display import chart, csv_download, folded
from fusion_lab.ui.widgets.progress import on_request
from fusion_lab.ui.widgets.text import note, say

_MODEL = "predicting_model"
_NOT_CAUSES = "They are not causes: changing a value need not change the true risk."


def _offered(results: Results) -> list[str]:
    return [
        key for key, model in results.models.items() if model.has_scores and (key != AGAINST or key == results.in_use)
    ]


def chosen_model(results: Results) -> str:
    """The key that ``model_menu`` shows, for what stands above the menu."""
    key = workspace().views.get(_MODEL)
    return key if key in _offered(results) else results.in_use


def predicting_model_menu(results: Results) -> None:
    one_of("Model", _MODEL, labels_of(results, _offered(results)), results.in_use)


def _advised_instead(study: Study, key: str) -> str:
    advised = study.advice.model
    if advised is None or advised in (key, study.results.in_use):
        return ""
    return f"Compare advises {study.results.model(advised).label} instead, and has a button to use it."


def about_model(study: Study) -> None:
    results = study.results
    model = results.model(chosen_model(results))
    parts = [
        f"{model.label} is refitted on all {counted(len(study.dataset.labels), 'row')} of the study.",
        "Its probabilities are calibrated on those rows." if model.calibrated else "",
        _advised_instead(study, model.key),
        results.threshold_note if results.threshold.mode != "own" else "",
        "This is research output, not a validated medical device.",
    ]
    say(" ".join(filter(None, parts)), "caption")


def refitted(study: Study) -> Predictor | None:
    """The study's members fitted on all rows, or None meanwhile."""
    basis = study.training, study.members
    fitted = on_request("refit", "Refitting on all rows", basis, partial(Predictor.fit, study), "Refit", unasked=True)
    return fitted and replace(fitted, study=study)


def scored(predictor: Predictor, rows: NewRows, model: str, name: str) -> Prediction:
    # Keeping a validation makes another Study with the same results, which must not score the rows again.
    return workspace().memo(name, (predictor.study.results, rows, model), lambda: predictor.score(rows, model))


def _of_class(prediction: Prediction, position: int) -> int:
    """The positive class of two, or else the predicted one."""
    return 0 if prediction.risks.shape[1] == 2 else int(prediction.labels[position])


def patient_answer(prediction: Prediction, position: int) -> str:
    if not prediction.heard[position]:
        model = prediction.decider.model.label
        return f"{model} cannot answer, as a value that it needs is missing. Give that, or choose another model."
    results, of_class = prediction.predictor.study.results, _of_class(prediction, position)
    risk, label = prediction.risks[position, of_class], results.words.phrases[prediction.labels[position]]
    shown = "under 0.1%" if risk < 0.0005 else "over 99.9%" if risk >= 0.9995 else f"{risk:.1%}"
    said = f"{prediction.decider.model.label} predicts {label}"
    band = f" Band: {prediction.bands[position]}." if prediction.bands and prediction.bands[position] else ""
    return f"{said}, and puts the risk of {outcome_words(results, of_class)} at {shown}.{band}"


def one_patient(prediction: Prediction, position: int) -> None:
    """The answer, what to know about it, why it is so, and how the model worked it out."""
    results, decider = prediction.predictor.study.results, prediction.decider
    row = prediction.opinions.of_rows([position])
    with st.container(gap="xsmall"):
        say(patient_answer(prediction, position), "verdict")
        for text in filter(None, (prediction.warnings[position], prediction.notes[position])):
            note(text, "warning")
    stepwise = source_by_source(results, decider, row, _of_class(prediction, position))
    if prediction.heard[position] and decider.model.key != AGAINST:
        _reasons(prediction, position, stepwise)
    risks = zip(results.classes, prediction.risks[position], strict=True)
    say(f"{', '.join(f'P({name}) = {risk:.3f}' for name, risk in risks)}. {_votes(prediction, position)}", "caption")
    if not stepwise and (working := folded("How the model worked it out", "working")).open:
        with working:
            how_decided(results, decider, row)


def _votes(prediction: Prediction, position: int) -> str:
    votes = prediction.votes.iloc[position].dropna()
    if votes.nunique() > 1:
        said = "; ".join(f"{quoted(str(label))}: {', '.join(part.index)}" for label, part in votes.groupby(votes))
        return f"The base classifiers disagree. {said}."
    every = "Both" if len(votes) == 2 else f"All {len(votes)}"
    return f"{every} base classifiers say {quoted(votes.iloc[0])}." if len(votes) > 1 else ""


def _reasons(prediction: Prediction, position: int, stepwise: bool) -> None:
    """Shapley contributions. Under the steps of the sources, they open on the columns."""
    of_class = _of_class(prediction, position)
    by_source = False
    if len(set(prediction.decider.chosen.sources)) > 1:
        ways = ["Columns", "Sources"] if stepwise else ["Sources", "Columns"]
        by_source = switch("Why? What moved the risk, by", "reasons_by", ways) == "Sources"
    with st.spinner("Working out what moved the risk"):
        basis = prediction, position, by_source
        found = workspace().memo("reasons", basis, lambda: prediction.explain([position], of_class, by_source))
    values = {} if by_source else {str(n): _spelt(cell) for n, cell in prediction.rows.features.iloc[position].items()}
    start = "With no source" if by_source else "Average in the study"
    steps = contribution_steps(found, start, values, prediction.predictor.study.dataset.label_of)
    chart(contributions_figure(steps, outcome_on_axis(of_class)), "contributions")
    say(f"What moved the model's answer, in percentage points (Shapley contributions). {_NOT_CAUSES}", "caption")
    parts = {"baseline": found.baseline.iloc[0], **found.values.iloc[0].rename("why({})".format)}
    csv_download(pd.DataFrame({"Part": list(parts), "Contribution": list(parts.values())}), "contributions")


def _spelt(cell: str | float) -> str:
    return cell if isinstance(cell, str) else "unknown" if pd.isna(cell) else short_number(cell)
