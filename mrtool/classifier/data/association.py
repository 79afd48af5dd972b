"""How much one feature alone says about the label."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mrtool.classifier.data.rows import Block, NamedArrays, TrainingRows
from mrtool.classifier.data.schema import Feature, FeatureSchema
from mrtool.jit import Longs

_MAX_CELLS = 2**18  # in the matrices of one pass


def code_class_counts(rows: TrainingRows, schema: FeatureSchema) -> Iterator[tuple[Feature, Longs]]:
    """Yield each feature with a matrix of its rows by code and class, unless that is too large."""
    classes = len(schema.classes)
    passes: list[list[int]] = []
    free_cells = 0
    for position, feature in enumerate(schema.features):
        cells = (feature.last_code + 1) * classes
        if cells > _MAX_CELLS:
            continue
        if cells > free_cells:
            passes.append([])
            free_cells = _MAX_CELLS
        passes[-1].append(position)
        free_cells -= cells
    for positions in passes:
        counts = rows.aggregate("associate", partial(_count_block, schema, positions))
        for position in positions:
            yield schema.features[position], counts[str(position)].reshape(-1, classes)


def explained_share(counts: Longs) -> float:
    """Return the share of the label's entropy that a feature removes, which is Theil's U.

    >>> explained_share(np.array([[5, 0], [0, 5]])), explained_share(np.array([[5, 5], [2, 2]]))
    (1.0, 0.0)
    """

    def entropy(matrix: Longs) -> float:
        totals = matrix.sum(axis=1, keepdims=True)
        return float((matrix * np.log(np.maximum(totals, 1) / np.maximum(matrix, 1))).sum())

    whole = entropy(counts.sum(axis=0, keepdims=True))
    return round(1 - entropy(counts) / whole, 12) if whole else 0.0


def _count_block(
    schema: FeatureSchema, positions: list[int], block: Block, memory_bytes: int
) -> NamedArrays:
    classes = len(schema.classes)
    codes = schema.encode(block).codes
    return {
        str(position): np.bincount(
            codes[position].astype(np.int64) * classes + block.labels,
            minlength=(schema.features[position].last_code + 1) * classes,
        )
        for position in positions
    }
