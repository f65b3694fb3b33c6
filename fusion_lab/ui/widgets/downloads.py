"""Downloads, each named after the table and the run that it is from.

Streamlit serves a download to whoever has its address. So on a shared server, and whenever it takes long, a file is
built in the background and sent down the visitor's own connection, in pieces.
"""

import hashlib
import json
import re
import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st
from cachetools import cached

from fusion_core.study.storage import SUFFIX, study_to_bytes
from fusion_core.training.workers import Progress
from fusion_lab.ui.pages import current_page
from fusion_lab.ui.server.serving import is_shared
from fusion_lab.ui.state.visitors import workspace
from fusion_lab.ui.widgets.progress import is_training, watch
from fusion_lab.ui.widgets.scripts import answer_of, run_script
from fusion_lab.ui.widgets.text import note

PIECE_BYTES = 8 * 2**20
_FILES_KEPT = 3  # of those that were sent, for a second click
_LONGEST_STEM = 70  # characters, which keeps a name in any alphabet within a file system's 255 bytes
_SUFFIX = re.compile(r"\.(csv|tsv|txt|tab|data?|xls[xmb]?|ods|arff|z?sav|dta|sas7bdat|xpt|gz|zip)\b", re.IGNORECASE)


def subject() -> dict[str, str]:
    """The table and the run that this page is about, as far as it is about one."""
    page = current_page()
    if page.group == "Learn" or page.key == "runs":
        return {}
    space = workspace()
    if page.shows_results and space.study:
        return {"Table": space.study.dataset.table.name, "Run": space.runs.name_of(space.study)}
    return {"Table": space.source.title}


def file_stem(text: str) -> str:
    """Words as part of a file's name. A long one is cut, and stays different from others that were.

    >>> file_stem("age<65.csv, 10 folds")
    'age_lt_65_10_folds'
    """
    spelt = _SUFFIX.sub("", text).replace("<", " lt ").replace(">", " gt ")
    stem = "_".join(re.findall(r"[^\W_]+(?:[.-][^\W_]+)*", spelt)) or "table"
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return stem if len(stem) <= _LONGEST_STEM else f"{stem[: _LONGEST_STEM - 7]}_{digest}"


def download_name(ending: str) -> str:
    """A file's name: this page's table and run, then ``ending``, such as "report.html" or ".fusion"."""
    if not (about := subject()):
        return ending
    table = file_stem(about["Table"])
    run = file_stem(about.get("Run", about["Table"]))
    stem = run if run.startswith(table[:30]) else file_stem(f"{table[:30]} {run}")
    return stem + ("_" if not ending.startswith(".") else "") + ending


def download(label: str, build: Callable[[], bytes], file_name: str, **look: Any) -> None:
    """A button that builds its file only when clicked, and once however often it is clicked meanwhile."""
    look = {"icon": ":material/download:", "key": f"download_{file_name}", **look}
    if is_shared():
        st.button(label, on_click=lambda: _order(file_name, lambda _: build(), None), **look)
    else:
        once = cached({}, condition=threading.Condition())(lambda: build())
        st.download_button(label, once, file_name, on_click="ignore", **look)


def long_download(label: str, build: Callable[[Progress], bytes], file_name: str, basis: object, **look: Any) -> None:
    """A download with a progress bar. It is built once for as long as ``basis``, what it depends on, stays equal."""
    look = {"icon": ":material/download:", "key": f"download_{file_name}", **look}
    job = workspace().jobs.get(_job_of(file_name))
    building = job is not None and job.running and job.basis == (basis,)
    st.button(label, on_click=lambda: _order(file_name, build, (basis,)), **{**look, "disabled": building})
    if job and building and look.get("type") != "tertiary":
        watch(_job_of(file_name), job)


def save_study_button(label: str, **look: Any) -> None:
    """Download the study on show as a file, and note that its run is saved."""
    space = workspace()
    study = space.study
    assert study is not None
    views = space.runs.views_to_save(study, space.views)
    long_download(
        label, lambda _: study_to_bytes(replace(study, views=views)), download_name(SUFFIX), (study, views), **look
    )


def save_reminder() -> None:
    """Beside the name of a run that no file holds: that it is not saved, and the button that saves it."""
    space = workspace()
    if space.shows_unsaved_study and not is_training():
        save_study_button("Not saved. Save", key="save_now", type="tertiary", icon=":material/save:")


def _job_of(file_name: str) -> str:
    return f"download_{file_name}"


def _order(file_name: str, build: Callable[[Progress], bytes], basis: object) -> None:
    """Without a ``basis``, the file is not kept once it has been sent."""
    space, name = workspace(), _job_of(file_name)
    job = space.jobs.get(name)
    usable = job is not None and job.basis == basis and (job.running or (basis and job.result is not None))
    if not usable:
        space.start(name, "Preparing the file", lambda _, progress: build(progress), basis, pooled=False)
    if not usable or file_name not in space.ordered:
        space.ordered[file_name] = secrets.token_hex(8)
    wanted = {_job_of(one) for one in space.ordered}
    for old in [one for one in space.jobs if one.startswith(_job_of("")) and one not in wanted][:-_FILES_KEPT]:
        del space.jobs[old]
    if not space.jobs[name].wait(0.1) and basis is None:
        st.toast("Preparing the file. It will download when it is ready.", icon=":material/download:")


def deliver() -> None:
    """Send the files that were ordered, as they become ready. The shell calls this on every page."""
    space = workspace()
    for file_name in list(space.ordered):
        job = space.jobs.get(_job_of(file_name))
        if job is None or not (job.running or job.result is not None):
            del space.ordered[file_name]
            if job and job.error:
                note(f"{file_name} was not made. {job.error}", "serious")
    if space.ordered:
        building = any(space.jobs[_job_of(file_name)].running for file_name in space.ordered)
        with st.container(key="hidden_parcels"):
            st.fragment(_send, run_every=0.5 if building else None)()


def _send() -> None:
    space = workspace()
    for file_name, parcel in list(space.ordered.items()):
        job = space.jobs.get(_job_of(file_name))
        if job is None or (not job.running and job.result is None):
            st.rerun()
        if job.running:
            continue
        key, pieces = f"parcel_{parcel}", max(1, -(-len(job.result) // PIECE_BYTES))
        if (piece := int(answer_of(key, "received") or 0)) < pieces:
            head = json.dumps({"id": parcel, "name": file_name, "piece": piece, "pieces": pieces}).encode()
            run_script(
                "parcel", key, head + b"\n" + job.result[piece * PIECE_BYTES : (piece + 1) * PIECE_BYTES], "received"
            )
            continue
        space.ordered.pop(file_name, None)
        if file_name.endswith(SUFFIX):
            ((study, _),) = job.basis
            space.mark_saved(study)
        if job.basis is None:
            space.jobs.pop(_job_of(file_name), None)
    if not space.ordered:
        st.rerun()
