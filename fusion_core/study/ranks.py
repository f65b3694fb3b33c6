"""Models ranked over several studies, after Demšar, Journal of Machine Learning Research 2006, 7:1-30."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from math import factorial

import numpy as np
import pandas as pd
from scipy import stats

from fusion_core.analysis.models import BEST_MEMBER
from fusion_core.findings import Finding, FusionError
from fusion_core.metrics.measures import MEASURES, find_measure
from fusion_core.study.study import Study
from fusion_core.tables import Dataset
from fusion_core.tables.wording import counted, listed

FEW_TABLES, MANY_TABLES = 10, 30
SHUFFLES = 20_000
_DIGITS = 10  # values that agree this far are tied
_COLUMNS_COMPARED = 100
_ALSO_BY = ("auc", "accuracy", "brier")


@dataclass(frozen=True, eq=False)
class Ranks:
    """Every frame is indexed by model key, the best mean rank first.

    ``values`` has a column for each run, and ``by_table`` the mean over each table's runs, which is what is ranked and
    tested. ``table`` has label, kind and mean_rank, and the wins, ties and losses in those runs against the best single
    classifier. ``by_measure`` has the mean ranks by other measures. ``statistic`` is Friedman's χ², corrected for ties,
    and ``p`` its test. Mean ranks differ by Nemenyi's test at 5% if they are ``critical_difference`` apart.
    With one table those three are NaN.
    """

    measure: str
    values: pd.DataFrame
    by_table: pd.DataFrame
    table: pd.DataFrame
    by_measure: pd.DataFrame
    statistic: float
    p: float
    critical_difference: float
    findings: tuple[Finding, ...]

    @property
    def groups(self) -> list[tuple[str, ...]]:
        """The longest runs of models that were not shown to differ: the bars of a critical-difference diagram."""
        ranks = self.table["mean_rank"]
        reach = self.critical_difference if self.p < 0.05 else np.inf
        ends = np.searchsorted(ranks, ranks + reach)
        longest = np.flatnonzero((np.diff(ends, prepend=0) > 0) & (ends - np.arange(len(ends)) > 1))
        return [tuple(ranks.index[start : ends[start]]) for start in longest]


def compare_studies(studies: Sequence[Study], measure: str = "auc", names: Sequence[str] | None = None) -> Ranks:
    """Rank the models that have the measure in every study. ``names`` are the runs', by default ``Study.name``.

    The oracle and a search's winners are left out, since they saw the answers. So is a run by resubstitution from the
    ranks, though not from ``values``, unless there is no other kind.
    """
    measure = find_measure(measure).key
    if len(studies) < 2:
        raise FusionError("A comparison needs two studies or more. Add another.")
    given = pd.Series(list(names or (study.name for study in studies)))
    repeat = given.groupby(given).cumcount()
    runs = dict(zip(given.where(repeat == 0, given + " (" + (repeat + 1).astype(str) + ")"), studies, strict=True))
    honest = [name for name, study in runs.items() if study.results.evaluation.inference.intervals]
    tables = _tables({name: runs[name] for name in honest or runs})

    crisp = pd.DataFrame([{key: one.crisp for key, one in study.results.models.items()} for study in studies])
    unlike = {*crisp.columns[crisp.nunique() > 1], *(key for study in studies for key in study.searched)}

    def values_of(key: str) -> pd.DataFrame:
        parts = {name: one.results.table.loc[one.results.scored, key] for name, one in runs.items()}
        return pd.concat(parts, axis=1, join="inner").dropna().drop(list(unlike), errors="ignore")

    def ranked(values: pd.DataFrame, key: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        means = values[tables.index].T.groupby(tables, sort=False).mean().T
        return means, means.round(_DIGITS).rank(ascending=not MEASURES[key].higher_is_better)

    values = values_of(measure)
    if len(values) < 2:
        text = f"Fewer than two models have the measure {MEASURES[measure].label} in every study."
        raise FusionError(f"{text} Choose another measure, or run the studies with the same classifiers and rules.")
    means, ranks = ranked(values, measure)
    best = [runs[name].results.table.at[BEST_MEMBER, measure] for name in tables.index]
    gains = (values[tables.index] - best).round(_DIGITS) * (1 if MEASURES[measure].higher_is_better else -1)
    counts = {"wins": gains > 0, "ties": gains == 0, "losses": gains < 0}
    plainest = min(studies, key=lambda study: len(study.dataset.sources))  # whose labels are true of them all
    table = plainest.results.table.loc[values.index, ["label", "kind"]].assign(mean_rank=ranks.mean(axis=1))
    table = table.assign(**{name: which.sum(axis=1) for name, which in counts.items()})
    table = table.sort_values("mean_rank", kind="stable")
    others = {key: values_of(key).reindex(table.index) for key in dict.fromkeys((measure, *_ALSO_BY))}
    by_measure = pd.DataFrame(
        {key: ranked(one, key)[1].mean(axis=1) for key, one in others.items() if one.notna().all(axis=None)}
    )
    findings = tuple(_remarks(runs, tables, bool(honest), table["label"], by_measure))
    in_order = values.loc[table.index], means.loc[table.index]
    return Ranks(measure, *in_order, table, by_measure, *friedman(ranks.to_numpy().T), findings)


def friedman(ranks: np.ndarray) -> tuple[float, float, float]:
    """From ranks ``[tables, models]``: χ² corrected for ties, its p, and Nemenyi's difference.

    With few tables Iman and Davenport's F is too ready to find a difference, so p comes from shuffling the ranks.
    """
    tables, models = ranks.shape
    if tables < 2:
        return np.nan, np.nan, np.nan
    centred, most = ranks - (models + 1) / 2, tables * (models - 1)
    spread = (centred**2).sum()
    statistic = float((models - 1) * (centred.sum(axis=0) ** 2).sum() / spread) if spread else 0.0
    if tables < MANY_TABLES or np.isclose(statistic, most):
        p = _shuffled_p(centred)
    else:
        p = stats.f.sf((tables - 1) * statistic / (most - statistic), models - 1, (models - 1) * (tables - 1))
    q = stats.studentized_range.ppf(0.95, models, np.inf)
    return statistic, float(p), float(q * np.sqrt(models * (models + 1) / (12 * tables)))


def _shuffled_p(centred: np.ndarray) -> float:
    """The chance of rank sums so far apart if each table's order were random. It is exact where the orders are few."""
    tables, models = centred.shape
    exact = factorial(models) ** (tables - 1) <= SHUFFLES
    if exact:
        others = np.array(list(product(*(permutations(row) for row in centred[1:]))))
        sums = centred[0] + others.sum(axis=1)
    else:
        random = np.random.default_rng(0)
        sums = sum(random.permuted(np.tile(row, (SHUFFLES, 1)), axis=1) for row in centred)
    as_far = int(((sums**2).sum(axis=1) >= (centred.sum(axis=0) ** 2).sum() - 1e-9).sum())
    return as_far / len(sums) if exact else (as_far + 1) / (SHUFFLES + 1)


