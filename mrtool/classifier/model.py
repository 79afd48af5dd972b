"""A trained classifier: rules, with the counts of the training rows behind each.

A model is one of two kinds. In a decision list the first rule that matches a row decides, or under
`--predict group` all that match vote. In an additive model every rule has a weight for each class,
and a row's scores are the sums over the rules that match it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.data.vertical import condition_table, pack_antecedents
from mrtool.classifier.kernels.bitsets import Antecedents, ConditionTable
from mrtool.jit import Floats, Ints, Longs
from mrtool.options.learners import TrainingOptions

STORE_SUFFIX = ".store"
"""An updatable model's store has the model's path, followed by this."""


class FeatureCondition(NamedTuple):
    """A row meets it if its code for a feature is from `low` to `high`, both included.

    One form thus serves for a nominal value, for a range of intervals, and for a missing cell.
    """

    feature: int
    low: int
    high: int
    members: tuple[int, ...] = ()
    """For a set of nominal values, their codes in rising order. The row's must be one of them."""

    @property
    def codes(self) -> Sequence[int]:
        """The codes that meet it."""
        return self.members or range(self.low, self.high + 1)

    @classmethod
    def one_of(cls, feature: int, codes: Iterable[int]) -> "FeatureCondition":
        """Return the condition that a nominal feature has one of some values, or is missing."""
        members = tuple(sorted(set(codes)))
        return cls(feature, members[0], members[-1], members if len(members) > 1 else ())


class Rule(NamedTuple):
    """IF a row meets every condition of `antecedent`, THEN its class is `label`."""

    antecedent: tuple[FeatureCondition, ...]
    label: int
    counts: tuple[int, ...]
    """For each class, the training rows behind the rule."""
    weights: tuple[float, ...] | None = None
    """In an additive model, what the rule adds to each class's score."""
    probabilities: tuple[float, ...] | None = None
    """The probability of each class, if that is not simply its share of `counts`."""
    condition_rows: tuple[int, ...] = ()
    """For each condition, the training rows that meet it by itself. Older models lack these."""


class StoreLink(NamedTuple):
    """The store that a model can be updated from, and the generation that the model has learnt."""

    identity: str
    generation: int


@dataclass(frozen=True)
class Model:
    """A classifier. Its last rule is the default rule, whose antecedent is empty.

    In a decision list that decides the rows that no other rule matches. In an additive model it
    matches every row, and so its weights are the intercepts.
    """

    schema: FeatureSchema
    training: TrainingOptions
    class_counts: tuple[int, ...]
    """The number of training rows of each class."""
    rules: tuple[Rule, ...]
    notes: tuple[str, ...] = ()
    """Sentences that say what training chose or limited."""
    store: StoreLink | None = None
    source: str | None = field(default=None, compare=False)
    """The name of the file or the folder that it was trained on, with no path."""
    positive: int | None = None
    """The class that matters, if the user has named one."""
    threshold: float | None = None
    """If set, a row gets the positive class just when its probability of that is at least this."""
    costs: tuple[tuple[float, ...], ...] | None = None
    """If set, a row gets the label of least expected cost. `costs[a][p]` is that of p for a."""
    class_weight: str | dict[str, float] | None = None
    """The `--class-weight` that `costs` came from, if any."""
    target_recall: float | None = None
    """The `--target-recall` that `threshold` came from, if any."""

    @property
    def positive_class(self) -> int | None:
        """The class that matters, which by default is the rarer of two. With more there is none."""
        if self.positive is None and len(self.class_counts) == 2:
            return int(tie_break_order(self.schema, self.class_counts)[-1])
        return self.positive

    @property
    def costs_by_name(self) -> dict[str, dict[str, float]] | None:
        """Any costs, as `{actual: {predicted: cost}}`."""
        if self.costs is None:
            return None
        rows = (dict(zip(self.schema.classes, row, strict=True)) for row in self.costs)
        return dict(zip(self.schema.classes, rows, strict=True))

    @property
    def size(self) -> int:
        """The number of rules, not counting the default rule."""
        return len(self.rules) - 1

    @property
    def is_additive(self) -> bool:
        """Whether the rules have weights, and so are summed rather than tried in order."""
        return self.rules[-1].weights is not None

    @property
    def used_features(self) -> set[str]:
        """The names of the features that some rule tests, which are all that predicting needs."""
        conditions = (condition for rule in self.rules for condition in rule.antecedent)
        return {self.schema.features[condition.feature].name for condition in conditions}

    @cached_property
    def packed_rules(self) -> tuple[ConditionTable, Antecedents]:
        """The antecedents of all rules, in the kernels' form."""
        return pack_conditions(rule.antecedent for rule in self.rules)

    def with_notes(self, *notes: str) -> "Model":
        """Return a copy with more notes, which go before its own."""
        return replace(self, notes=(*notes, *self.notes))


def pack_conditions(
    antecedents: Iterable[Iterable[FeatureCondition]],
) -> tuple[ConditionTable, Antecedents]:
    """Return antecedents in the kernels' form, with a table of their distinct conditions."""
    ids: dict[FeatureCondition, int] = {}
    numbered = [[ids.setdefault(one, len(ids)) for one in conditions] for conditions in antecedents]
    return condition_table(list(ids)), pack_antecedents(numbered)


def unpack_antecedents(
    conditions: ConditionTable, antecedents: Antecedents
) -> list[tuple[FeatureCondition, ...]]:
    """Return antecedents as a `Rule` holds them: sorted by feature, with one condition on each."""
    members = conditions.members.tolist()
    sets = (tuple(members[start:stop]) for start, stop in pairwise(conditions.member_offsets))
    by_id = list(map(FeatureCondition, *(values.tolist() for values in conditions[:3]), sets))
    ids = antecedents.conditions.tolist()
    return [
        _merge_ranges([by_id[number] for number in ids[start:stop]])
        for start, stop in pairwise(antecedents.offsets.tolist())
    ]


def _merge_ranges(conditions: Iterable[FeatureCondition]) -> tuple[FeatureCondition, ...]:
    """Intersect the conditions on each feature, so that `x > 2 AND x <= 5` is `2 < x <= 5`."""
    merged: dict[int, FeatureCondition] = {}
    for condition in sorted(conditions):  # so a later one has the greater `low`
        earlier = merged.get(condition.feature)
        if earlier and (earlier.members or condition.members):
            codes = {*(earlier.members or [earlier.low])} & {
                *(condition.members or [condition.low])
            }
            condition = FeatureCondition.one_of(condition.feature, codes)
        elif earlier:
            condition = condition._replace(high=min(condition.high, earlier.high))
        merged[condition.feature] = condition
    return tuple(merged.values())


def tie_break_order(schema: FeatureSchema, class_counts: Longs | tuple[int, ...]) -> Longs:
    """Return the classes in the order in which they win ties: the commoner first, then by name."""
    labels = range(len(schema.classes))
    return np.array(sorted(labels, key=lambda label: (-class_counts[label], schema.classes[label])))


def best_classes(scores: Floats | Ints | Longs, tie_order: Longs) -> Ints:
    """Return the class with the highest score in each row of a matrix."""
    return np.asarray(tie_order[scores[:, tie_order].argmax(axis=1)], np.int32)
