"""What a learner is given: encoded training rows, and the counts that it can ask of them.

The rows are kept in the horizontal layout, which the thesis calls line space. Each pass sends some
rules to every block, turns the block into the vertical layout for just their conditions, and adds
up the blocks' counts. This is count distribution: no list of rows crosses the shuffle.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, InMemoryRows, NamedArrays, TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.data.vertical import (
    NO_RULE,
    pack_antecedents,
    select_conditions,
    vertical_pieces,
)
from mrtool.classifier.kernels.bitsets import Antecedents, ConditionTable
from mrtool.dataset.transactions import MAX_BASKETS
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Ints, Longs

_FIRST_ROUND_RULES = 512
_MIN_SAMPLE_ROWS = 1000
_RARE_CLASS_DIVISOR = (
    20  # in a sample, a class gets at least 1/20 of an equal share, if it has that
)
_GOLDEN_RATIO_FRACTION = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class EncodedRows:
    """Labelled rows whose blocks have been made by `schema.encode_by_class`.

    Where a method takes a `name`, that is what events call its job.
    """

    source: TrainingRows
    schema: FeatureSchema

    @property
    def classes(self) -> int:
        """The number of classes."""
        return len(self.schema.classes)

    @property
    def size(self) -> int:
        """The number of rows."""
        return int(self.class_counts.sum())

    @property
    def memory_bytes(self) -> int:
        """How much memory a learner may hold."""
        return self.source.memory_bytes

    @property
    def row_bytes(self) -> int:
        """How much memory a learner needs for each row that it holds."""
        return 8 * (len(self.schema.features) + self.classes + 6)

    @property
    def class_counts(self) -> Longs:
        """The number of rows of each class."""
        return self._histograms["classes"]

    @property
    def code_counts(self) -> list[Longs]:
        """For each feature, the number of rows that have each code, from the missing code on."""
        return np.split(self._histograms["codes"], offsets_of(self._codes_per_feature)[1:-1])

    def count_matches(
        self, name: str, conditions: ConditionTable, antecedents: Antecedents
    ) -> Ints:
        """Return a matrix of the rows of each class that each antecedent matches."""
        function = partial(_count_matches, self.classes)
        result = self.source.aggregate(name, function, **rules_to_arrays(conditions, antecedents))
        return result["counts"].reshape(-1, self.classes)

    def count_coverage(
        self, name: str, conditions: ConditionTable, antecedents: Ints, labels: Ints
    ) -> tuple[Ints, Longs]:
        """Return how many rows each rule covers, and the class counts of the uncovered rows.

        A row is covered by the first rule that matches it and has its label or ANY_LABEL.
        `antecedents` is a padded matrix. This is the pass for long lists of candidate rules.
        """
        if not len(labels):
            return np.empty(0, np.int32), self.class_counts
        arrays = rules_to_arrays(conditions, pack_antecedents(antecedents))
        function = partial(_count_coverage, self.classes)
        result = self.source.aggregate(name, function, **arrays, labels=labels)
        return result["covered"], result["uncovered"]

    def count_coverage_by_class(
        self, conditions: ConditionTable, antecedents: Antecedents, labels: Ints | None = None
    ) -> Longs:
        """Return a matrix of the rows of each class that each rule is the first to match.

        With `labels`, a rule matches only rows of its own label, unless that is ANY_LABEL.
        """
        arrays = rules_to_arrays(conditions, antecedents)
        if labels is not None:
            arrays["labels"] = labels
        function = partial(_count_coverage_by_class, self.classes)
        result = self.source.aggregate("describe", function, **arrays)
        return result["counts"].reshape(-1, self.classes)

    def sample(self, max_rows: int = MAX_BASKETS, extra_row_bytes: int = 0) -> "EncodedRows":
        """Return these very rows if they fit `max_rows` and memory, and else a sample in memory.

        The sample is stratified, and a rare class gets more than its share. It uses no seed, and
        does not depend on how the rows are split.
        """
        row_bytes = self.row_bytes + extra_row_bytes
        max_rows = min(max_rows, max(_MIN_SAMPLE_ROWS, self.memory_bytes // row_bytes))
        if self.size <= max_rows:
            return self
        class_counts = np.maximum(self.class_counts, 1)
        min_rates = max_rows / (_RARE_CLASS_DIVISOR * self.classes * class_counts)
        rates = np.maximum(max_rows / self.size, min_rates)
        part_counts = self.class_counts_by_part()
        counts_before = part_counts.cumsum(axis=0) - part_counts
        samples = self.source.map_parts(partial(_sample_part, rates, counts_before))
        block = Block.concatenate(chain.from_iterable(samples)).sorted_by_class()
        return EncodedRows(InMemoryRows(block, self.memory_bytes), self.schema)

    def class_counts_by_part(self) -> Longs:
        """Return a matrix of the number of rows of each class in each part."""
        return np.array(self.source.map_parts(partial(_count_classes, self.classes)))

    def load(self) -> Block:
        """Return all rows as one block, sorted by class. Call `sample` first, so that they fit."""
        return Block.concatenate(self.source.blocks()).sorted_by_class()

    @property
    def _codes_per_feature(self) -> list[int]:
        return [feature.last_code + 1 for feature in self.schema.features]

    @cached_property
    def _histograms(self) -> NamedArrays:
        function = partial(_count_codes, self._codes_per_feature, self.classes)
        return self.source.aggregate("tally", function)


def rules_to_arrays(conditions: ConditionTable, antecedents: Antecedents) -> NamedArrays:
    """Return what a `BlockFunction` needs to match some antecedents.

    Conditions that none of them uses are left out, so that no bitsets are made for those.
    """
    is_used = np.zeros(len(conditions.features), bool)
    is_used[antecedents.conditions] = True
    new_ids = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
    return {
        **select_conditions(conditions, is_used)._asdict(),
        "offsets": antecedents.offsets,
        "conditions": new_ids[antecedents.conditions],
    }


def rules_from_arrays(arrays: NamedArrays) -> tuple[ConditionTable, Antecedents]:
    """Return the conditions and the antecedents that `rules_to_arrays` packed."""
    conditions = ConditionTable(*(arrays[name] for name in ConditionTable._fields))
    return conditions, Antecedents(arrays["offsets"], arrays["conditions"])


# What follows runs in tasks, on one block or one part at a time.


def _count_codes(
    codes_per_feature: list[int], classes: int, block: Block, memory_bytes: int
) -> NamedArrays:
    code_counts = [
        np.bincount(codes, minlength=size)
        for codes, size in zip(block.codes, codes_per_feature, strict=True)
    ]
    class_counts = np.bincount(block.labels, minlength=classes)
    return {"codes": np.concatenate(code_counts), "classes": class_counts}


def _count_matches(
    classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]
) -> NamedArrays:
    conditions, antecedents = rules_from_arrays(arrays)
    pieces = vertical_pieces(block, conditions, classes, memory_bytes)
    piece_counts = (vertical.count(antecedents) for _, vertical in pieces)
    counts = next(piece_counts)
    for more in piece_counts:
        counts += more
    return {"counts": counts.ravel()}


def _count_coverage(
    classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]
) -> NamedArrays:
    """Take the rules in rounds of doubling size, and drop the covered rows after each round.

    The first rules cover most rows, so the many later ones are matched on short bitsets.
    """
    conditions, antecedents = rules_from_arrays(arrays)
    labels = arrays["labels"]
    covered = np.zeros(len(labels), np.int32)
    start = 0
    round_rules = _FIRST_ROUND_RULES
    while start < len(labels) and block.size:
        stop = start + round_rules
        in_round = Antecedents(antecedents.offsets[start : stop + 1], antecedents.conditions)
        is_uncovered = []
        for _, vertical in vertical_pieces(block, conditions, classes, memory_bytes):
            matches = vertical.first_matches(in_round, labels[start:stop])
            covered[start:stop] += matches.covered
            is_uncovered.append(matches.rules[:, 0] == NO_RULE)
        block = block.take(np.flatnonzero(np.concatenate(is_uncovered)))
        start = stop
        round_rules *= 2
    return {"covered": covered, "uncovered": np.bincount(block.labels, minlength=classes)}


def _count_coverage_by_class(
    classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]
) -> NamedArrays:
    conditions, antecedents = rules_from_arrays(arrays)
    counts = np.zeros((len(antecedents.offsets) - 1) * classes, np.int64)
    for piece, vertical in vertical_pieces(block, conditions, classes, memory_bytes):
        first_rules = vertical.first_matches(antecedents, arrays.get("labels")).rules[:, 0]
        cells = first_rules * classes + piece.labels
        counts += np.bincount(cells[first_rules != NO_RULE], minlength=len(counts))
    return {"counts": counts}


def _count_classes(classes: int, part: int, blocks: Iterator[Block]) -> Longs:
    counts = np.zeros(classes, np.int64)
    for block in blocks:
        counts += np.bincount(block.labels, minlength=classes)
    return counts


def numbered_within_classes(
    blocks: Iterator[Block], counts_before: Longs
) -> Iterator[tuple[Block, Longs]]:
    """Yield each block with its rows' numbers within their classes, from `counts_before` on."""
    passed = counts_before.copy()
    for block in blocks:
        class_sizes = np.bincount(block.labels, minlength=len(passed))
        class_shifts = passed - offsets_of(class_sizes)[:-1]
        yield block, np.arange(block.size) + np.repeat(class_shifts, class_sizes)
        passed += class_sizes


def _sample_part(
    rates: Floats, counts_before: Longs, part: int, blocks: Iterator[Block]
) -> list[Block]:
    """Return about `rates[c]` of a part's rows of class c.

    Rows are numbered within their class, across all parts: `counts_before[part]` has the class
    counts of the earlier parts. A row is taken if the fractional part of its number times the
    golden ratio is under the rate. Those fall evenly, and in step with no period in the rows.
    """
    samples = []
    for block, numbers in numbered_within_classes(blocks, counts_before[part]):
        multiples = numbers * _GOLDEN_RATIO_FRACTION
        is_taken = multiples - np.floor(multiples) < rates[block.labels]
        samples.append(block.take(np.flatnonzero(is_taken)))
    return samples
