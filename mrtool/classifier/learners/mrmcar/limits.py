"""What a list that is chosen by likelihood must keep to, and how easily it takes a rule."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.learners.mrmcar.prune import guided_max_rules
from mrtool.options.learners import TrainingOptions


class Leniency(NamedTuple):
    """How easily a rule is taken and kept."""

    entry_scale: float
    """The share of its full price that a rule must gain, to be taken by covering."""
    covered_weight: float
    """The weight with which rows that earlier rules cover still count as evidence for it."""
    upkeep_scale: float
    """The share of its full price that it must save, to be kept by polishing."""


STRICT = Leniency(entry_scale=1.0, covered_weight=0.0, upkeep_scale=1.0)
LENIENT = Leniency(entry_scale=0.6, covered_weight=0.3, upkeep_scale=0.15)
MAX_LENIENT_CLASS_SIZE = 500
"""A table with few rows for each class has little evidence even for true rules, and soon runs out
of open rows. Missing such rules costs more errors than taking a false one does."""
MAX_LENIENT_ROWS = 10_000
"""With very many classes, this bounds the time that lenient covering takes."""
BREADTH_SHARE = 0.03
"""Merit is spread over this share of an average class's rows, besides a rule's own rows."""
MIN_BREADTH = 2.0


class Thresholds(NamedTuple):
    """--min-rows, and --support in rows and --confidence, which are of a rule's commonest class."""

    min_rows: int
    min_support: int
    min_confidence: float

    def are_met(self, counts: NDArray[Any]) -> NDArray[np.bool_]:
        """Tell for each row of a matrix of class counts whether it could be a rule's."""
        rows, supports = counts.sum(axis=1), counts.max(axis=1)
        is_confident = supports / np.maximum(rows, 1) >= self.min_confidence
        return np.asarray((rows >= self.min_rows) & (supports >= self.min_support) & is_confident)


class Limits(NamedTuple):
    """All that covering and polishing need to know of a setting."""

    rank: tuple[str, ...]
    max_rules: int
    max_length: int
    leniency: Leniency
    thresholds: Thresholds
    breadth: float

    @property
    def ranks_by_merit(self) -> bool:
        """Whether merit comes first. Refining and polishing would undo any other rank."""
        return self.rank[0] == "conf"


def thresholds_for(training: TrainingOptions, rows: EncodedRows, sample: EncodedRows) -> Thresholds:
    """Return the thresholds that a setting has for all rows, scaled to a sample of them."""
    return Thresholds(
        min_rows=math.ceil((training.min_rows or 1) * sample.size / rows.size),
        min_support=math.ceil((training.support or 0) * sample.size),
        min_confidence=float(training.confidence or 0),
    )


def limits_for(training: TrainingOptions, rows: EncodedRows, sample: EncodedRows) -> Limits:
    """Return the limits of a setting that has a length, for a list that is made in a sample."""
    assert training.max_length is not None
    classes = int(np.count_nonzero(rows.class_counts))
    is_small = rows.size <= min(MAX_LENIENT_CLASS_SIZE * classes, MAX_LENIENT_ROWS)
    return Limits(
        rank=training.rank,
        max_rules=training.rules or guided_max_rules(rows),
        max_length=training.max_length,
        leniency=LENIENT if is_small else STRICT,
        thresholds=thresholds_for(training, rows, sample),
        breadth=max(MIN_BREADTH, BREADTH_SHARE * sample.size / classes),
    )
