"""The catalogue of base classifiers, and a member: one of them with its settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fusion_core.findings import FusionError, unknown
from fusion_core.training.estimators import BoostedMargins, ExistingScore, GivenOutputs, Quadratic, ridge_logistic
from fusion_core.training.forests import forest
from fusion_core.training.preparation import OnlyScore, Outputs, Preparation, Ranked, Splined, Unprepared, Unscaled

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Option:
    """One setting of a kind: a number within ``limits``, or one of ``choices``. Tuning tries the ``grid``."""

    key: str
    label: str
    explanation: str
    default: Any
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    grid: tuple[Any, ...] = ()

    def checked(self, value: Any) -> Any:
        if self.limits is None:
            if value not in self.choices:
                raise unknown(f"choice of {self.key}", str(value), self.choices)
            return value
        low, high = self.limits
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = np.nan
        whole = isinstance(self.default, int)
        if not low <= number <= high or (whole and not number.is_integer()):
            wanted = "a whole number" if whole else "a number"
            raise FusionError(f'The setting "{self.key}" must be {wanted} from {low:g} to {high:g}, not "{value}".')
        return int(number) if whole else number


@dataclass(frozen=True)
class Kind:
    """One entry of the catalogue. ``build(settings, shape)`` makes an estimator for a training matrix of that shape."""

    key: str
    label: str
    explanation: str
    build: Callable[[Settings, tuple[int, int]], Any]
    options: tuple[Option, ...] = ()
    default: bool = False
    out_of_bag: bool = False  # its out-of-bag supports can stand in for inner profiles
    most_rows: int | None = None  # beyond this it learns from a random sample of the training rows
    preparation: type[Preparation] = Preparation
    converged: Callable[[Any], bool] = lambda fitted: True  # a set number of steps is no failure to converge
    cost: tuple[float, float] = (0.003, 0.05)  # of a caller's own kind: seconds a fit, and for each million cells
    follows_weights: bool = False  # given weights, its mean risk is right; a forest's, for one, is not
    needs: str | None = None  # an optional library, which is installed and imported under this name

    @property
    def installed(self) -> bool:
        """Whether the library that it needs is here."""
        return self.needs is None or find_spec(self.needs) is not None

    @property
    def install_command(self) -> str:
        return f"pip install {self.needs}"


_WIDTH = Option("width", "Kernel width", "How far a row's influence reaches.", 1.0, (0.05, 20), grid=(0.5, 1.0, 2.0))
_VOTE = Option("vote", "Vote", "Plain, or nearer neighbours count more.", "plain", choices=("plain", "distance"))
_CRITERION = Option("criterion", "Split by", "How a question's worth is judged.", "entropy", None, ("entropy", "gini"))
_DEPTH = Option("depth", "Depth", "The most questions in a row.", 4, (1, 30), grid=(2, 3, 4, 6, 10))
_LEAF = Option("leaf", "Smallest leaf", "The fewest training rows that a leaf may hold.", 1, (1, 100), grid=(1, 3, 10))
_TREES = Option("trees", "Trees", "How many trees vote.", 100, (30, 1000))
_ROUNDS = Option("rounds", "Rounds", "How many trees are added.", 60, (10, 1000))
_PENALTY = Option("penalty", "Penalty", "Larger keeps the network smoother.", 3.0, (0.0001, 100), grid=(0.3, 3.0, 10.0))


def _strength(*grid: float) -> Option:
    text = "How hard it tries to fit every training row: small is smooth, large is tight."
    return Option("C", "C", text, 1.0, (0.001, 1000), grid=grid)


def _svm(settings: Settings, **kernel: Any) -> SVC:
    return SVC(C=settings["C"], max_iter=1_000_000, **kernel)


def _logistic_converged(fitted: Any) -> bool:
    return bool(fitted.n_iter_.max() < fitted.max_iter)


def _svm_converged(fitted: SVC) -> bool:
    return not fitted.fit_status_


KINDS = {
    kind.key: kind
    for kind in (
        Kind(
            "logistic",
            "Logistic regression",
            "Adds up weighted columns and turns the sum into a probability: the usual clinical model.",
            lambda s, shape: ridge_logistic(s["C"], shape[0]),
            (_strength(0.01, 0.1, 1.0, 10.0),),
            default=True,
            converged=_logistic_converged,
            follows_weights=True,
        ),
        Kind(
            "svm_linear",
            "Linear SVM",
            "A support vector machine: the flat boundary with the widest margin between the classes.",
            lambda s, shape: _svm(s, kernel="linear"),
            (_strength(0.01, 0.1, 1.0, 10.0),),
            most_rows=4000,
            converged=_svm_converged,
        ),
        Kind(
            "svm_poly",
            "Polynomial SVM",
            "A support vector machine whose boundary is curved by the kernel (x·x′ + 1)^d.",
            lambda s, shape: _svm(s, kernel="poly", degree=s["degree"], gamma=1.0, coef0=1.0),
            (_strength(0.01, 0.1, 1.0), Option("degree", "Degree d", "How curved the boundary may be.", 2, (1, 5))),
            most_rows=2000,
            converged=_svm_converged,
        ),
        Kind(
            "svm_rbf",
            "RBF SVM",
            "A support vector machine that follows any smooth boundary, by the likeness of nearby rows.",
            lambda s, shape: _svm(s, kernel="rbf", gamma=1 / (shape[1] * s["width"] ** 2)),
            (_strength(0.3, 1.0, 10.0), _WIDTH),
            default=True,
            most_rows=4000,
            converged=_svm_converged,
        ),
        Kind(
            "knn",
            "k nearest neighbours",
            "The k most similar training rows vote.",
            lambda s, shape: KNeighborsClassifier(
                min(s["k"], max(1, shape[0] - 1)), weights="distance" if s["vote"] == "distance" else "uniform"
            ),
            (Option("k", "k", "How many neighbours vote.", 15, (1, 200), grid=(3, 7, 15, 31)), _VOTE),
            default=True,
            most_rows=20_000,
        ),
        Kind(
            "tree",
            "Decision tree",
            "Asks a series of yes-or-no questions about single columns.",
            lambda s, shape: DecisionTreeClassifier(
                criterion=s["criterion"], max_depth=s["depth"], min_samples_leaf=s["leaf"]
            ),
            (_CRITERION, _DEPTH, replace(_LEAF, default=5, grid=())),
            default=True,
        ),
        Kind(
            "gaussian_nb",
            "Gaussian naive Bayes",
            "Treats each column as a separate bell curve in each class.",
            lambda s, shape: GaussianNB(var_smoothing=1e-3),
        ),
        Kind(
            "lda",
            "Linear discriminant",
            "LDA: the classes as bell-shaped clouds of one shared shape, with a flat boundary between them.",
            lambda s, shape: (
                LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
                if shape[1] <= 1000
                else LinearDiscriminantAnalysis()
            ),
            default=True,
        ),
        Kind(
            "forest",
            "Random forest",
            "Many trees, each grown on a random draw of the rows and columns.",
            lambda s, shape: forest(s["trees"], s["leaf"]),
            (_TREES, _LEAF),
            default=True,
            out_of_bag=True,
            most_rows=20_000,
        ),
        Kind(
            "extra_trees",
            "Extra trees",
            "A forest whose cut points are drawn at random, which makes it smoother.",
            lambda s, shape: forest(s["trees"], s["leaf"], extra=True),
            (_TREES, _LEAF),
            out_of_bag=True,
            most_rows=20_000,
        ),
        Kind(
            "boosting",
            "Gradient boosting",
            "Small trees added one after another, each correcting the ones before.",
            lambda s, shape: HistGradientBoostingClassifier(
                max_iter=s["rounds"],
                max_depth=s["depth"],
                min_samples_leaf=max(1, min(s["leaf"], shape[0] // 10)),
                max_features=s["share"],
                early_stopping=False,
            ),
            (
                _ROUNDS,
                Option("depth", "Depth", "The most questions in a row in each tree.", 3, (1, 12), grid=(1, 3, 6)),
                replace(_LEAF, default=20, grid=()),
                Option("share", "Share of columns", "How many columns each question may choose from.", 1.0, (0.1, 1)),
            ),
        ),
        Kind(
            "mlp",
            "Neural network",
            "A small network with one hidden layer, trained for at most 100 steps.",
            lambda s, shape: MLPClassifier((s["units"],), alpha=s["penalty"], solver="lbfgs", max_iter=100),
            (Option("units", "Hidden units", "The size of the hidden layer.", 16, (2, 256)), _PENALTY),
            default=True,
            most_rows=20_000,
        ),
        Kind(
            "splines",
            "Logistic with splines",
            "Logistic regression in which each measurement's effect may bend, as a smooth curve of its rank.",
            lambda s, shape: ridge_logistic(s["C"], shape[0]),
            (_strength(0.1, 1.0, 10.0),),
            preparation=Splined,
            converged=_logistic_converged,
            follows_weights=True,
        ),
        Kind(
            "qda",
            "Quadratic discriminant",
            "QDA: each class as a bell-shaped cloud of its own shape, with a curved boundary between them.",
            lambda s, shape: Quadratic(s["smoothing"]),
            (Option("smoothing", "Smoothing", "Larger keeps the clouds rounder.", 0.1, (0.001, 100), grid=(0.1, 1.0)),),
        ),
        Kind(
            "bagging",
            "Bagging",
            "Full trees, each grown on a bootstrap sample of the rows, and averaged.",
            lambda s, shape: BaggingClassifier(n_estimators=s["trees"]),
            (replace(_TREES, default=50),),
            out_of_bag=True,
            most_rows=20_000,
            cost=(0.08, 60),
        ),
        Kind(
            "adaboost",
            "AdaBoost",
            "Tiny trees added one after another, each on rows weighted towards the mistakes so far.",
            lambda s, shape: BoostedMargins(DecisionTreeClassifier(max_depth=s["depth"]), n_estimators=s["rounds"]),
            (replace(_ROUNDS, default=50), replace(_DEPTH, default=1, grid=(1, 2, 3))),
            most_rows=20_000,
            cost=(0.08, 10),
        ),
        Kind(
            "random_subspace",
            "Random subspace",
            "Full trees, each grown on a random half of the columns, and averaged.",
            lambda s, shape: BaggingClassifier(
                n_estimators=s["trees"], bootstrap=False, max_features=(shape[1] + 1) // 2
            ),
            (replace(_TREES, default=50),),
            most_rows=20_000,
            cost=(0.08, 45),
        ),
        Kind(
            "xgboost",
            "XGBoost",
            "Gradient boosting by the XGBoost library.",
            lambda s, shape: import_module("xgboost").XGBClassifier(
                n_estimators=s["rounds"], max_depth=s["depth"], learning_rate=0.1, n_jobs=1
            ),
            (replace(_ROUNDS, default=100), replace(_DEPTH, grid=(2, 4, 6))),
            needs="xgboost",
            cost=(0.03, 3),
        ),
    )
}
KINDS |= {
    f"{kind.key}_ranks": replace(
        kind,
        key=f"{kind.key}_ranks",
        label=f"{kind.label} on ranks",
        explanation=f"{kind.explanation} It reads each measurement's rank, so no outlier or skew sways it.",
        default=False,
        preparation=Ranked,
    )
    for kind in (KINDS["svm_rbf"], KINDS["mlp"], KINDS["qda"])
}
DEFAULT_MEMBERS = tuple(key for key, kind in KINDS.items() if kind.default)
CLINICAL_BASELINE = "logistic"

GIVEN = Kind(
    "given", "Existing score", "A column of probabilities.", lambda s, shape: GivenOutputs(), preparation=Outputs
)
CUSTOM = Kind(
    "custom",
    "Own classifier",
    "An estimator.",
    lambda s, shape: clone(s["estimator"]),
    preparation=Unscaled,
    follows_weights=True,
)
PIPELINE = replace(CUSTOM, key="pipeline", preparation=Unprepared)
EXISTING_SCORE = Kind("against", "Score to beat", "A score.", lambda s, shape: ExistingScore(), preparation=OnlyScore)
_UNLISTED = {kind.key: kind for kind in (GIVEN, CUSTOM, PIPELINE, EXISTING_SCORE)}


@dataclass(frozen=True)
class Member:
    """A base classifier in a pool: its kind, changed settings, and optionally its own columns.

    ``name`` tells two of one kind apart and defaults to the kind. With ``tune``, the kind's main settings are chosen
    on the inner profiles of each split. With a ``source``, it reads that source's columns, and abstains on a row that
    has none of them. A ``title`` is what a reader calls it. With ``bootstrap``, it learns from that numbered bootstrap
    sample of each training set's patients.

    >>> Member("knn", {"k": 3}, name="knn_3").label
    'k nearest neighbours 3'
    """

    kind: str
    settings: Settings = field(default_factory=dict)
    name: str = ""
    columns: tuple[str, ...] | None = None
    tune: bool = False
    source: str | None = None
    title: str = ""
    bootstrap: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or (f"{self.source}:{self.kind}" if self.source else self.kind))
        if self.columns is not None:
            object.__setattr__(self, "columns", tuple(self.columns))
        if self.entry not in (CUSTOM, PIPELINE):
            options = {option.key: option for option in self.entry.options}
            for key in self.settings.keys() - options.keys():
                raise unknown(f"setting of {self.kind} called", key, options)
            settings = {key: option.checked(self.settings.get(key, option.default)) for key, option in options.items()}
            object.__setattr__(self, "settings", settings)

    @property
    def entry(self) -> Kind:
        if self.kind not in KINDS and self.kind not in _UNLISTED:
            raise unknown("base classifier", self.kind, KINDS)
        return KINDS.get(self.kind) or _UNLISTED[self.kind]

    @property
    def label(self) -> str:
        name = self.moved(None).name
        if self.title:
            name = self.title
        elif self.entry is GIVEN:
            name = name.removeprefix("score:")
        elif self.kind in KINDS and name.startswith(self.kind):
            name = self.entry.label + name.removeprefix(self.kind).replace("_", " ")
        return f"{self.source}: {name}" if self.source else name

    def moved(self, source: str | None) -> "Member":
        """The same classifier on another source, or on none, and named after it."""
        if source == self.source:
            return self
        name = self.name.removeprefix(f"{self.source}:") if self.source else self.name
        return replace(self, name=f"{source}:{name}" if source else name, source=source)

    @property
    def candidates(self) -> list[Settings]:
        """The settings to try: one, or with tuning every combination of the grids."""
        grids = {option.key: option.grid for option in self.entry.options if self.tune and option.grid}
        return [{**self.settings, **dict(zip(grids, values, strict=True))} for values in product(*grids.values())]

    def estimator(self, shape: tuple[int, int], seed: int = 0, settings: Settings | None = None) -> Any:
        """An unfitted scikit-learn estimator for a training matrix of ``shape``."""
        estimator = self.entry.build(self.settings if settings is None else settings, shape)
        if self.entry in (CUSTOM, PIPELINE):
            unseeded = [
                key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None
            ]
            estimator.set_params(**dict.fromkeys(unseeded, seed))
        elif hasattr(estimator, "random_state"):
            estimator.random_state = seed
        return estimator


def named_apart(members: Sequence[Member]) -> tuple[Member, ...]:
    """The members with a number after any name already taken: knn, knn_2, knn_3."""
    if not members:
        raise FusionError("Choose at least one base classifier.")
    named: dict[str, Member] = {}
    for member in members:
        names = (member.name, *(f"{member.name}_{number}" for number in range(2, len(members) + 2)))
        name = next(name for name in names if name not in named)
        named[name] = replace(member, name=name)
    return tuple(named.values())
