"""What both kinds of discovery need: counting a level's candidates, and reporting on the level."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.vertical import pack_unpadded
from mrtool.classifier.kernels.bitsets import ConditionTable
from mrtool.jit import Ints

AntecedentCounter: TypeAlias = Callable[[ConditionTable, Ints], Ints]
"""It does what `count_level` does, for rows that it knows of itself."""
LevelReporter: TypeAlias = Callable[[int, int, int, int, float], None]
"""It is told a level's number, the rows, the candidates, the frequent ruleitems and the seconds."""

_MIN_SLICE_SIZE = 256
_MAX_SLICE_SIZE = 1 << 20


class SearchHooks(NamedTuple):
    """How a caller takes part in a search: updates and --trace replace the counting."""

    counter: AntecedentCounter | None = None
    report: LevelReporter | None = None


def count_level(rows: EncodedRows, conditions: ConditionTable, antecedents: Ints) -> Ints:
    """Return the rows of each class that match each of a matrix of equally long antecedents."""
    job_name = f"count_{antecedents.shape[1]}"
    return rows.count_matches(job_name, conditions, pack_unpadded(antecedents))


@dataclass(frozen=True)
class RuleitemSearch:
    """The rows in which ruleitems are sought, and the conditions that they are made of."""

    rows: EncodedRows
    conditions: ConditionTable
    hooks: SearchHooks

    def first_candidates(self) -> Ints:
        """Return the matrix of all antecedents of one condition."""
        return np.arange(len(self.conditions.features), dtype=np.int32)[:, None]

    def slice_size(self, length: int) -> int:
        """Return how many candidates of some length one job may count."""
        candidate_bytes = 48 * (length + self.rows.classes)
        return max(_MIN_SLICE_SIZE, min(_MAX_SLICE_SIZE, self.rows.memory_bytes // candidate_bytes))

    def count(self, antecedents: Ints) -> Ints:
        """Return the rows of each class that match each of a slice of candidates."""
        if self.hooks.counter is not None:
            return self.hooks.counter(self.conditions, antecedents)
        return count_level(self.rows, self.conditions, antecedents)

    def report_level(self, length: int, candidates: int, frequent: int, started: float) -> None:
        """Report the end of a level, which started at a reading of `time.perf_counter`."""
        if self.hooks.report is not None:
            seconds = time.perf_counter() - started
            self.hooks.report(length, self.rows.size, candidates, frequent, seconds)
