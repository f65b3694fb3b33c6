"""A study's settings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY, EARLY_LOGISTIC, ORACLE, Bands, Threshold
from fusion_core.findings import FusionError, Remedy, as_plain_integers, unknown
from fusion_core.fusion.dynamic import DYNAMIC_RULES
from fusion_core.fusion.rules import (
    DEFAULT_RULES,
    RECOMMENDED_RULE,
    RULE_FOR_SOURCES,
    RULES,
    find_rule,
    need_neighbours,
)
from fusion_core.metrics.measures import VERDICT_MEASURES
from fusion_core.tables import Dataset
from fusion_core.training.generating import MOST_MEMBERS, generated, way_and_count
from fusion_core.training.members import DEFAULT_MEMBERS, EXISTING_SCORE, GIVEN, Member, named_apart
from fusion_core.training.pools import POOLS, SOURCE_POOL
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import Validation

MOST_RIVALS = 12


@dataclass(frozen=True)
class Recipe:
    """What to train and how to fuse it. ``members`` may be keys or ``Member`` objects.

    Only members, validation, reduction and seed bear on training. ``headline`` is the rule that the verdict judges:
    by default blend (with sources, evidence), or else the first. ``fusions`` are rules on subsets of the members,
    such as a search's winner.

    The verdict judges by ``measure``. ``rivals`` are trained and compared, and never fused. ``generate`` turns each
    member into many, once there is a dataset. ``use`` is the key of the model that risks, predictions and the report
    are about, and ``bands`` may be a pair of risks.

    >>> Recipe(["logistic", "knn", "knn"], rules=["average"]).names
    ('logistic', 'knn', 'knn_2')
    """

    members: Sequence[Any] = DEFAULT_MEMBERS
    rules: Sequence[str] = DEFAULT_RULES
    headline: str | None = None
    crisp: bool = False
    validation: Validation = field(default_factory=Validation)
    reduction: Reduction = field(default_factory=Reduction)
    seed: int = 0
    threshold: Threshold = field(default_factory=Threshold)
    fusions: Sequence[tuple[str, tuple[str, ...]]] = ()
    measure: str = "auc"
    rivals: Sequence[Any] = ()
    generate: str | None = None
    use: str | None = None
    bands: Any = None

    def __post_init__(self) -> None:
        members = named_apart([Member(item) if isinstance(item, str) else item for item in self.members])
        rivals = [Member(item) if isinstance(item, str) else item for item in self.rivals]
        for what, count, most in (
            ("base classifiers", len(members), MOST_MEMBERS),
            ("rivals", len(rivals), MOST_RIVALS),
        ):
            if count > most:
                raise FusionError(f"A study holds at most {most} {what}, not {count}.", Remedy("members"))
        if self.measure not in VERDICT_MEASURES:
            raise unknown("measure for the verdict called", self.measure, VERDICT_MEASURES)
        if self.generate is not None:
            way_and_count(self.generate)
        if self.bands is not None and not isinstance(self.bands, Bands):
            object.__setattr__(self, "bands", Bands(*self.bands))
        object.__setattr__(self, "rivals", named_apart(rivals) if rivals else ())
        # A name that a later catalogue took stays the member's own, unless this recipe needs it.
        for name in {member.name for member in members} & {
            *RULES.keys() - {RULE_FOR_SOURCES, *(rule.key for rule in DYNAMIC_RULES)},
            *self.rules,
            BEST_MEMBER,
            ORACLE,
        }:
            raise FusionError(f'"{name}" is the name of a fusion rule or a reference. Give the member another name.')
        rules = tuple(dict.fromkeys(find_rule(key).key for key in (*self.rules, *filter(None, [self.headline]))))
        if not rules:
            raise FusionError("Choose at least one fusion rule.")
        as_plain_integers(self, "seed")
        if not 0 <= self.seed < 2**32:
            raise FusionError(f"The seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        fusions = tuple(dict.fromkeys((find_rule(rule).key, tuple(names)) for rule, names in self.fusions))
        for name, value in (("members", members), ("rules", rules), ("fusions", fusions)):
            object.__setattr__(self, name, value)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.members)

    @property
    def headline_rule(self) -> str:
        usual = ([RULE_FOR_SOURCES] if self.sources else []) + [RECOMMENDED_RULE]
        return self.headline or next((rule for rule in usual if rule in self.rules), self.rules[0])

    @property
    def sources(self) -> tuple[str, ...]:
        """The sources that the members read."""
        return tuple(dict.fromkeys(member.source for member in self.members if member.source))

    @property
    def needs_neighbours(self) -> bool:
        return need_neighbours([*self.rules, *(rule for rule, _ in self.fusions)])

    def for_dataset(self, dataset: Dataset, as_given: bool = False) -> "Recipe":
        """The recipe with this dataset's members: its programs, a pool for each source, or generated ones.

        The default pool gives way unless it is to be taken ``as_given``. Doing this twice changes nothing.
        """
        recipe = self._for_programs(dataset, as_given) if dataset.given else self._for_sources(dataset, as_given)
        if recipe.generate is None:
            return recipe
        members, trained = [], [one for one in recipe.members if one.entry is not GIVEN]
        if not trained:
            raise FusionError("Other programs' outputs are fused as they are, so there is nothing to generate from.")
        for member in recipe.members:
            columns = dataset.sources.get(member.source or "", tuple(dataset.features.columns))
            alone = sum(one.source == member.source for one in trained) == 1
            if member.entry is GIVEN:
                members.append(member)
            else:
                members += generated(member, recipe.generate, columns, recipe.seed, dataset.label_of, alone)
        return replace(recipe, members=members, generate=None)

    def _for_programs(self, dataset: Dataset, as_given: bool) -> "Recipe":
        """A member for each program. Any classifier that was named besides reads the other features."""
        titles = {one.name: one.title for one in self.members if one.entry is GIVEN}
        programs = [
            Member(GIVEN.key, name=name, columns=columns, title=titles.get(name, ""))
            for name, columns in dataset.given.items()
        ]
        outputs = {name for columns in dataset.given.values() for name in columns}
        others = tuple(name for name in dataset.features.columns if name not in outputs)
        trained = [one.moved(None) for one in self.members if one.entry is not GIVEN]
        if not others or (tuple(trained) == POOLS["default"].members and not as_given):
            trained = []
        return replace(self, members=[*programs, *(replace(one, columns=one.columns or others) for one in trained)])

    def _for_sources(self, dataset: Dataset, as_given: bool) -> "Recipe":
        """The recipe with members for each of the dataset's sources, or without sources if it has none.

        A member without a source is copied to each, though the default pool gives way to a smaller one unless it is to
        be taken ``as_given``. A new source gets the first one's pool.
        """
        if self.members[0].entry is GIVEN or not (dataset.sources or self.sources):
            return self
        first = [replace(one.moved(None), columns=None) for one in self.members if one.source in self.sources[:1]]
        loose, with_evidence = [one for one in self.members if not one.source], (*DEFAULT_RULES, RULE_FOR_SOURCES)
        if not dataset.sources:
            members = loose or (DEFAULT_MEMBERS if tuple(first) == SOURCE_POOL else first)
            return replace(self, members=members, rules=DEFAULT_RULES if self.rules == with_evidence else self.rules)
        if tuple(loose) == POOLS["default"].members and not as_given:
            loose = list(SOURCE_POOL)
        placed: list[Member] = []
        for source, columns in dataset.sources.items():
            own = [one for one in self.members if one.source == source] + [one.moved(source) for one in loose]
            narrowed = [found for one in own if (found := _within(one, set(columns)))]
            placed += narrowed or [one.moved(source) for one in first or SOURCE_POOL]
        rules = with_evidence if self.rules == DEFAULT_RULES and not self.sources else self.rules
        return replace(self, members=placed, rules=rules)

    def companions(self, dataset: Dataset) -> tuple[Member, ...]:
        """What is trained only to be compared with: the sources' classifiers on all columns, the score, and rivals."""
        pooled = [
            Member(one.kind, one.settings, f"{EARLY}/{one.kind}", tune=one.tune) for one in self.members if one.source
        ]
        early = [one for position, one in enumerate(pooled) if one not in pooled[:position] and len(self.sources) > 1]
        companions = early + ([Member(EXISTING_SCORE.key, name=AGAINST)] if dataset.against is not None else [])
        companions += self.named_rivals
        for name in {EARLY if early else "", *(one.name for one in companions)}.intersection(self.names):
            raise FusionError(f'"{name}" is the name of a reference model here. Give the member another name.')
        return named_apart(companions) if companions else ()

    @property
    def named_rivals(self) -> list[Member]:
        """The rivals, where one that shares its name with a member or a rule is "rival:" and that name."""
        taken = {*self.names, *RULES, BEST_MEMBER, ORACLE, EARLY, AGAINST}
        return [
            replace(one, name=f"rival:{one.name}", title=f"{one.label} (rival)") if one.name in taken else one
            for one in self.rivals
        ]

    def usable_keys(self, dataset: Dataset) -> list[str]:
        """The keys of the models that can be the one in use."""
        companions = [one.name for one in self.companions(dataset)]
        early = [key for key in companions if key.startswith(f"{EARLY}/")]
        keys = [*self.rules, *(f"{rule}:{'+'.join(subset)}" for rule, subset in self.fusions), *self.names, BEST_MEMBER]
        if early:
            keys += [EARLY, *(f"source:{name}" for name in self.sources)]
        return keys + [key for key in companions if key not in early or key == EARLY_LOGISTIC]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _within(member: Member, columns: set[str]) -> Member | None:
    """The member with only those of its own columns that its source has, unless that leaves it none."""
    if member.columns is None:
        return member
    kept = tuple(name for name in member.columns if name in columns)
    return replace(member, columns=kept) if kept else None
