"""The columns and classes that rows have, and how their cells become codes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block
from mrtool.jit import Floats

MOST_CLASSES = 1000
FLAGS = ("0", "1")
"""The values of a column that has only these numbers."""


class Feature(NamedTuple):
    """A column that rules may test. Code 0 is missing, and codes from 1 are values or intervals."""

    name: str
    values: tuple[str, ...] | None
    """None if it is numeric."""
    cuts: tuple[float, ...] = ()
    """An interval holds its upper end."""
    is_complete: bool = True
    """Whether `values` has all that training saw."""

    @property
    def last_code(self) -> int:
        return len(self.cuts) + 1 if self.values is None else len(self.values)


@dataclass(frozen=True)
class FeatureSchema:
    features: tuple[Feature, ...]
    label: str
    classes: tuple[str, ...]

    @property
    def numeric(self) -> list[Feature]:
        return [one for one in self.features if one.values is None]

    @property
    def nominal(self) -> list[Feature]:
        return [one for one in self.features if one.values is not None]

    @classmethod
    def from_json(cls, described: dict[str, Any]) -> "FeatureSchema":
        features = (
            Feature(name, None if values is None else tuple(values), tuple(cuts))
            for name, values, cuts in described["features"]
        )
        return cls(tuple(features), described["label"], tuple(described["classes"]))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"features": [one[:3] for one in self.features]}

    def with_cuts(self, cuts: Iterable[Iterable[float]]) -> "FeatureSchema":
        """Cuts for each numeric column."""
        unused = iter(cuts)
        features = (
            one._replace(cuts=tuple(next(unused))) if one.values is None else one
            for one in self.features
        )
        return replace(self, features=tuple(features))

    def encode(self, block: Block) -> Block:
        """The same rows, with their numbers cut, in the narrowest type that holds the codes."""
        kind = np.min_scalar_type(max(one.last_code for one in self.features) + 1)
        codes = np.empty((len(self.features), len(block.labels)), kind)
        is_numeric = np.array([one.values is None for one in self.features])
        codes[~is_numeric] = block.codes
        for at, values in zip(np.flatnonzero(is_numeric), block.numbers, strict=True):
            intervals = np.searchsorted(self.features[at].cuts, values) + 1
            codes[at] = np.where(np.isnan(values), 0, intervals)
        return Block(block.numbers[:0], codes, block.labels)

    def line_space(self, block: Block) -> Block:
        """Encoded rows, class by class, as item space needs them."""
        return by_class(self.encode(block))


def are_flags(numbers: Floats) -> NDArray[np.bool_]:
    return np.asarray((numbers == 0) | (numbers == 1) | np.isnan(numbers))


def by_class(block: Block) -> Block:
    return block.take(np.argsort(block.labels.astype(np.int16), kind="stable"))
