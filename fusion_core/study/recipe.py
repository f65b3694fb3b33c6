"""A study's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fusion_core.analysis.models import BEST_MEMBER, ORACLE, Threshold
from fusion_core.findings import FusionError
from fusion_core.fusion.rules import DEFAULT_RULES, RECOMMENDED_RULE, RULES, find_rule
from fusion_core.training.members import DEFAULT_MEMBERS, Member, named_apart
from fusion_core.training.preparation import Reduction
from fusion_core.training.splits import Validation

MOST_MEMBERS = 24


@dataclass(frozen=True)
class Recipe:
    """What to train and how to fuse it. ``members`` may be keys or ``Member`` objects.

    Only members, validation, reduction and seed bear on training. ``headline`` is the rule that the verdict judges:
    by default blend, or the first rule if blend is not among them. ``fusions`` are rules on subsets of the members,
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
        if len(members) > MOST_MEMBERS:
            raise FusionError(f"A pool holds at most {MOST_MEMBERS} base classifiers.")
        for name in {member.name for member in members} & {*RULES, BEST_MEMBER, ORACLE}:
            raise FusionError(f'"{name}" is the name of a fusion rule or a reference. Give the member another name.')
        rules = tuple(dict.fromkeys(find_rule(key).key for key in (*self.rules, *filter(None, [self.headline]))))
        if not rules:
            raise FusionError("Choose at least one fusion rule.")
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
        return self.headline or (RECOMMENDED_RULE if RECOMMENDED_RULE in self.rules else self.rules[0])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Recipe":
        parts = {"validation": Validation, "reduction": Reduction, "threshold": Threshold}
        rebuilt = {name: build(**saved[name]) for name, build in parts.items()}
        return cls(**{**saved, **rebuilt, "members": [Member(**member) for member in saved["members"]]})
