"""A file of new patients: opening it, each row's prediction, and the external validation if it has outcomes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fusion_core.findings import Finding, FusionError, Remedy
from fusion_core.study.external import ExternalValidation
from fusion_core.study.prediction import Prediction
from fusion_core.study.study import Study
from fusion_core.tables import ReadOptions, read_new_rows
from fusion_core.tables.prepare.own_cohort import raw_columns
from fusion_core.tables.wording import counted, listed, quoted
from fusion_lab.figures.data import new_risks_figure
from fusion_lab.samples import SAMPLES
from fusion_lab.text.phrases import outcome_words
from fusion_lab.ui.server.serving import is_shared
from fusion_lab.ui.state.remedies import READING, mended_options
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import validation as validation_views
from fusion_lab.ui.views.prediction import (
    about_model,
    chosen_model,
    one_patient,
    predicting_model_menu,
    refitted,
    scored,
)
from fusion_lab.ui.views.reading import ANOTHER_WAY, reading_overrides
from fusion_lab.ui.views.study import class_menu, outcome_on_axis
from fusion_lab.ui.widgets.actions import fold_findings, show_findings, show_message
from fusion_lab.ui.widgets.controls import bound, button, number_box, uploader
from fusion_lab.ui.widgets.display import chart, csv_download, folded, table
from fusion_lab.ui.widgets.text import note, say

_ENTRY, _LEAVES = "new_file", " (it leaves your computer)"
_WANTED = "validated_on"  # by file name: True once it gave a validation, False once the visitor removed it


class _Upload(NamedTuple):
    """``joined`` has the name and bytes of further files of the same patients, which are matched ``on`` a column.

    Once it has ``validated`` the study, the validation of its name is its own, which reading it anew may replace.
    """

    name: str
    data: bytes
    options: ReadOptions = ReadOptions()
    joined: tuple[tuple[str, bytes], ...] = ()
    on: str | None = None
    validated: bool = False


def _upload() -> _Upload | None:
    return workspace().entries.get(_ENTRY)


def _take(name: str, data: bytes) -> None:
    workspace().set_entries({_ENTRY: _Upload(name, data)})
    workspace().set_views({"new_row": None})


def _change(**changes: Any) -> None:
    if upload := _upload():
        workspace().set_entries({_ENTRY: upload._replace(**changes)})


def _join(name: str, data: bytes) -> None:
    if upload := _upload():
        _change(joined=(*(one for one in upload.joined if one[0] != name), (name, data)))


def _mend(remedy: Remedy) -> None:
    if upload := _upload():
        _change(options=mended_options(upload.options, remedy))


def _about_the_file(findings: Iterable[Finding]) -> list[Finding]:
    """Keep only the remedies that read the new file again. Any other would change the study."""
    return [replace(one, remedies=tuple(fix for fix in one.remedies if fix.action in READING)) for one in findings]


def _set_wanted(name: str, wanted: bool) -> None:
    space = workspace()
    space.set_entries({_WANTED: {**space.entries.get(_WANTED, {}), name: wanted}})


def _forget(name: str, validated: bool) -> None:
    """Close the file on show, and with it the validation that it gave, if it gave one."""
    space = workspace()
    if (upload := _upload()) and upload.name == name:
        space.set_entries({_ENTRY: None})
    if not validated:
        return
    _set_wanted(name, False)
    if space.study:
        space.record(validations=tuple(one for one in space.study.extras.validations if one.name != name))


def left_behind(study: Study) -> list[str]:
    """The files that validated an earlier run of this table, and have not validated this one."""
    space, table = workspace(), study.dataset.table.name
    earlier = (run.study for run in space.runs if run.study.dataset.table.name == table)
    wanted = {one.name: True for other in earlier for one in other.extras.validations}
    wanted |= space.entries.get(_WANTED, {})
    held = {one.name for one in study.extras.validations}
    return [name for name, still in wanted.items() if still and name not in held]


def from_file(study: Study) -> None:
    top = st.container(gap="xsmall")
    pictures, side = st.columns([10, 3], gap="medium")
    with top:
        upload = _upload()
        prediction = _predicted(study, upload) if upload else None
    kept, upload = _kept_validations(), _upload()
    if upload:
        validation = kept.get(upload.name) if prediction and prediction.rows.cohort is not None else None
        findings = _about_the_file(validation.findings if validation else prediction.findings if prediction else ())
    else:  # as after opening a saved study: there is no file to read again
        validation = kept.get(workspace().views.get("kept_validation", ""), next(reversed(kept.values()), None))
        findings = [replace(one, remedies=()) for one in (validation.findings if validation else ())]
    if (shown := upload or validation) is None:
        _invitation(study, top, pictures)
        about_model(study)
        return
    with top:
        show_findings([one for one in findings if one.severity == "serious"], apply=_mend)
    with side:
        of_class = class_menu(study.results) if validation else 0
        _controls(study, shown.name, kept, validation is not None)
    if validation:
        validation = validation_views.opening(validation, study, of_class, top, pictures)
    elif prediction:
        _opening(prediction, shown.name, top, pictures)
    with pictures:
        show_findings([one for one in findings if one.severity == "warning"], apply=_mend)
    if validation:
        validation_views.details(validation, study, of_class)
    if prediction:
        _each_row(prediction, folding=validation is not None)
    fold_findings([one for one in findings if one.severity == "info"], "Notes on the file", apply=_mend)
    if upload and (overrides := folded(ANOTHER_WAY, "new_overrides")).open:
        with overrides:
            columns = list(study.dataset.features.columns)
            reading_overrides(upload.data, upload.options, "read_new", lambda new: _change(options=new), columns)
    about_model(study)


def _kept_validations() -> dict[str, ExternalValidation]:
    study = workspace().study
    return {one.name: one for one in study.extras.validations} if study else {}


def _predicted(study: Study, upload: _Upload) -> Prediction | None:
    """The upload's prediction; or None, with the reason shown. Its validation is kept with the study."""
    space, (name, data, options, joined, on, _) = workspace(), upload
    read = partial(read_new_rows, data, name, study.dataset, options, joined, on)
    prediction = validation = None
    try:
        rows = space.memo("new_rows", (study.dataset, name, data, options, joined, on), read)
        if (predictor := refitted(study)) is None:
            return None
        prediction = scored(predictor, rows, chosen_model(study.results), "scored_file")
        if rows.cohort is not None:  # always of the model in use, so that the menu cannot pick a luckier model
            judge = partial(predictor.validate, rows, None, name, options, [one for one, _ in joined])
            validation = space.memo("validation", (study.results, rows), judge)
    except FusionError as error:
        remedies = [one for one in error.remedies if one.action in READING]
        show_message(f"{name} was not scored. {error}", "serious", remedies, apply=_mend)
    if validation and not upload.validated:
        own_name = validation.name_among(_kept_validations().values())
        _change(name=own_name, validated=True)
        if own_name != name:
            return _predicted(study, upload._replace(name=own_name, validated=True))
    if validation and _kept_validations().get(name) is not validation:
        space.record(validation=validation)
        _set_wanted(name, True)
    return prediction


