"""The parts of the Runs page that make runs and manage them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

import streamlit as st

from fusion_core.findings import FusionError
from fusion_core.fusion.rules import RULES
from fusion_core.metrics.intervals import decimal
from fusion_core.tables.wording import listed, quoted
from fusion_core.training.splits import SCHEMES
from fusion_lab.samples import SAMPLES
from fusion_lab.ui.pages import PAGES, link
from fusion_lab.ui.server.jobs import pool_size
from fusion_lab.ui.server.serving import is_shared
from fusion_lab.ui.state.runs import LONGEST_NAME, MOST_RUN_BYTES, MOST_RUNS, KeptRun
from fusion_lab.ui.state.sample_cache import sample_table
from fusion_lab.ui.state.training import for_any_table
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.state.workspace import MANY
from fusion_lab.ui.widgets.column_list import column_list
from fusion_lab.ui.widgets.controls import bound, button, row, uploader
from fusion_lab.ui.widgets.progress import watch
from fusion_lab.ui.widgets.text import as_label, note, say


def batch_progress() -> bool:
    """How far the runs have come, and why any of them failed. It tells whether they are still being made."""
    space, job = workspace(), workspace().jobs.get(MANY)
    running = job is not None and (job.running or bool(space.batch and space.batch.finished))
    if job and job.cancelled and space.batch:
        note(f"Cancelled after {space.batch.made} of {space.batch.total} runs. Those that had ended are kept.")
    elif job:
        watch(MANY, job, uncollected=running)
    for failure in space.batch.failures if space.batch else ():
        note(failure, "warning")
    if space.runs.dropped:
        note(f"To stay within the limit, the oldest runs were removed: {'; '.join(space.runs.dropped)}.", "warning")
    return running and not (job and job.cancelled)


def _ticks(label: str, key: str, options: dict[str, str], usual: list[str]) -> list[str]:
    kept = [one for one in workspace().on_runs.get(key, usual) if one in options]
    look = {"options": list(options), "format_func": options.get, "selection_mode": "multi"}
    return bound(st.pills, label, key, kept, lambda new: workspace().set_on_runs({key: new}), **look)


def _sizes_box() -> None:
    def change(typed: str) -> None:
        sizes = re.sub(r"(?<=\d),(?=000\b)", "", typed).replace(",", " ").split()  # 1,000 is one number
        if not all(size.isdecimal() and len(size) < 8 and size[0] != "0" for size in sizes):
            raise FusionError("Type whole numbers with spaces between them, such as 100 200 1000.")
        workspace().set_on_runs({"many_sizes": sorted(set(map(int, sizes)))})

    typed = " ".join(map(str, workspace().on_runs.get("many_sizes", [])))
    label = "Or, for a learning curve, numbers of training rows"
    bound(st.text_input, label, "many_sizes", typed, change, placeholder="100 200 1000", width=420)


def run_many() -> None:
    space = workspace()
    st.subheader("Run many at once", anchor=False)
    own, labels, seen = space.own_tables(), {}, Counter[str]()
    for key, source in own.items():
        seen[source.title] += 1
        labels[key] = as_label(source.title if seen[source.title] == 1 else f"{source.title} ({seen[source.title]})")
    tables = _ticks(
        "Tables, each studied on its own",
        "many_tables",
        labels | {key: one.title for key, one in SAMPLES.items()},
        [space.source.identity],
    )
    sources = [own.get(key) or sample_table(key) for key in tables]
    offered = {
        key: scheme.label
        for key, scheme in SCHEMES.items()
        if "until" not in scheme.options and (not scheme.needs or any(scheme.suits(s.whole.cohort) for s in sources))
    }
    recipe = for_any_table(space.recipe, space.whole)
    schemes: Sequence[str | int] = space.on_runs.get("many_sizes", [])
    if not schemes:
        schemes = _ticks("Validation schemes", "many_schemes", offered, [recipe.validation.scheme])
    _sizes_box()
    if sources == [space.source] and not space.fuses_scores:
        recipe = space.recipe

    for number, source in enumerate(sources):
        if source.has_unseen_columns:
            say(f"In {source.title}, to predict {quoted(source.whole.target)}:", "strong")
            column_list(source.whole, partial(space.answer_for, source), f"many_{number}")

    count = len(tables) * len(schemes)
    busy = MANY in space.jobs and space.jobs[MANY].running
    with row("center"):
        look = {"type": "primary", "icon": ":material/play_arrow:", "disabled": busy}
        button(
            f"Run all {count}" if count > 1 else "Run",
            "run_many",
            lambda: workspace().run_many(sources, schemes),
            **look,
        )
        members, rules = (
            [one.label for one in (*recipe.members, *recipe.rivals)],
            (RULES[key].label for key in recipe.rules),
        )
        lines = [
            f"Classifiers: {listed(members) if len(members) > 12 else ', '.join(members)}.",
            f"Rules: {', '.join(rules)}.",
        ]
        if outcomes := [f"{quoted(one.whole.target)} in {one.title}" for one in sources if not one.sample]:
            lines.insert(0, f"To predict: {', '.join(outcomes)}. For another outcome, open the table on Data.")
        if 0 < count <= MOST_RUNS and not busy:
            basis = sources, schemes, space.recipe, len(space.runs)
            time = space.memo("many", basis, lambda: space.plan_many(sources, schemes).duration(pool_size()))
            lines.append(f"Estimated time: {time.words}.")
        say("\n".join(lines), "caption")
        link("setup", "Change them")
    leaves = " (they leave your computer)" if is_shared() else ""
    uploader(f"Add your own tables, or saved studies{leaves}", "more_runs", _add, several=True)


def _add(name: str, data: bytes) -> None:
    """Take an upload on Runs. A table is ticked for the next batch, in place of one of its name that has been run."""
    space = workspace()
    if added := space.add_to_runs(name, data):
        outdated = {run.source.identity for run in space.runs if run.source.title == added.title}
        ticked = [key for key in space.on_runs.get("many_tables", []) if key not in outdated]
        space.set_on_runs({"many_tables": list(dict.fromkeys([*ticked, added.identity]))})


def run_list() -> None:
    space = workspace()
    if not space.runs and not space.runs.tables:
        return
    st.subheader("Your runs", anchor=False)
    with st.container(gap="xsmall"):
        for run in space.runs:
            _line(run, space.is_open(run))
    if space.runs.tables:
        button("Remove the added tables", "remove_tables", lambda: workspace().remove_tables(), type="tertiary")
    say(
        f"Runs are held in memory only: to keep one, open it and save it. Past {MOST_RUNS} runs or "
        f"{MOST_RUN_BYTES // 2**20} MB the oldest go; {space.runs.nbytes / 2**20:,.0f} MB are in use.",
        "caption",
    )


def _line(run: KeptRun, in_use: bool) -> None:
    key, hidden = f"run_{run.number}", {"label_visibility": "collapsed"}
    results = run.study.results
    with st.container(horizontal=True, vertical_alignment="center"):
        bound(
            st.checkbox,
            "Rank",
            f"{key}_ranked",
            run.compared,
            lambda on: workspace().change_run(run.number, compared=on),
        )
        name, rename = workspace().runs.names[run.number], partial(workspace().rename_run, run.number)
        bound(st.text_input, "Name", f"{key}_name", name, rename, max_chars=2 * LONGEST_NAME, **hidden)
        with st.container(width=170):
            auc = decimal(results.table.loc[results.headline, "auc"])
            say(f"{results.model(results.headline).label}: AUC {auc}", "caption")
        if button("In use" if in_use else "Open", f"{key}_open", lambda: workspace().return_to(run.number), width=80):
            st.switch_page(PAGES["compare"].path)
        button("Remove", f"{key}_remove", lambda: workspace().remove_run(run.number), type="tertiary")
