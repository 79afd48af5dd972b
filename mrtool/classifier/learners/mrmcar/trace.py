"""Showing complete discovery in the notation of the thesis's Tables 5-2 and 5-3.

The thesis calls a row a line, and names everything after the first line that has it. Lines and
columns count from 0.

| Notation | Meaning |
|---|---|
| `(0)1` | The value in column 0 that line 1 is the first to have |
| `(0,1)2` | The antecedent on columns 0 and 1 that line 2 is the first to match |
| `5:3` | Line 5, whose class is the one that line 3 is the first to have |
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.examples import NO_LABEL, Examples
from mrtool.classifier.data.schema import MISSING_CODE
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.classifier.learners.mrmcar.search import count_level
from mrtool.errors import LimitError
from mrtool.jit import Ints, Longs
from mrtool.mining.mrapriori.trace import SpaceTraced
from mrtool.options.learners import TrainingOptions

MAX_CELLS = 20_000
MAX_ENTRIES = 1_000_000
"""How many line numbers all levels together may list."""


class RuleitemTracer:
    """An `AntecedentCounter` that emits each level's frequent ruleitems as it counts them.

    When it is made, it emits the table in line space and in item space.
    """

    def __init__(self, examples: Examples, rows: EncodedRows, training: TrainingOptions) -> None:
        if examples.table.rows * len(rows.schema.features) > MAX_CELLS:
            raise LimitError(f"--trace cannot show over {MAX_CELLS:,} cells; trace fewer rows")
        # The encoded rows are sorted by class, but lines are numbered in the order of the table.
        block = rows.schema.encode(examples.load())
        self._block = block.take(np.flatnonzero(block.labels != NO_LABEL))
        self._class_names = _first_lines(self._block.labels)
        self._rows = rows
        self._emit = examples.runner.emit
        self._min_count = max(1, math.ceil((training.support or 0) * self._block.size))
        self._entries = 0
        self._emit_spaces()

    def __call__(self, conditions: ConditionTable, antecedents: Ints) -> Ints:
        counts = count_level(self._rows, conditions, antecedents)
        is_frequent = counts.max(axis=1) >= self._min_count
        self._entries += int(counts[is_frequent].sum())
        if self._entries > MAX_ENTRIES:
            raise LimitError(f"--trace cannot show over {MAX_ENTRIES:,} entries; raise --support")
        frequent = np.sort(antecedents[is_frequent])
        support_counts = counts[is_frequent].max(axis=1)
        ruleitems = sorted(
            self._describe(conditions, antecedent, support_count)
            for antecedent, support_count in zip(frequent, support_counts, strict=True)
        )
        table = [(_name(columns, first_line), text) for columns, first_line, text in ruleitems]
        self._emit(SpaceTraced(f"Frequent ruleitems {antecedents.shape[1]}", table))
        return counts

    def _emit_spaces(self) -> None:
        lines = [f"{line}:{name}" for line, name in enumerate(self._class_names)]
        items_by_line: dict[str, list[str]] = {line: [] for line in lines}
        lines_by_item: dict[str, list[str]] = {}
        for column, codes in enumerate(self._block.codes):
            for line, code, first_line in zip(lines, codes, _first_lines(codes), strict=True):
                if code != MISSING_CODE:
                    item = _name([column], first_line)
                    items_by_line[line].append(item)
                    lines_by_item.setdefault(item, []).append(line)
        line_space = [(line, " ".join(items)) for line, items in items_by_line.items()]
        item_space = [(item, ", ".join(holders)) for item, holders in lines_by_item.items()]
        self._emit(SpaceTraced("Line space", line_space))
        self._emit(SpaceTraced("Item space", item_space))

    def _describe(
        self, conditions: ConditionTable, antecedent: Ints, support_count: int
    ) -> tuple[list[int], int, str]:
        """Return a ruleitem's columns, its first line, and text with its lines in each class."""
        columns = conditions.features[antecedent]
        is_match = (conditions.lows[antecedent] == self._block.codes[columns].T).all(axis=1)
        lines = np.flatnonzero(is_match)
        classes = self._class_names[lines]
        by_class = [f"{name}:{lines[classes == name].tolist()}" for name in np.unique(classes)]
        text = f"sup={support_count}, conf={support_count / len(lines):.3f}, {' '.join(by_class)}"
        return columns.tolist(), int(lines[0]), text


def _name(columns: list[int], first_line: int) -> str:
    return f"({','.join(map(str, columns))}){first_line}"


def _first_lines(values: NDArray[Any]) -> Longs:
    """Return for each line the first line that has the same value."""
    _, first_lines, inverse = np.unique(values, return_index=True, return_inverse=True)
    return first_lines[inverse]
