"""What each source is worth: alone, added to the others, and to one patient."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fusion_core.analysis.calibration import flat
from fusion_core.analysis.models import Decider
from fusion_core.analysis.results import Results
from fusion_core.fusion.evidence import Evidence
from fusion_core.fusion.supports import softmax
from fusion_core.metrics.intervals import Estimate
from fusion_core.tables import Dataset, source_presence


def source_table(results: Results, dataset: Dataset) -> pd.DataFrame:
    """One row a source: ``name``, its ``columns``, the ``rows`` that have it, and its ``auc`` on them, with bounds."""
    areas = {model.label: results.evaluation.auc(model) for model in results.sources}
    present = source_presence(dataset).sum()
    return pd.DataFrame(
        {"name": name, "columns": list(columns), "rows": int(present[name])}
        | flat(auc=areas.get(name, Estimate(np.nan)))
        for name, columns in dataset.sources.items()
    )


def left_out_table(results: Results, key: str | None = None) -> pd.DataFrame:
    """A fusion, by default the headline, with each source left out, on the patients who have that source.

    One row a source, by key: ``name``, ``auc_with``, ``auc_without``, their paired ``difference``, ``low``, ``high``
    and ``p``. No member is refitted; the rule learns again from the other members' inner profiles.
    """
    evaluation, fusion, rows = results.evaluation, results.model(key or results.headline), {}
    for source in results.sources:
        if (others := fusion.among(set(fusion.members) - set(source.members))).members:
            difference, p = evaluation.difference(fusion, others, among=source)
            areas = (evaluation.auc(model, among=source).value for model in (fusion, others))
            rows[source.key] = (source.label, *areas, *difference, p)
    columns = ["name", "auc_with", "auc_without", "difference", "low", "high", "p"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("key")


def evidence_steps(
    decider: Decider, profile: np.ndarray, available: np.ndarray | None, labels: Sequence[str], of_class: int = 0
) -> pd.DataFrame | None:
    """One row's risk of a class, step by step, if the rule is ``evidence``. ``labels`` name the decider's members.

    ``step`` is "prevalence", then "offset", then "source" or "absent" for each source, which has a ``name``, what it
    ``said``, its ``usual`` share, and a ``weight``. Each step multiplies the ``odds`` by its ``factor``, to give the
    ``risk``. For two classes the factor is the ``likelihood_ratio`` to the power of the weight.
    """
    if decider.rule is None or not isinstance(learned := decider.rule.learned, Evidence):
        return None
    kept = np.ones(len(decider.positions), dtype=bool) if available is None else available[decider.positions]
    heard, own = learned.among(kept), profile[decider.positions][None, kept]
    said, ratios = heard.said(own)[0], heard.log_ratios(own)[0]
    present = np.isin(np.arange(len(said)), heard.source_of)
    terms = [np.log(learned.shares), learned.offsets * kept.any(), *(learned.weights[:, None] * ratios)]
    totals = np.cumsum(terms, axis=0)
    odds = np.exp(totals[:, of_class] - np.logaddexp.reduce(np.delete(totals, of_class, axis=1), axis=1))
    ratio = np.exp(ratios[:, of_class] - ratios[:, of_class - 1]) if said.shape[1] == 2 else np.nan
    figures = {"said": said[:, of_class], "usual": learned.own_shares[:, of_class], "likelihood_ratio": ratio}
    sources = pd.DataFrame(figures | {"weight": learned.weights})[present].reindex(range(-2, len(said)))
    names = ["", "", *(dict.fromkeys(decider.chosen.sources) or labels)]
    steps = pd.DataFrame({"step": ["prevalence", "offset", *np.where(present, "source", "absent")], "name": names})
    moved = {"factor": np.append(np.nan, odds[1:] / odds[:-1]), "odds": odds, "risk": softmax(totals)[:, of_class]}
    return steps.join(sources.reset_index(drop=True)).assign(**moved)
