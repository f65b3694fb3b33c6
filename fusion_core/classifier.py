"""A pool of classifiers and a fusion rule as one scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from fusion_core.analysis.models import Decider, Model
from fusion_core.cohort import Cohort
from fusion_core.findings import FusionError, unknown
from fusion_core.fusion.rules import find_rule
from fusion_core.fusion.supports import decide
from fusion_core.training.members import DEFAULT_MEMBERS, Member, named_apart
from fusion_core.training.own_estimators import own_member
from fusion_core.training.pool import Pool
from fusion_core.training.preparation import Features, Reduction
from fusion_core.training.problem import Problem


class FusionClassifier(ClassifierMixin, BaseEstimator):
    """Fit a pool of classifiers, then a fusion rule on their out-of-fold supports.

    Parameters
    ----------
    members : list, default=None
        Keys such as ``"knn"``, ``Member`` objects, or ``(name, estimator)`` pairs. None is the default pool. Keys get
        imputed, encoded and scaled columns. An estimator gets imputed and encoded ones, unscaled; a pipeline that has
        its own encoder, imputer or column transformer gets ``X`` as it is. Each member's settings are nested
        parameters under its name, such as ``knn__k`` or ``bayes__var_smoothing``.
    rule : str, default="dt_euclidean"
        The key of a fusion rule.
    crisp : bool, default=False
        Template rules work on votes instead of supports.
    calibrate : bool, default=False
        Vote shares and template similarities rank rows, but are not risks. With True, ``predict_proba`` gives
        calibrated risks and ``predict`` follows them. With False, both follow the rule's own supports.
    random_state : int, default=0
        Seeds the inner folds and every member that has no seed of its own.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> FusionClassifier(["logistic", "knn", "tree"]).fit(X, y).predict(X[:2])
    array([0, 0])
    >>> FusionClassifier(["logistic", "knn"]).set_params(knn__k=3).get_params()["knn__k"]
    3
    """

    def __init__(
        self,
        members: Sequence[Any] | None = None,
        rule: str = "dt_euclidean",
        *,
        crisp: bool = False,
        calibrate: bool = False,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.rule = rule
        self.crisp = crisp
        self.calibrate = calibrate
        self.random_state = random_state

    def _named(self) -> dict[str, Any]:
        """Each member under its name: a ``Member``, or the caller's estimator. Mistakes are left for ``fit``."""
        try:
            items = list(DEFAULT_MEMBERS if self.members is None else self.members)
            members = named_apart(
                [Member("custom", name=item[0]) if _is_pair(item) else _listed(item) for item in items]
            )
        except (FusionError, TypeError):
            return {}
        return {one.name: item[1] if _is_pair(item) else one for one, item in zip(members, items, strict=True)}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters = super().get_params(deep=False)
        for name, member in self._named().items() if deep else ():
            settings = member.settings if isinstance(member, Member) else member.get_params()
            parameters |= {name: member} | {f"{name}__{key}": value for key, value in settings.items()} | parameters
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        own = super().get_params(deep=False)
        for key in own.keys() & parameters.keys():
            setattr(self, key, parameters.pop(key))
        named = self._named() if parameters else {}
        for key in sorted(parameters, key=len):  # a member is replaced before its settings are
            name, _, setting = key.partition("__")
            if name not in named:
                raise unknown("parameter or member", name, [*own, *named])
            if not setting:
                named[name] = Member(parameters[key]) if isinstance(parameters[key], str) else parameters[key]
            elif isinstance(member := named[name], Member):
                named[name] = replace(member, settings={**member.settings, setting: parameters[key]})
            else:
                named[name] = clone(member).set_params(**{setting: parameters[key]})
        if named:
            self.members = [
                replace(one, name=name) if isinstance(one, Member) else (name, one) for name, one in named.items()
            ]
        return self

    def fit(self, X: Any, y: Any, groups: Any = None, *, sample_weight: Any = None) -> Self:
        """Learn from ``X`` ``[rows, columns]`` and ``y`` ``[rows]``.

        ``groups`` names each row's patient, whose rows then share an inner fold. ``sample_weight`` is what each row
        counts for; only its proportions matter. A member that takes no weights has its odds shifted to match them.
        """
        rule = find_rule(self.rule)
        if y is None:
            raise ValueError("FusionClassifier requires y to be passed, but the target y is None.")
        features, y = self._features(X, fitting=True), column_or_1d(y, warn=True)
        check_consistent_length(features.values, y, groups)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise FusionError("The outcome has only one class. Fusion needs two or more.")
        given = DEFAULT_MEMBERS if self.members is None else self.members
        members = named_apart([own_member(x[0], x[1], self.classes_) if _is_pair(x) else _listed(x) for x in given])
        units = None if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        cohort = Cohort(labels, len(self.classes_), units, _weights(sample_weight, len(labels)))
        if not cohort.totals.all():
            raise FusionError("Every row of one class has a sample_weight of zero. Leave that class out instead.")
        problem = Problem(features, cohort, Reduction(0, 0), int(self.random_state or 0))
        self.pool_ = Pool.fit(problem, members)
        if rule.trust is not None:
            self.pool_ = self.pool_.located(problem)
        for name, error in self.pool_.failed.items():
            warnings.warn(f'The member "{name}" failed and was dropped: {error}', stacklevel=2)
        model = Model(rule.key, rule.label, "fusion", tuple(self.pool_.models), rule.key, self.crisp)
        self.decider_ = Decider.of_pool(model, self.pool_)
        return self

    def decision_profiles(self, X: Any) -> np.ndarray:
        """Each member's supports: ``[rows, members, classes]``."""
        check_is_fitted(self)
        return self.pool_.profiles(self._features(X, fitting=False))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The rule's supports as shares ``[rows, classes]``, or with ``calibrate`` as risks."""
        check_is_fitted(self)
        opinions = self.pool_.opinions(self._features(X, fitting=False))
        scores = self.decider_.scores(self.decider_.supports(opinions))
        return self.decider_.risks(scores) if self.calibrate else scores

    def predict(self, X: Any) -> np.ndarray:
        shares = self.predict_proba(X)
        return self.classes_[decide(shares)]

    def _features(self, X: Any, fitting: bool) -> Features:
        if fitting:
            text = X.select_dtypes(exclude=["number", "bool"]) if isinstance(X, pd.DataFrame) else pd.DataFrame()
            self.categories_ = {
                X.columns.get_loc(name): _categories(column)
                for name, column in text.infer_objects().select_dtypes(exclude=["number", "bool"]).items()
            }
            self.ordered_ = [at for at in self.categories_ if getattr(X.dtypes.iloc[at], "ordered", False)]
        if not self.categories_:
            values = validate_data(self, X, reset=fitting, dtype=np.float64, ensure_all_finite="allow-nan")
        else:
            validate_data(self, X, reset=fitting, skip_check_array=True)
            frame = pd.DataFrame(X).copy()
            for position, categories in self.categories_.items():
                codes = categories.get_indexer(_spelt(frame.iloc[:, position]))
                frame.isetitem(position, np.where(codes < 0, np.nan, codes))
            values = frame.to_numpy(dtype=float, na_value=np.nan)
        names = tuple(map(str, getattr(self, "feature_names_in_", range(values.shape[1]))))
        nominal = np.isin(np.arange(len(names)), [at for at in self.categories_ if at not in self.ordered_])
        features = Features(values, names, nominal)
        return replace(features, given=X) if isinstance(X, pd.DataFrame) else features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and hasattr(item[1], "fit")


