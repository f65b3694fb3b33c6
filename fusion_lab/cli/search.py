"""``fusion-lab search``."""

from argparse import Namespace
from dataclasses import asdict, replace

from fusion_core.analysis.search import SearchSettings, search
from fusion_lab.cli.printing import print_findings, print_json, print_table, say
from fusion_lab.cli.study_options import progress_bar, recipe_from, trained_study, write_outputs
from fusion_lab.cli.table_options import dataset_from
from fusion_lab.readable import readable_ranking

_SHOWN = 10


def run(arguments: Namespace) -> None:
    rules = tuple(recipe_from(arguments).rules)
    settings = SearchSettings(rules, arguments.measure, arguments.diversity, arguments.size, arguments.crisp)
    with trained_study(arguments, dataset_from(arguments)) as (study, workers), progress_bar("Searching") as progress:
        found = search(study.results, settings, workers, progress)
    best, diverse = found.best, found.most_diverse
    write_outputs(arguments, study.with_recipe(replace(study.recipe, fusions=[(best.rule, best.members)])))
    if arguments.json:
        print_json(
            {
                "measure": settings.measure,
                "candidates": found.candidates,
                "greedy": found.greedy,
                "best": {"members": best.members, "rule": best.rule, "apparent": best.apparent},
                "honest": best.honest.value,
                "honest_low": best.honest.low,
                "honest_high": best.honest.high,
                "most_diverse": {
                    "diversity": settings.diversity,
                    "members": diverse.members,
                    "rule": diverse.rule,
                    "apparent": diverse.apparent,
                    "honest": diverse.honest.value,
                },
                "ranking": found.ranking.head(_SHOWN).to_dict("records"),
                "findings": [asdict(finding) for finding in study.findings],
            }
        )
        return
    print_findings([finding for finding in study.findings if finding.severity == "serious"])
    say(found.text)
    say(study.describe())
    print_table(readable_ranking(study.results, settings, found.ranking.head(_SHOWN)))
    say(
        f"By diversity: {diverse.description}, apparent {diverse.apparent:.3f}, honest {diverse.honest.text()}.",
        found.diversity_text,
    )
    print_findings([finding for finding in study.findings if finding.severity != "serious"])
