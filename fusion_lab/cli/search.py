"""``fusion-lab search``."""

from argparse import Namespace
from dataclasses import replace

from fusion_core.analysis.search import Search, SearchSettings, search
from fusion_core.study.study import Study
from fusion_lab.cli.outputs import outputs_written
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_table, say
from fusion_lab.cli.study_options import progress_bar, recipe_from, trained_study
from fusion_lab.cli.table_options import dataset_from
from fusion_lab.text.answers import diversity_link
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.text.result_tables import readable_ranking

_SHOWN = 10


def run(arguments: Namespace) -> None:
    dataset = dataset_from(arguments)
    rules = tuple(recipe_from(arguments, dataset).rules)
    settings = SearchSettings(rules, arguments.measure, arguments.diversity, arguments.size, arguments.crisp)
    with trained_study(arguments, dataset) as (study, workers), progress_bar("Searching") as progress:
        found = search(study.results, settings, workers, progress)
    adopted = study.with_extras(search=found).with_recipe(
        replace(study.recipe, fusions=[(found.best.rule, found.best.members)])
    )
    with outputs_written(arguments, adopted):
        _print(study, found, arguments.json)


def _print(study: Study, found: Search, as_json: bool) -> None:
    best, diverse, settings = found.best, found.most_diverse, found.settings
    if as_json:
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
                "findings": findings_json(study.findings),
            }
        )
        return
    print_findings([finding for finding in study.findings if finding.severity == "serious"])
    say(found.text)
    say(study.describe(), assumptions_of(study.dataset.follow_up))
    print_table(readable_ranking(study.results, settings, found.ranking.head(_SHOWN)))
    say(
        f"By diversity: {diverse.description}, apparent {diverse.apparent:.3f}, honest {diverse.honest.text()}.",
        diversity_link(found),
    )
    print_findings([finding for finding in study.findings if finding.severity != "serious"])
