"""Discovery in the notation of the thesis's Tables 5-2 and 5-3.

`(0,1)2` is the body in columns 0 and 1 that line 2 is the first to hold, and a label is the first
line that has it. Lines and columns count from 0.
"""

import math

import numpy as np

from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.kernels.bitsets import Items
from mrtool.classifier.learners.mrmcar.discovery import count_on
from mrtool.errors import LimitError
from mrtool.jit import Ints
from mrtool.mining.mrapriori.trace import SpaceTraced
from mrtool.options.training import TrainingOptions

MOST_CELLS = 20_000
MOST_ENTRIES = 1_000_000


class RuleitemTracer:
    """A `Counter` that shows the first line space, and each level's frequent ruleitems."""

    def __init__(self, examples: Examples, lines: Lines, training: TrainingOptions) -> None:
        if examples.table.rows * len(lines.heading.features) > MOST_CELLS:
            raise LimitError(f"--trace cannot show over {MOST_CELLS:,} cells; trace fewer rows")
        block = lines.heading.encode(examples.held())
        self._block = block = block.take(np.flatnonzero(block.labels >= 0))
        self._lines, self._emit, self._entries = lines, examples.runner.emit, 0
        self._min_count = max(1, math.ceil((training.support or 0) * len(block.labels)))
        self._labels = _first_lines(block.labels)
        names = [f"{line}:{label}" for line, label in enumerate(self._labels)]
        ids = [
            [
                f"({column}){first}" * bool(code)
                for first, code in zip(_first_lines(codes), codes, strict=True)
            ]
            for column, codes in enumerate(block.codes)
        ]
        held = [" ".join(filter(None, line)) for line in zip(*ids, strict=True)]
        self._emit(SpaceTraced("Line space", list(zip(names, held, strict=True))))
        rows = [
            (one, ", ".join(name for name, own in zip(names, column, strict=True) if own == one))
            for column in ids
            for one in dict.fromkeys(filter(None, column))
        ]
        self._emit(SpaceTraced("Item space", rows))

    def __call__(self, items: Items, bodies: Ints) -> Ints:
        counts, rows = count_on(self._lines, items, bodies), []
        is_frequent = counts.max(1) >= self._min_count
        self._entries += int(counts[is_frequent].sum())
        if self._entries > MOST_ENTRIES:
            raise LimitError(f"--trace cannot show over {MOST_ENTRIES:,} entries; raise --support")
        for body, hits in zip(
            np.sort(bodies[is_frequent]), counts[is_frequent].max(1), strict=True
        ):
            columns = items.columns[body]
            lines = np.flatnonzero((items.lows[body] == self._block.codes[columns].T).all(1))
            labels = self._labels[lines]
            listed = " ".join(f"{one}:{lines[labels == one].tolist()}" for one in np.unique(labels))
            text = f"sup={hits}, conf={hits / len(lines):.3f}, {listed}"
            rows.append((columns.tolist(), lines[0], text))
        shown = [
            (f"({','.join(map(str, columns))}){first}", text)
            for columns, first, text in sorted(rows)
        ]
        self._emit(SpaceTraced(f"Frequent ruleitems {bodies.shape[1]}", shown))
        return counts


def _first_lines(values: np.ndarray) -> np.ndarray:
    """For each line, the first that has the same value."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return firsts[places]
