"""``fusion-lab compare``."""

from argparse import Namespace
from typing import Any

from fusion_core.findings import FusionError
from fusion_core.study.ranks import Ranks, compare_studies
from fusion_core.study.storage import open_study
from fusion_core.study.study import Study
from fusion_lab import standings
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_table, say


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
    ranks = compare_studies([_opened(path) for path in arguments.studies], arguments.measure)
    if arguments.json:
        print_json(_as_json(ranks))
        return
    say(standings.ranks_answer(ranks), standings.friedman_note(ranks))
    numbers = {name: f"Run {number}" for number, name in enumerate(ranks.values.columns, 1)}
    print_table(standings.readable_ranks(ranks).rename(columns=numbers))
    say(*(f"{number}: {name}" for name, number in numbers.items()))
    say(standings.COUNTS_NOTE)
    print_findings(ranks.findings)
