"""``fusion-lab score``."""

from argparse import Namespace

from fusion_core.analysis.scores import SCORE_MEASURES, compare_scores
from fusion_core.tables import follow_up_summary
from fusion_lab.cli.printing import findings_json, print_findings, print_json, print_table, say
from fusion_lab.cli.table_options import dataset_from, listed
from fusion_lab.text.captions import SCORE_NOTE
from fusion_lab.text.follow_up import assumptions_of
from fusion_lab.text.result_tables import readable, readable_comparisons


def run(arguments: Namespace) -> None:
    dataset = dataset_from(arguments)
    names = listed(arguments.scores, set(dataset.table.frame.columns))
    compared = compare_scores(dataset, [*filter(None, [arguments.against]), *names])
    if arguments.json:
        print_json(
            {
                "rows": compared.rows,
                "target": dataset.target,
                "positive": dataset.positive,
                "models": compared.table.reset_index().to_dict("records"),
                "comparisons": compared.comparisons.to_dict("records"),
                "findings": findings_json(compared.findings),
                "follow_up": follow_up_summary(dataset, compared.used),
            }
        )
        return
    outcome = dataset.words.phrases[0]
    print_findings([finding for finding in compared.findings if finding.severity == "serious"])
    say(
        f"{compared.rows:,} rows. The positive class is {outcome}.",
        SCORE_NOTE,
        assumptions_of(dataset.follow_up),
    )
    print_table(readable(compared.table, SCORE_MEASURES).drop(columns="Kind"))
    if len(compared.comparisons):
        print_table(readable_comparisons(compared.comparisons))
    print_findings([finding for finding in compared.findings if finding.severity != "serious"])
