"""A classifier: rules over items, with the counts of training rows behind each."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.item_space import bodies_of, items_of
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.kernels.bitsets import Bodies, Items
from mrtool.jit import Floats, Ints, Longs
from mrtool.options.training import TrainingOptions

STORE_SUFFIX = ".store"


class Test(NamedTuple):
    """An item: a column's code is from `low` to `high`."""

    column: int
    low: int
    high: int


class Rule(NamedTuple):
    body: tuple[Test, ...]
    label: int
    counts: tuple[int, ...]
    """For each class, the training rows behind it."""
    weights: tuple[float, ...] | None = None
    """What it adds to each class's score, if the model is boosted."""
    probabilities: tuple[float, ...] | None = None
    """In place of the shares of `counts`, if the model is compact."""


class StoreLink(NamedTuple):
    """Which store a model can be updated from, and the state of it that the model has learnt."""

    identity: str
    generation: int


@dataclass(frozen=True)
class Model:
    """The last rule has no tests. It is the default of a list, and the base of weighted rules."""

    heading: FeatureSchema
    training: TrainingOptions
    class_counts: tuple[int, ...]
    rules: tuple[Rule, ...]
    notes: tuple[str, ...] = ()
    """What training chose or limited."""
    store: StoreLink | None = None

    @property
    def size(self) -> int:
        """The rules, apart from the last."""
        return len(self.rules) - 1

    @cached_property
    def arrays(self) -> tuple[Items, Bodies]:
        numbers: dict[Test, int] = {}
        lists = [[numbers.setdefault(x, len(numbers)) for x in rule.body] for rule in self.rules]
        return items_of(list(numbers)), bodies_of(lists)

    def with_notes(self, *notes: str) -> "Model":
        return replace(self, notes=(*notes, *self.notes))


def bodies_as_tests(items: Items, bodies: Bodies) -> list[tuple[Test, ...]]:
    """Each body with its columns in order, and the two sides of an interval as one test."""
    tests = list(map(Test, *(values.tolist() for values in items)))
    numbers, found = bodies.items.tolist(), []
    for start, stop in pairwise(bodies.offsets.tolist()):
        joined: dict[int, Test] = {}
        for test in sorted(map(tests.__getitem__, numbers[start:stop])):
            other = joined.setdefault(test.column, test)
            if other is not test:
                joined[test.column] = test._replace(high=min(test.high, other.high))
        found.append(tuple(joined.values()))
    return found


def preference(heading: FeatureSchema, class_counts: Longs | tuple[int, ...]) -> Longs:
    """The classes in the order in which they win ties: the commoner first, and then by name."""
    classes = heading.classes
    return np.array(sorted(range(len(classes)), key=lambda c: (-class_counts[c], classes[c])))


def likeliest(scores: Floats | Ints | Longs, preferred: Longs) -> Ints:
    """The best class for each row of a matrix."""
    return np.asarray(preferred[scores[:, preferred].argmax(1)], np.int32)


def listed_rules(
    bodies: list[tuple[Test, ...]], counts: Longs, preferred: Longs
) -> tuple[Rule, ...]:
    labels = likeliest(counts, preferred).tolist()
    return tuple(map(Rule, bodies, labels, map(tuple, counts.tolist())))