def _invitation(study: Study, top: DeltaGenerator, below: DeltaGenerator) -> None:
    dataset, results = study.dataset, study.results
    wanted = f"risk of {outcome_words(results)}" if len(results.classes) == 2 else "class"
    outcome = listed([quoted(name) for name in (dataset.target, dataset.time_from, dataset.time_column) if name])
    with top:
        say(
            f"Open a file of new {dataset.words.who}s for each one's {wanted}. If it has {outcome} too, you also see "
            "whether the model holds on them. From another place or time, that is an external validation.",
            "verdict",
        )
    sample = SAMPLES.get(workspace().source.sample or "")
    if sample and sample.outside and dataset.table is workspace().source.table:
        outside = SAMPLES[sample.outside]
        with below.container(horizontal=True, vertical_alignment="center"):
            take = partial(_take, outside.path.name, outside.path.read_bytes())
            button("Validate on the outside cohort", "outside_cohort", take, type="primary")
            say(f"{outside.story} Source: {outside.credit}", "caption")
    with below:
        uploader(f"A file of new {dataset.words.who}s" + (_LEAVES if is_shared() else ""), "new_patients", _take)
        label = "Columns are matched by name: download an empty file that has them"
        csv_download(dataset.table.frame[raw_columns(dataset)].head(0), "new_patients", label, plain=True)


