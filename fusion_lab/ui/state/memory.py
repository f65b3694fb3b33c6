"""Roughly how much memory a visitor's work takes, so that a shared server can stay within its limit."""

from collections.abc import Iterator, Sequence

from fusion_lab.ui.state.runs import Runs, study_bytes
from fusion_lab.ui.state.work import Work

_READ_UPLOAD = 4  # a file of new patients, with what is read from it, takes about so many times its size


def bytes_held(works: Sequence[Work], runs: Runs) -> int:
    """Of these works and runs, with whatever they share counted once."""
    sources = {id(one.table): one for work in works for one in (work.source, work.refused) if one and one.data}
    studies = {id(work.study.training): work.study for work in works if work.study and not work.source.sample}
    for run in runs:
        studies.pop(id(run.study.training), None)
    entries = [*(work.entries for work in works), *(run.entries for run in runs)]
    uploads = {id(data): data for one in entries for data in _uploads_in(list(one.values()))}
    return (
        runs.nbytes
        + sum(source.nbytes for source in sources.values())
        + sum(map(study_bytes, studies.values()))
        + _READ_UPLOAD * sum(map(len, uploads.values()))
    )


def _uploads_in(entry: object) -> Iterator[bytes]:
    if isinstance(entry, bytes):
        yield entry
    elif isinstance(entry, tuple | list):
        for part in entry:
            yield from _uploads_in(part)