def _tables(runs: dict[str, Study]) -> pd.Series:
    """For each run, the name of its table. Runs on the same patients have one table, whatever their outcome."""
    firsts: dict[str, Study] = {}
    names = {}
    for run, study in runs.items():
        name = next((name for name, first in firsts.items() if same_patients(first.dataset, study.dataset)), None)
        if name is None:
            name = study.dataset.table.name
            name = f"{name} ({len(firsts) + 1})" if name in firsts else name
            firsts[name] = study
        names[run] = name
    return pd.Series(names)


def same_patients(first: Dataset, second: Dataset) -> bool:
    """Whether most rows of the smaller table recur in the other, by the columns other than outcomes that both have."""
    if first.table is second.table:
        return True
    about_outcome = {first.target, second.target, first.time_column, second.time_column}
    shared = [name for name in first.table.frame if name in second.table.frame and name not in about_outcome]
    if not shared:
        return False
    fewer, more = sorted((one.table.frame[shared[:_COLUMNS_COMPARED]] for one in (first, second)), key=len)
    ours, theirs = (pd.util.hash_pandas_object(frame, index=False) for frame in (fewer, more))
    if len(ours) == len(theirs) and (ours.to_numpy() == theirs.to_numpy()).all():
        return True
    # A few coarse columns, such as age and sex, are alike in strangers too.
    return bool(theirs.nunique() > 0.9 * len(theirs) and ours.isin(theirs).mean() > 0.5)


def _remarks(
    runs: dict[str, Study], tables: pd.Series, honest: bool, labels: pd.Series, by_measure: pd.DataFrame
) -> Iterator[Finding]:
    count = tables.nunique()
    if not honest:
        yield Finding(
            "resubstitution", "serious", "Every run was tested on its own training rows, so these ranks flatter."
        )
    elif left := len(runs) - len(tables):
        text = f"Left out of the ranks and the counts, for being tested on the training rows: {counted(left, 'run')}."
        yield Finding("resubstitution", "info", text)
    if count < len(tables):
        text = (
            f"Runs on the same patients are not independent, so their mean is ranked: {len(tables)} runs count "
            f"as {counted(count, 'table')}. Wins, ties and losses count every run."
        )
        yield Finding("same_table", "info", text)
    if count < 2:
        yield Finding("few_tables", "warning", "One table allows no test of the ranks. Add runs on other tables.")
    elif count < FEW_TABLES:
        text = f"With {count} tables the test has little power: models that it does not tell apart may still differ."
        yield Finding("few_tables", "warning", text)
    leaders = {key: ranks.index[ranks == ranks.min()] for key, ranks in by_measure.items()}
    if not set.intersection(*map(set, leaders.values())):
        firsts = "; ".join(f"by {MEASURES[key].label}, {listed(labels[top].tolist())}" for key, top in leaders.items())
        yield Finding("depends_on_measure", "info", f"The order depends on the measure. First is: {firsts}.")
    if apart := len({key for study in runs.values() for key in study.results.scored} - set(labels.index)):
        text = f"Left out for being searched, or absent, different or undefined in some run: {counted(apart, 'model')}."
        yield Finding("not_in_every_run", "info", text)