def _controls(study: Study, shown: str, kept: dict[str, ExternalValidation], validated: bool) -> None:
    """``shown`` names the file on show."""
    upload, leaves = _upload(), _LEAVES if is_shared() else ""
    uploader(f"Another file{leaves}", "new_patients", _take)
    if upload and (study.dataset.sources or study.dataset.table.joined):
        uploader(f"More sources of these patients{leaves}", "new_join", _join, several=True)
    if upload and upload.joined:
        say(f"Joined: {listed([name for name, _ in upload.joined])}.", "caption")
        names = [column.name for column in study.dataset.columns if column.role in ("id", "group")]
        look = {"options": list(dict.fromkeys(filter(None, [upload.on, *names]))), "accept_new_options": True}
        look |= {"index": None, "placeholder": "Work it out"}
        bound(st.selectbox, "Joined on", "new_join_on", upload.on, lambda on: _change(on=on), **look)
    predicting_model_menu(study.results)
    if set(kept) - ({shown} if validated else set()):

        def show(name: str | None) -> None:
            workspace().set_entries({_ENTRY: None})
            workspace().set_views({"kept_validation": name})

        value = shown if validated else None
        look = {"options": list(kept)} | ({} if value else {"index": None})
        bound(st.selectbox, "Validations kept with the study", "kept_validation", value, show, **look)
    if validated:
        say("This validation is kept with the study, for its file and its report.", "caption")
    button(
        "Remove this file", "forget_new", partial(_forget, shown, validated), type="tertiary", icon=":material/close:"
    )


def _opening(prediction: Prediction, name: str, top: DeltaGenerator, below: DeltaGenerator) -> None:
    """How many rows got which label; or of a file of one patient, that patient's answer."""
    if len(prediction.labels) == 1:
        with below:
            say(f"{name}: 1 row scored.", "caption")
            one_patient(prediction, 0)
        return
    results, label = prediction.predictor.study.results, prediction.decider.model.label
    of_class = 0 if len(results.classes) == 2 else int(np.bincount(prediction.labels).argmax())
    called, warned = (prediction.labels == of_class).sum(), sum(map(bool, prediction.warnings))
    check = f"; {counted(warned, 'row')} below {'has' if warned == 1 else 'have'} a warning" if warned else ""
    with top:
        say(
            f"{name}: {counted(len(prediction.labels), 'row')} scored, and {label} predicts "
            f"{outcome_words(results, of_class)} for {called:,} of them{check}.",
            "verdict",
        )
    with below:
        chart(new_risks_figure(prediction.risks[:, of_class], outcome_on_axis(of_class)), "new_risks")


def _each_row(prediction: Prediction, folding: bool) -> None:
    """The table of predictions, and one row's reasons, which wait to be asked for under a validation."""
    if folding:
        st.subheader("Each row's prediction", anchor=False)
    listing = workspace().memo("listed", prediction, lambda: prediction.table(details=prediction.votes.shape[1] > 1))
    # On screen an answer's row and note stand beside it. The download keeps the order of the command line.
    (row, remark), given = listing.columns[-2:], list(listing.columns[:-2])
    after = len(prediction.rows.ids.columns) + len(prediction.risks[0]) + 2
    order = [row, *given[:after], *([remark] if any(prediction.notes) else []), *given[after:]]
    table(listing, "predictions", placeholder="", column_order=order if listing.columns.is_unique else None)
    place = folded("Why? One of these rows", "one_new_row") if folding else None
    if not (place.open if place else len(listing) > 1):
        return
    with place or st.container():
        numbers = prediction.rows.features.index
        first, last = int(numbers.min()), int(numbers.max())
        chosen = number_box("Why? This row of the file", "new_row", (first, last), first, width=280)
        if chosen not in numbers:
            note(f"Row {chosen:,} of the file was not scored.")
            return
        position = int(np.flatnonzero(numbers == chosen)[0])
        say("; ".join(f"{name}: {cell}" for name, cell in prediction.rows.ids.iloc[position].items()), "strong")
        one_patient(prediction, position)
