"""The files that a command writes: checked before any training, and each written whatever becomes of the others."""

import secrets
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from fusion_core.findings import FusionError
from fusion_core.study.storage import study_to_bytes, write_atomically
from fusion_core.study.study import Study


def _export(module: str) -> Any:
    """Loaded only when asked for, as the exports bring the charting libraries with them."""
    return import_module(f"fusion_lab.export.{module}")


def _report(study: Study, arguments: Namespace) -> bytes:
    if arguments.report.lower().endswith(".docx"):
        return _export("word").report_docx(study, arguments.report_rows)
    return _export("report").report_html(study, arguments.report_rows).encode()


_CONTENT: dict[str, Callable[[Study, Namespace], bytes]] = {
    "save": lambda study, _: study_to_bytes(study),
    "report": _report,
    "workbook": lambda study, _: _export("workbook").workbook_bytes(study),
    "script": lambda study, _: _export("script").script_text(study).encode(),
    "calculator": lambda study, _: _export("calculator").calculator_html(study).encode(),
}


def _asked(arguments: Namespace) -> dict[str, str]:
    return {flag: name for flag in _CONTENT if (name := getattr(arguments, flag, None)) is not None}


def check_outputs(arguments: Namespace) -> None:
    given = vars(arguments)
    inputs = [given.get("file"), given.get("study"), *given.get("join", ()), *given.get("studies", ())]
    taken = {Path(name).resolve() for name in inputs if name}
    for flag, name in _asked(arguments).items():
        path = Path(name).resolve()
        if path in taken:
            raise FusionError(f'--{flag} would overwrite "{name}", which this command also uses. Choose another name.')
        if path.is_dir() or not path.parent.is_dir():
            raise FusionError(f'--{flag} needs a file name in a folder that exists, not "{name}".')
        probe = path.with_name(f".fusion-lab-{secrets.token_hex(8)}")
        try:
            probe.touch(exist_ok=False)  # on Windows, tempfile retries for ever in a folder that it may not write to
            probe.unlink()
        except OSError as error:
            raise FusionError(f'--{flag} cannot write "{name}": {error.strerror}. Choose another folder.') from None
        taken.add(path)


def write_outputs(arguments: Namespace, study: Study) -> None:
    """Write every file that can be written, then raise if any could not."""
    failures = []
    for flag, name in _asked(arguments).items():
        try:
            write_atomically(name, _CONTENT[flag](study, arguments))
        except FusionError as error:
            failures.append(f"--{flag} was not written. {error}")
    if failures:
        raise FusionError(" ".join(failures))


@contextmanager
def outputs_written(arguments: Namespace, study: Study) -> Iterator[None]:
    """Write the files, then let the block print the results even if one of them failed."""
    try:
        write_outputs(arguments, study)
    except FusionError:
        yield
        raise
    yield
