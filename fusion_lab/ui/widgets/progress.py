"""Background work as a visitor sees it: a button, a progress bar with Cancel, then the result or the reason."""

from typing import Any

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.study.naming import non_default_settings
from fusion_core.study.remarks import about_sampling
from fusion_lab.text.phrases import weighted_count
from fusion_lab.ui.pages import PAGES, current_page
from fusion_lab.ui.server.jobs import Job, Task, pool_size, running_jobs, trouble
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.state.workspace import MANY, TRAINING
from fusion_lab.ui.widgets.actions import button, show_error, show_findings, show_message
from fusion_lab.ui.widgets.column_list import column_list
from fusion_lab.ui.widgets.controls import row
from fusion_lab.ui.widgets.text import note, say
from fusion_lab.work.timing import estimate


def watch(name: str, job: Job, uncollected: bool = False) -> None:
    """A running job's progress, which redraws the page when it ends; or why it gave no result.

    A job that ended while this page was being drawn has left something ``uncollected``, so the page is drawn again.
    """

    def has_preview() -> bool:
        return name == TRAINING and current_page().shows_results and workspace().provisional is not None

    previewed, crowd = has_preview(), running_jobs()
    eager = name == TRAINING and not previewed and crowd <= 2 and job.share < 0.2

    # Each look costs the server a little, so in a crowd everyone looks less often.
    @st.fragment(run_every=0.4 if eager else min(max(1.0, crowd / 8), 4.0))
    def bar() -> None:
        current = workspace().jobs.get(name)
        if not current or current.wait(0.8 if current.share > 0.8 else 0):  # near the end, catch the very moment
            st.rerun()
        if has_preview() and not previewed:
            st.rerun()
        waiting = trouble() if current.pooled else ""
        left = current.countdown.left if name != MANY and not waiting else None  # runs differ too much to go by
        done = f"{current.share:.0%}" + (f", {left.words} left" if left else "")
        st.progress(current.share, f"{current.label}… {done}. You may look at other pages meanwhile.")
        if waiting:
            note(f"{waiting} Waiting for that to be mended; your work is kept.", "warning")

    if job.running or uncollected or (job.result is not None and name == TRAINING):
        with row():
            place = st.container(width="stretch")
            # Outside the fragment, where a click during a change of page would be dropped.
            st.button("Cancel", key=f"cancel_{name}", on_click=lambda: _cancel(name))
        with place:
            bar()
    elif job.error:
        show_message(job.error, "serious", job.remedies)
    elif job.cancelled:
        note(f"{job.label} was cancelled. Nothing was lost.")


def _cancel(name: str) -> None:
    if job := workspace().jobs.get(name):
        job.cancel()


def is_training() -> bool:
    job = workspace().jobs.get(TRAINING)
    return job is not None and (job.running or job.result is not None)


def run_button(go_to_results: bool = False, with_findings: bool = False, with_list: bool = False) -> None:
    """Run, beside the time that it should take; or why the settings do not fit the table.

    The list of the strongest columns stands above it on any page, until it has been seen.
    """
    space = workspace()
    if with_list or space.source.has_unseen_columns:
        column_list(space.whole, space.answer)
    try:
        planned = space.planned()
    except FusionError as error:
        show_error(error, "This cannot be run yet.")
        return
    if with_findings:
        show_findings(finding for finding in space.dataset.findings if finding.severity == "serious")
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = button(
            "Run", "run", lambda: workspace().run(), type="primary", icon=":material/play_arrow:", width=130
        )
        time = f"Estimated time: {estimate(planned, pool_size()).words}."
        how = f"{weighted_count(len(space.recipe.members), 'base classifier')}, by {planned.validation.describe()}."
        said = (weighted_count(len(space.recipe.members), "base classifier"), space.recipe.validation.describe())
        others = [one for one in non_default_settings(space.dataset, space.recipe) if not one.startswith(said)]
        state = "The results are up to date." if space.up_to_date and not space.from_other_versions else time
        with st.container(width="stretch"):
            say(" ".join([how, *([f"With {'; '.join(others)}."] if others else []), state]), "caption")
    if (waiting := trouble()) and TRAINING not in space.jobs:
        note(f"{waiting} Nothing can be trained until that is mended.", "warning")
    if with_findings:
        show_findings([*planned.findings, *about_sampling(space.recipe.members, planned.training_rows)])
    if pressed and go_to_results:
        st.switch_page(PAGES["compare"].path)


def on_request(name: str, label: str, basis: object, work: Task, ask: str, unasked: bool = False) -> Any:
    """The result of ``work`` for this ``basis``, or None until there is one.

    The work starts when the button ``ask`` is pressed, or with ``unasked`` at once.
    """
    space = workspace()
    job = space.jobs.get(name)
    if job is not None and job.basis != basis:
        job.cancel()
        job = None
    place = st.empty()
    idle = job is None or (not job.running and job.result is None)
    if (unasked and job is None) or (idle and place.button(ask, key=f"start_{name}", type="primary")):
        space.start(name, label, work, basis)
        job = space.jobs[name]
        job.wait(0.3)
        place.empty()
    if job is None:
        return None
    if job.running or job.result is None:
        running = job.running
        watch(name, job)
        if running:
            return None
    return job.result
