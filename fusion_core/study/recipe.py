"""A study's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fusion_core.analysis.models import AGAINST, BEST_MEMBER, EARLY, ORACLE, Threshold
from fusion_core.findings import FusionError, Remedy, as_plain_integers
from fusion_core.fusion.rules import DEFAULT_RULES, RECOMMENDED_RULE, RULE_FOR_SOURCES, RULES, find_rule
from fusion_core.tables import Dataset
from fusion_core.training.members import DEFAULT_MEMBERS, EXISTING_SCORE, GIVEN, Member, named_apart
from fusion_core.training.pools import POOLS, SOURCE_POOL
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import Validation

MOST_MEMBERS, MOST_WITH_SOURCES = 24, 96


@dataclass(frozen=True)
class Recipe:
    """What to train and how to fuse it. ``members`` may be keys or ``Member`` objects.

    Only members, validation, reduction and seed bear on training. ``headline`` is the rule that the verdict judges:
    by default blend (with sources, evidence), or else the first. ``fusions`` are rules on subsets of the members,
    such as a search's winner.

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

    def __post_init__(self) -> None:
        members = named_apart([Member(item) if isinstance(item, str) else item for item in self.members])
        if len(members) > (most := MOST_WITH_SOURCES if all(member.source for member in members) else MOST_MEMBERS):
            raise FusionError(f"A pool holds at most {most} base classifiers, not {len(members)}.", Remedy("members"))
        # A name that a later catalogue took stays the member's own, unless this recipe needs it.
        for name in {member.name for member in members} & {
            *RULES.keys() - {RULE_FOR_SOURCES},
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

    def for_dataset(self, dataset: Dataset, as_given: bool = False) -> "Recipe":
        """The recipe with members for each of the dataset's sources, or without sources if it has none.

        A member without a source is copied to each, though the default pool gives way to a smaller one unless it is to
        be taken ``as_given``. A new source gets the first one's pool. Doing this twice changes nothing.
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
        """What is trained only to be compared with: the sources' classifiers on all columns, and the score to beat."""
        pooled = [
            replace(one, source=None, columns=None, name=f"{EARLY}/{one.kind}") for one in self.members if one.source
        ]
        early = [one for position, one in enumerate(pooled) if one not in pooled[:position] and len(self.sources) > 1]
        companions = early + ([Member(EXISTING_SCORE.key, name=AGAINST)] if dataset.against is not None else [])
        for name in {EARLY if early else "", *(one.name for one in companions)}.intersection(self.names):
            raise FusionError(f'"{name}" is the name of a reference model here. Give the member another name.')
        return named_apart(companions) if companions else ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Recipe":
        parts = {"validation": Validation, "reduction": Reduction, "threshold": Threshold}
        rebuilt = {name: build(**saved[name]) for name, build in parts.items()}
        return cls(**{**saved, **rebuilt, "members": [Member(**member) for member in saved["members"]]})


def _within(member: Member, columns: set[str]) -> Member | None:
    """The member with only those of its own columns that its source has, unless that leaves it none."""
    if member.columns is None:
        return member
    kept = tuple(name for name in member.columns if name in columns)
    return replace(member, columns=kept) if kept else None
