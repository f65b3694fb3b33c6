"""A study's logistic regression as an equation in the table's own units, which holds no patient's row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from fusion_core.analysis.models import Decider, Model
from fusion_core.findings import FusionError, Remedy, unknown
from fusion_core.metrics.intervals import Estimate
from fusion_core.study.study import Study
from fusion_core.tables import ColumnKind
from fusion_core.training.members import CLINICAL_BASELINE, Member
from fusion_core.training.pool import Pool

_ROUNDING = 1e-11  # in the log odds: a smaller step is the arithmetic's own error


@dataclass(frozen=True)
class Term:
    """What one column adds to the log odds: ``coefficient`` times a number, or the entry of its category in ``levels``.

    An empty cell adds ``missing``, as does a category that the study never saw. For a number, that is the same as
    ``fill``, the median. The category ``reference`` adds 0.
    """

    column: str
    kind: ColumnKind
    missing: float
    coefficient: float = 0.0
    fill: float | None = None
    levels: Mapping[str, float] = field(default_factory=dict)
    reference: str | None = None

    def of(self, cells: pd.Series) -> np.ndarray:
        added = cells * self.coefficient if self.kind == "numeric" else cells.astype(object).map(self.levels)
        return added.astype(float).fillna(self.missing).to_numpy()


@dataclass(frozen=True, eq=False)
class Equation:
    """The log odds of the positive class are the ``intercept`` plus every term. A column without a term has no effect.

    ``auc`` is the model's own in the study, and ``difference`` the headline fusion's less that. The fit is penalised,
    so its odds ratios are drawn towards 1 and have no intervals. ``cuts`` are those of the study's bands.
    """

    model: Model
    intercept: float
    terms: tuple[Term, ...]
    auc: Estimate
    difference: Estimate
    cuts: tuple[float, float] | None = None

    def risks(self, features: pd.DataFrame) -> np.ndarray:
        """The probability of the positive class ``[rows]``, from columns and categories spelt as in the study."""
        added = sum((term.of(features[term.column]) for term in self.terms), np.zeros(len(features)))
        return expit(self.intercept + added)

    @property
    def table(self) -> pd.DataFrame:
        """``column``, ``level`` (empty for a number), ``coefficient``, ``odds_ratio``, and what an empty cell adds."""
        rows = [
            (term.column, level, coefficient, term.missing)
            for term in self.terms
            for level, coefficient in (term.levels or {"": term.coefficient}).items()
        ]
        table = pd.DataFrame(rows, columns=["column", "level", "coefficient", "if_missing"])
        with np.errstate(over="ignore"):  # of a column whose whole range is a tiny part of its unit
            table.insert(3, "odds_ratio", np.exp(table["coefficient"]))
        return table


def logistic_members(study: Study) -> list[Member]:
    """The logistic regressions that have an equation, the one in use or else those on every column first."""
    members = [
        one
        for one in study.trained
        if one.kind == CLINICAL_BASELINE and not one.bootstrap and len(study.dataset.classes) == 2
    ]
    return sorted(
        members, key=lambda one: (one.name != study.results.in_use, one.source is not None, one.columns is not None)
    )


def check_equation(classes: Sequence[str], members: Sequence[Member]) -> None:
    if len(classes) > 2:
        raise FusionError("An equation with odds ratios needs two classes. Merge some, or share the saved study.")
    if all(member.kind != CLINICAL_BASELINE or member.bootstrap for member in members):
        text = "Only logistic regression can be written as an equation. Add it to the base classifiers, and run again."
        raise FusionError(text, Remedy("members", values=(CLINICAL_BASELINE,)))


def equation(study: Study, key: str | None = None) -> Equation:
    """The logistic regression of that name, or else the first on every column, fitted on all rows.

    Filling in, scaling, encoding, selection and principal components all keep the log odds a sum over the columns. So
    each term is read off the fitted model itself, by changing one cell of one row.
    """
    check_equation(study.dataset.classes, study.trained)
    members = {member.name: member for member in logistic_members(study)}
    if key is not None and key not in members:
        raise unknown("logistic regression called", key, members)
    member, training = members[key or next(iter(members))], study.problem.features
    pool = Pool.fit(study.problem, [member])
    fitted = pool.models[member.name]
    origin = np.zeros(len(training.names))  # every number at 0, and every category at its first level

    def log_odds(position: int, values: list[float]) -> np.ndarray:
        rows = np.tile(origin, (len(values), 1))
        rows[:, position] = values
        margins = fitted.estimator.decision_function(fitted.preparation.transform(replace(training, values=rows)))
        return margins if fitted.order[1] == 0 else -margins

    intercept, terms = float(log_odds(0, [0])[0]), {}
    for position in fitted.preparation.columns_read(training):
        name, cells = training.names[position], study.dataset.features[training.names[position]]
        if cells.dtype.kind == "f":
            step = float(np.nan_to_num(cells.abs().max())) or 1.0
            start, moved, empty = log_odds(position, [0, step, np.nan]).tolist()
            slope = (moved - start) / step if abs(moved - start) > _ROUNDING else 0.0
            fill = float(f"{(empty - start) / slope:.9g}") if slope else None
            terms[name] = Term(name, "numeric", empty - start if abs(empty - start) > _ROUNDING else 0.0, slope, fill)
        else:
            levels = cells.cat.categories.tolist()
            reference = 0 if cells.cat.ordered else int(cells.value_counts(sort=False).argmax())
            found = log_odds(position, [*range(len(levels)), np.nan])
            *added, empty = np.where(abs(found - found[reference]) > _ROUNDING, found - found[reference], 0.0).tolist()
            intercept -= added[0]
            each = dict(zip(levels, added, strict=True))
            terms[name] = Term(name, "categorical", empty, levels=each, reference=levels[reference])
    results = study.results
    model = results.models.get(member.name, Model(member.name, member.entry.label, "member", (member.name,)))
    gap, _ = results.evaluation.difference(results.model(results.headline), model)
    in_order = tuple(terms[name] for name in study.dataset.features.columns if name in terms)
    cuts = None if results.bands is None else Decider.of_pool(model, pool).band_cuts(results.bands)
    return Equation(model, intercept, in_order, results.evaluation.auc(model), gap, cuts)