def _listed(item: Any) -> Member:
    if not isinstance(item, Member | str):
        raise FusionError(f'A member is a key such as "knn", or a (name, estimator) pair, not {item!r}.')
    return Member(item) if isinstance(item, str) else item


def _spelt(column: pd.Series) -> pd.Series:
    """Categories as text. One gap turns a column of integers into floats, so 2.0 is spelt as 2 is."""
    whole = column.astype(object).map(
        lambda cell: str(int(cell)) if isinstance(cell, float) and cell % 1 == 0 else str(cell)
    )
    return whole.where(column.notna())


def _categories(column: pd.Series) -> pd.Index:
    if getattr(column.dtype, "ordered", False):
        return pd.Index(_spelt(pd.Series(column.cat.categories)))
    return pd.Index(_spelt(column.dropna()).unique()).sort_values()


def _weights(given: Any, rows: int) -> np.ndarray | None:
    """Weights with a mean of 1 over the rows that count, or None if they are all alike."""
    if given is None:
        return None
    weights = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight", ensure_non_negative=True)
    if weights.shape != (rows,) or not weights.any():
        raise FusionError(f"sample_weight needs one weight for each of the {rows:,} rows, and they cannot all be zero.")
    return None if (weights == weights[0]).all() else weights / weights[weights > 0].mean()
