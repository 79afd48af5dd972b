"""The features and classes of a table, and the integer codes that stand for its cells.

Code 0 is a missing cell. A nominal feature numbers its values from 1, and a numeric feature numbers
its intervals from 1. With cut points at 30 and 50, the ages 30, 31 and 70 have codes 1, 2 and 3:

>>> schema = FeatureSchema((Feature("age", None, cuts=(30.0, 50.0)),), "buys", ("no", "yes"))
>>> ages = np.array([[30, 31, 70, np.nan]])
>>> schema.encode(Block(ages, np.empty((0, 4)), np.zeros(4, np.int32))).codes.tolist()
[[1, 2, 3, 0]]

A nominal value that training never saw gets `last_code + 1`, which meets no condition.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block
from mrtool.dataset.plan import ColumnType, Kind, ReadPlan, words_column
from mrtool.jit import Floats

MAX_CLASSES = 1000
MISSING_CODE = 0
BINARY_VALUES = ("0", "1")
"""A column that has only these numbers is a nominal feature with these values, and is never cut."""
KIND_NOUNS = {Kind.NUMBER: "a number", Kind.TIME: "a date", Kind.CLOCK: "a time"}
"""What messages and rules call a value of a numeric feature."""


class Feature(NamedTuple):
    """A column that rules may test, which Weka calls an attribute."""

    name: str
    values: tuple[str, ...] | None
    """The values of a nominal feature, in the order of their codes, or None if it is numeric."""
    cuts: tuple[float, ...] = ()
    """The ascending cut points of a numeric feature. An interval includes its upper end."""
    is_complete: bool = True
    """Whether `values` has all that training saw. A model's file may leave some out."""

    @property
    def is_numeric(self) -> bool:
        return self.values is None

    @property
    def last_code(self) -> int:
        """The code of the last value or interval."""
        return len(self.cuts) + 1 if self.values is None else len(self.values)


@dataclass(frozen=True)
class FeatureSchema:
    """The features of some rows, the name of the column to predict, and its classes.

    A row's label is the position of its class in `classes`.
    """

    features: tuple[Feature, ...]
    label: str
    classes: tuple[str, ...]
    plan: ReadPlan | None = None
    """How the training rows were read. A model of version 1 has none, and a store keeps none."""
    left_out: tuple[tuple[str, str], ...] = ()
    """The columns that are no features, each with what it does: `numbers` or `names` the rows."""

    @property
    def numeric(self) -> list[Feature]:
        return [feature for feature in self.features if feature.is_numeric]

    @property
    def nominal(self) -> list[Feature]:
        return [feature for feature in self.features if not feature.is_numeric]

    @cached_property
    def words_columns(self) -> dict[str, Feature]:
        """Each numeric feature that had words among its numbers, by the name of its words."""
        mixed = (feature for feature in self.numeric if self.type_of(feature).has_words)
        return {words_column(feature.name): feature for feature in mixed}

    def type_of(self, feature: Feature) -> ColumnType:
        """Return the type that a feature's column was read as."""
        return self.plan.type_of(feature.name) if self.plan else ColumnType()

    def kind_of(self, feature: Feature) -> Kind:
        """Tell whether a numeric feature has numbers, or dates or times of day in seconds."""
        kind = self.type_of(feature).kind
        return kind if kind in (Kind.TIME, Kind.CLOCK) else Kind.NUMBER

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "FeatureSchema":
        """Return the schema that `to_json` described."""
        features = tuple(
            Feature(name, None if values is None else tuple(values), tuple(cuts))
            for name, values, cuts in document["features"]
        )
        return cls(features, document["label"], tuple(document["classes"]))

    def to_json(self) -> dict[str, Any]:
        """Return the form that a store keeps, in which every value keeps its code."""
        features = [(feature.name, feature.values, feature.cuts) for feature in self.features]
        return {"features": features, "label": self.label, "classes": self.classes}

    def select(self, names: Collection[str]) -> "FeatureSchema":
        """Return a copy with only some of the features, and with a plan for only those."""
        features = tuple(feature for feature in self.features if feature.name in names)
        if self.plan is None:
            return replace(self, features=features)
        types = self.plan.types.items()
        kept = {name: one for name, one in types if name in names or name == self.label}
        return replace(self, features=features, plan=replace(self.plan, types=kept))

    def with_cuts(self, cuts: Iterable[Iterable[float]]) -> "FeatureSchema":
        """Return a copy with new cut points, given for each numeric feature in order."""
        remaining = iter(cuts)
        features = []
        for feature in self.features:
            if feature.is_numeric:
                feature = feature._replace(cuts=tuple(next(remaining)))
            features.append(feature)
        return replace(self, features=tuple(features))

    def encode(self, block: Block) -> Block:
        """Return the same rows with their numbers discretized, so that every feature has codes.

        The codes have the narrowest type that holds them. Rows that are encoded already stay so.
        """
        if self.numeric and not len(block.numbers):
            return block
        highest_code = max(feature.last_code for feature in self.features) + 1
        codes = np.empty((len(self.features), block.size), np.min_scalar_type(highest_code))
        is_numeric = np.array([feature.is_numeric for feature in self.features])
        codes[~is_numeric] = block.codes
        for position, numbers in zip(np.flatnonzero(is_numeric), block.numbers, strict=True):
            intervals = np.searchsorted(self.features[position].cuts, numbers) + 1
            codes[position] = np.where(np.isnan(numbers), MISSING_CODE, intervals)
        return Block(block.numbers[:0], codes, block.labels)

    def encode_by_class(self, block: Block) -> Block:
        """Return the rows encoded and sorted by class, as `VerticalBlock` needs them."""
        return self.encode(block).sorted_by_class()


def are_binary(numbers: Floats) -> NDArray[np.bool_]:
    """Tell for each number whether it is 0, 1 or missing."""
    return np.asarray((numbers == 0) | (numbers == 1) | np.isnan(numbers))
