"""What a result rests on: the few columns that carry it, found without training anything again."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fusion_core.analysis.models import AGAINST
from fusion_core.findings import Finding, Remedy
from fusion_core.study.study import Study
from fusion_core.tables.dataset import as_matrix
from fusion_core.tables.review import known_beforehand
from fusion_core.tables.wording import named, quoted

# One column nearly matches the model if it gets this share of the way from chance to the model's AUC.
NEARLY = 0.9
_MOST_NAMED, _SCREENED, _ROWS, _LEVELS = 3, 40, 3000, 8
# A further column is named if it explains this much more of the model's scores.
_WORTH_NAMING = 0.03


@dataclass(frozen=True)
class Reliance:
    """The ``columns`` that explain most of the scores of the model in use; none if it is no better than chance.

    ``alone`` is the one among them that nearly matches the model by itself, if any does, with an AUC of ``alone_auc``.
    ``unanswered`` are those that the user has not called known beforehand, and that no finding asks about.
    ``labels`` are what a reader calls the columns.
    """

    columns: tuple[str, ...] = ()
    auc: float = np.nan
    alone: str | None = None
    alone_auc: float = np.nan
    unanswered: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        if self.alone is not None:
            others = list(self.labels)
            alone = others.pop(self.columns.index(self.alone))
            how = "nearly matches" if self.alone_auc < self.auc else "does at least as well as"
            text = f"{quoted(alone)} alone {how} the model (AUC {self.alone_auc:.3f} against {self.auc:.3f})."
            if self.alone in self.unanswered:
                text += " If that column is known only after the outcome, the result is flattered."
            return f"{text} The model also uses {named(others)}." if others else text
        return f"The result rests mostly on {named(self.labels)}." if self.columns else ""

    @property
    def finding(self) -> Finding | None:
        """The text, with the remedy of marking each unanswered column as known afterwards."""
        remedies = tuple(Remedy("afterwards", (name,)) for name in self.unanswered)
        return Finding("rests_on", "info", self.text, remedies) if self.columns else None


def rests_on(study: Study) -> Reliance:
    """Name the two or three columns that carry a study's result.

    Columns are added one by one to a least-squares fit of the ranks of the headline's held-out scores. Each of them
    is then fitted to the outcome alone, on the study's own splits. Of columns that go together only one is named.

    >>> from fusion_core import Recipe, load_dataset
    >>> noise = np.random.default_rng(0).normal(size=(80, 3)).round(2)
    >>> table = pd.DataFrame(noise, columns=["a", "b", "c"]).assign(y=noise[:, 1] + noise[:, 2] / 4 > 0)
    >>> rests_on(Study.run(load_dataset(table), Recipe(["lda", "gaussian_nb"]))).alone
    'b'
    """
    results, features = study.results, study.dataset.features
    evaluation, model = results.evaluation, results.model(results.in_use)
    area = evaluation.auc(model)
    if not area.value > 0.5 or area.low <= 0.5 or features.shape[1] < 2 or study.dataset.given or model.key == AGAINST:
        return Reliance()
    some = np.random.default_rng(0).permutation(len(evaluation.rows))[:_ROWS]
    scores = pd.DataFrame(evaluation.held_out(model).scores[some]).rank().to_numpy()
    columns = _explaining(features, evaluation.rows[some], scores - scores.mean(axis=0))
    alone = {name: _alone(study, _terms(features[name])) for name in columns}
    best = max(alone, key=alone.__getitem__, default=None)
    labels = tuple(map(study.dataset.label_of, columns))
    vouched = known_beforehand(study.dataset)
    in_doubt = [column.name for column in study.dataset.review.columns if column.in_doubt]
    unanswered = tuple(name for name in columns if name not in (*vouched, *in_doubt))
    if best is None or alone[best] - 0.5 < NEARLY * (area.value - 0.5):
        return Reliance(columns, area.value, unanswered=unanswered, labels=labels)
    return Reliance(columns, area.value, best, alone[best], unanswered, labels)


def _terms(column: pd.Series) -> np.ndarray:
    """A column as a few numbers ``[rows, terms]``: its rank and the square, or its commonest levels; and its gaps."""
    if column.dtype.kind == "f":
        rank = column.rank(pct=True).fillna(0.5).to_numpy() - 0.5
        terms = [rank, rank**2]
    else:
        terms = [(column == level).to_numpy() for level in column.value_counts().index[:_LEVELS]]
    return np.column_stack([np.ones(len(column)), *terms, column.isna()])


def _explaining(features: pd.DataFrame, rows: np.ndarray, scores: np.ndarray) -> tuple[str, ...]:
    names = list(features.columns)
    if len(names) > _SCREENED:
        # One pass over a wide table finds the columns that are worth a fit.
        values = pd.DataFrame(as_matrix(features.iloc[rows[: _ROWS // 6]]))
        scaled = ((values - values.mean()) / values.std()).fillna(0).clip(-3, 3).to_numpy()
        strength = np.abs(scaled.T @ scores[: len(scaled)]).max(axis=1)
        names = [names[position] for position in np.argsort(-strength, kind="stable")[:_SCREENED]]
    terms, total = {name: _terms(features[name])[rows] for name in names}, (scores**2).sum()
    chosen, left = list[str](), total

    def unexplained(name: str) -> float:
        design = np.hstack([terms[one] for one in (*chosen, name)])
        products = design.T @ scores  # the normal equations are small, however many rows there are
        fit = np.linalg.lstsq(design.T @ design, products, rcond=1e-10)[0]
        return float(total - (products * fit).sum())

    while len(chosen) < min(_MOST_NAMED, len(names)):
        rest, name = min((unexplained(name), name) for name in names if name not in chosen)
        if len(chosen) > 1 and left - rest < _WORTH_NAMING * total:
            break
        chosen, left = [*chosen, name], rest
    return tuple(chosen)


def _alone(study: Study, terms: np.ndarray) -> float:
    """The held-out AUC of a least-squares fit of the classes to one column."""
    evaluation, scores = study.results.evaluation, []
    for split in evaluation.profiles.splits:
        train = evaluation.cohort.take(split.layout.train).reweighted()
        root = np.sqrt(train.each)[:, None]
        fit = np.linalg.lstsq(root * terms[split.layout.train], root * np.eye(train.classes)[train.labels])[0]
        scores.append(terms[split.layout.test] @ fit)
    return evaluation.rank(np.concatenate(scores)).area
