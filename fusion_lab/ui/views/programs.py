"""The offer on Data to fuse other programs' outputs as they are."""

from dataclasses import replace
from functools import partial

import streamlit as st

from fusion_core.findings import Finding, FusionError
from fusion_core.tables import Dataset, make_dataset, propose_given
from fusion_core.tables.wording import named
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.views import choices
from fusion_lab.ui.widgets.actions import show_error
from fusion_lab.ui.widgets.controls import button, row
from fusion_lab.ui.widgets.text import note, say


def programs_offer(dataset: Dataset, finding: Finding) -> None:
    """One press fuses them. If their values would be refused, the cause stands in its place."""
    proposed = workspace().memo("programs", dataset, lambda: propose_given(dataset))

    def refusal() -> FusionError | None:
        try:
            make_dataset(dataset.table, replace(dataset.choices, target=dataset.target, given=proposed))
        except FusionError as error:
            return error
        return None

    with st.container(gap="xsmall"):
        note(finding.message, finding.severity)
        error = workspace().memo("programs_refused", dataset, refusal)
        if error is None:
            fuse = partial(choices.about_outcome, given=proposed, sources={})
            button("Fuse them untouched", "use_given", fuse, icon=":material/merge:")
        else:
            show_error(error)


def programs_in_use(dataset: Dataset) -> None:
    with row("center"):
        with st.container(width="stretch"):
            say(f"The outputs of {named(dataset.given)} are fused as they are.")
        stop = partial(choices.choose, given={}, trained_here=None)
        button("Train classifiers instead", "drop_given", stop, type="tertiary")
