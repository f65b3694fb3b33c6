"""``fusion-lab compare``."""

from argparse import Namespace
from importlib import import_module
from pathlib import Path
from typing import Any

from fusion_core.findings import FusionError
from fusion_core.study.ranks import Ranks, compare_studies
from fusion_core.study.storage import open_study, write_atomically
from fusion_core.study.study import Study
from fusion_lab.cli.outputs import check_outputs
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_table, say
from fusion_lab.text.ranks import COUNTS_NOTE, friedman_note, ranks_answer, readable_ranks, saved_name

_WRITERS = {".html": "ranks_html", ".docx": "ranks_docx", ".xlsx": "ranks_workbook", ".tex": "ranks_latex"}


def _opened(path: str) -> Study:
    try:
        return open_study(path)
    except FusionError as error:
        raise error if path in str(error) else FusionError(f'"{path}": {error}') from None


def _as_json(ranks: Ranks) -> dict[str, Any]:
    return {
        "studies": list(ranks.values.columns),
        "tables": list(ranks.by_table.columns),
        "measure": ranks.measure,
        "models": ranks.table.assign(values=ranks.values.to_numpy().tolist()).reset_index().to_dict("records"),
        "friedman": {"statistic": ranks.statistic, "p": ranks.p},
        "critical_difference": ranks.critical_difference,
        "findings": findings_json(ranks.findings),
    }


def run(arguments: Namespace) -> None:
    check_outputs(arguments)
    writer = _WRITERS.get(Path(arguments.report or "").suffix.lower())
    if arguments.report and not writer:
        raise FusionError(f'--report needs a name that ends in one of {", ".join(_WRITERS)}, not "{arguments.report}".')
    studies = [_opened(path) for path in arguments.studies]
    ranks = compare_studies(studies, arguments.measure, [saved_name(one) or one.name for one in studies])
    if arguments.json:
        print_json(_as_json(ranks))
    else:
        _print(ranks)
    if writer:
        content = getattr(import_module("fusion_lab.export.ranks"), writer)(ranks, studies)
        write_atomically(arguments.report, content.encode() if isinstance(content, str) else content)


def _print(ranks: Ranks) -> None:
    say(ranks_answer(ranks), friedman_note(ranks))
    numbers = {name: f"Run {number}" for number, name in enumerate(ranks.values.columns, 1)}
    print_table(readable_ranks(ranks).rename(columns=numbers))
    say(*(f"{number}: {name}" for name, number in numbers.items()))
    say(COUNTS_NOTE)
    print_findings(ranks.findings)
