"""An external validation: a study's models, fitted on all of its rows, judged on other patients."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pandas as pd

from fusion_core.analysis.bands import RiskGroup
from fusion_core.analysis.calibration import calibration, flat
from fusion_core.analysis.evaluation import Evaluation
from fusion_core.analysis.models import AGAINST, Model
from fusion_core.analysis.results import Results, heard_rows
from fusion_core.analysis.verdict import Verdict, against_score, reversed_score
from fusion_core.cohort import Cohort
from fusion_core.findings import Finding
from fusion_core.fusion.rules import need_neighbours
from fusion_core.metrics.intervals import Estimate, decimal
from fusion_core.metrics.measures import MEASURES
from fusion_core.profiles import Profiles
from fusion_core.tables import ReadOptions
from fusion_core.tables.wording import counted, listed, quoted

ENOUGH_EVENTS = 100  # and as many without (Collins, Ogundimu and Altman, 2016)


@dataclass(frozen=True, eq=False, repr=False)
class ExternalValidation:
    """What ``Predictor.validate`` gives. It holds profiles and no fitted model, so it is saved with the study.

    ``name``, ``joined`` and ``options`` say which files were read and how, and ``model`` is the key of the model that
    it speaks of. ``profiles`` has one split, which trained on the rows ``trained_on`` and tested those of ``cohort``:
    the new rows that have an outcome or were censored. ``own`` are the study's results.
    """

    name: str
    joined: tuple[str, ...]
    options: ReadOptions
    model: str
    rows_read: int
    characteristics: pd.DataFrame
    remarks: tuple[Finding, ...]
    profiles: Profiles
    trained_on: Cohort
    cohort: Cohort
    own: Results = field(default=None, kw_only=True)  # type: ignore[assignment]  # a Study gives it on opening

    def __repr__(self) -> str:
        return f"<ExternalValidation: {self.text}>"

    def under(self, own: Results) -> "ExternalValidation | None":
        """The same rows under other rules, members or threshold, unless that needs a member which did not see them."""
        if not all(self._can_judge(own.model(key)) for key in (own.headline, own.in_use)):
            return None
        follows = self.model not in own.models or (self.own is not None and self.model == self.own.in_use)
        return self if own is self.own else replace(self, own=own, model=own.in_use if follows else self.model)

    def name_among(self, kept: Iterable["ExternalValidation"]) -> str:
        """Its file's name, with a number such as ``data (2).csv`` if other rows are kept under that name."""
        taken = {one.name for one in kept if not self._has_rows_of(one)}
        path, name, number = PurePath(self.name), self.name, 1
        while name in taken:
            number += 1
            name = f"{path.stem} ({number}){path.suffix}"
        return name

    def _has_rows_of(self, other: "ExternalValidation") -> bool:
        same_outcomes = np.array_equal(self.cohort.labels, other.cohort.labels)
        return same_outcomes and self.characteristics.equals(other.characteristics)

    def _can_judge(self, model: Model) -> bool:
        located = self.profiles.splits[0].neighbours_inner is not None
        return set(model.members) <= set(self.profiles.members) and (located or not need_neighbours([model.rule]))

    @property
    def rows(self) -> int:
        return len(self.cohort)

    @cached_property
    def results(self) -> Results:
        """The study's models on the new rows, with ordinary intervals and the rows' own censoring."""
        (split,), names = self.profiles.splits, self.profiles.members
        evaluation = Evaluation.outside(self.profiles, self.trained_on, self.cohort)
        available = split.available_held_out
        heard = {
            name for at, name in enumerate(names) if name != AGAINST or available is None or available[:, at].any()
        }
        models = {
            key: model
            for key, model in self.own.models.items()
            if set(model.members) <= heard and self._can_judge(model)
        }
        return replace(self.own, evaluation=evaluation, models=models)

    @cached_property
    def table(self) -> pd.DataFrame:
        """By key, ``model`` first: label, auc, brier, observed, expected, ratio and calibration_slope.

        All but ``expected`` have ``_low`` and ``_high``. With more than two classes the last four are undefined.
        """
        rows = {}
        for key in dict.fromkeys([self.model, *self.results.scored]):
            found = {name: self.results.estimate(key, name) for name in ("auc", "brier")} | _fit(self.results, key)
            rows[key] = {"label": self.results.model(key).label, **flat(**found)}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("key")
        return table.drop(columns=["expected_low", "expected_high"])

    @cached_property
    def beside(self) -> pd.DataFrame:
        """By key, every measure of ``model`` as an ``Estimate``: on the ``new`` rows, and the study's ``own``."""
        sides = {
            side: {key: results.estimate(self.model, key) for key in MEASURES}
            | (_fit(results, self.model) if len(results.classes) == 2 else {})
            for side, results in (("new", self.results), ("own", self.own))
        }
        return pd.DataFrame(sides).rename_axis("key")

    @cached_property
    def against(self) -> Verdict | None:
        """``model`` against the score to beat, paired, on the new rows that have it."""
        return None if self.model == AGAINST else against_score(replace(self.results, headline=self.model))

    def risk_groups(self, of_class: int = 0) -> list[RiskGroup]:
        """Up to four groups of about equal size, lowest predicted risk first. Equal risks share a group."""
        held_out = self.results.evaluation.held_out(self.results.model(self.model))
        answered = heard_rows(self.results, self.model)
        risks, cohort = held_out.risks[answered, of_class], self.cohort.take(answered)
        edges = np.quantile(risks, np.linspace(0, 1, int(np.clip(len(risks) // 40, 2, 4)) + 1)[1:-1])
        which, groups = np.searchsorted(edges, risks), []
        for inside in (which == group for group in np.unique(which)):
            part, own = cohort.take(inside), risks[inside]
            curve, observed = None, float(part.shares[of_class])
            if follow_up := part.follow_up:
                curve, observed = follow_up.survival(), abs(of_class - follow_up.risk) if follow_up.reached else np.nan
            groups.append(RiskGroup(float(own.min()), float(own.max()), len(own), float(own.mean()), observed, curve))
        return groups

    @property
    def flaws(self) -> list[str]:
        """What is seriously wrong with it, such as rows that the model was trained on."""
        return [finding.message for finding in self.findings if finding.severity == "serious"]

    def with_flaws(self, sentence: str) -> str:
        """A sentence that quotes this validation, followed by whatever is seriously wrong with it."""
        return f"{sentence} This validation is flawed. {' '.join(self.flaws)}" if self.flaws else sentence

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of reading the rows, and whether they are enough."""
        classes, cohort, remarks = self.own.classes, self.cohort, (*self.remarks, *reversed_score(self.results))
        if self.results.estimate(self.model, "auc").high < 0.5:
            text = "The model ranks the new rows the wrong way round. Check that the outcome is coded as it was."
            remarks = (Finding("reversed_outcome", "serious", text), *remarks)
        counts = dict(zip(classes, np.bincount(cohort.labels[cohort.known], minlength=len(classes)), strict=True))
        if absent := [quoted(name) for name, count in counts.items() if not count]:
            text = (
                f"No new row has the outcome {' or '.join(absent)}, so measures of that class are undefined, "
                "and the AUC covers only the classes that are present, if there are two or more."
            )
            return (*remarks, Finding("absent_class", "warning", text))
        few = [f"{counted(count, 'row')} of {quoted(name)}" for name, count in counts.items() if count < ENOUGH_EVENTS]
        if not few:
            return remarks
        text = (
            f"The new file has {listed(few)}. An external validation is usually asked to have {ENOUGH_EVENTS} "
            "of each outcome, so read the intervals, and not only the figures."
        )
        return (*remarks, Finding("small_validation", "info", text))

    @property
    def text(self) -> str:
        """The answer in one sentence, and any serious flaw."""
        new, own = (side.estimate(self.model, "auc") for side in (self.results, self.own))
        fit, label = _fit(self.results, self.model), self.own.model(self.model).label
        area = "no AUC" if np.isnan(new.value) else f"an AUC of {new.text()}"
        rows = int(heard_rows(self.results, self.model).sum())
        text = f"In {counted(rows, 'new row')}, {label} had {area}, against {decimal(own.value)} in the study"
        if np.isnan(fit["ratio"].value):
            return self.with_flaws(f"{text}.")
        outcome = self.own.words.phrases[0]
        shares = f"{fit['observed'].value:.1%} had {outcome} where {fit['expected'].value:.1%} were expected"
        return self.with_flaws(f"{text}, and {shares}, a ratio of {fit['ratio'].text(2)}.")


def _fit(results: Results, key: str) -> dict[str, Estimate]:
    names = ("observed", "expected", "ratio", "calibration_slope")
    if len(results.classes) > 2:
        return dict.fromkeys(names, Estimate(np.nan))
    fit = calibration(results, key)
    return dict(zip(names, (fit.observed, Estimate(fit.expected), fit.ratio, fit.slope), strict=True))
