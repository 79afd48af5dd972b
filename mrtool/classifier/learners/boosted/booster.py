"""One run of boosting, which can be continued some steps at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.vertical import condition_table
from mrtool.classifier.kernels.bitsets import Antecedents, ConditionTable
from mrtool.classifier.kernels.boosting import BoostingBuffers, BoostingState, Steps, boost
from mrtool.classifier.kernels.rule_growing import (
    CONDITION_WIDTH,
    HISTOGRAMS,
    MAX_BINS,
    BoostingRows,
    Hyperparameters,
    SearchBuffers,
)
from mrtool.classifier.learners.boosted.bins import Binning
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Floats, Longs

_MAX_CELLS_PER_CALL = 1 << 27  # Ctrl-C cannot interrupt a kernel, so each call must be short
_SEED_SHIFT = 24  # so that no two runs share a step's seed


class BoostingLimits(NamedTuple):
    """The most conditions in a rule, and the fewest training rows that it may match."""

    max_length: int
    min_rows: int


@dataclass(frozen=True)
class BoostedEnsemble:
    """The rule of every step, and then one with an empty antecedent that holds the intercepts."""

    conditions: ConditionTable
    antecedents: Antecedents
    weights: Floats
    """A matrix of rules by classes."""
    notes: list[str]


def smoothed_shares(class_counts: Longs) -> Floats:
    """Return the probabilities that boosting starts from, none of which is 0."""
    return np.asarray((class_counts + 0.5) / (class_counts + 0.5).sum())


def make_buffers(data: BoostingRows, classes: int) -> BoostingBuffers:
    """Return the working memory that the kernel needs for some rows."""
    return BoostingBuffers(
        rows=np.empty(len(data.labels), np.int32),
        derivatives=np.empty(len(data.labels), np.int64),
        hessians=np.empty(classes),
        variances=np.empty(classes),
        search=SearchBuffers(
            features=np.empty(len(data.bin_counts) + HISTOGRAMS, np.int32),
            histograms=np.empty(HISTOGRAMS * MAX_BINS, np.int64),
            is_met=np.empty(MAX_BINS, np.uint8),
            candidate=np.empty(CONDITION_WIDTH, np.int32),
        ),
    )


class Booster:
    """The rules that have been learnt from some rows so far, and what they predict."""

    def __init__(
        self,
        data: BoostingRows,
        classes: int,
        parameters: Hyperparameters,
        limits: BoostingLimits,
        seed: int,
    ) -> None:
        self.steps = 0
        self.work = 0
        self._data = data
        self._parameters = parameters
        self._limits = limits
        self._seed = seed << _SEED_SHIFT
        counts = np.bincount(data.labels[: data.training_rows], minlength=classes)
        prior = smoothed_shares(counts)
        self._log_prior = np.log(prior)
        self._intercepts = np.zeros(classes)
        self._state = BoostingState(
            probabilities=np.tile(prior, len(data.labels)),
            errors=(counts + 0.5) * (1 - prior) + (data.training_rows - counts + 0.5) * prior,
        )
        self._buffers = make_buffers(data, classes)
        self._conditions = [np.empty((0, CONDITION_WIDTH), np.int32)]
        self._lengths = [np.empty(0, np.int32)]
        self._weights = [np.empty((0, classes))]

    def advance(self, steps: int) -> None:
        """Take some more steps, and then refit the intercepts."""
        cells = len(self._data.bins) + len(self._state.probabilities)
        steps_per_call = max(1, _MAX_CELLS_PER_CALL // cells)
        max_length = self._limits.max_length
        for start in range(0, steps, steps_per_call):
            taken = self._boost(min(steps_per_call, steps - start), max_length, self._parameters)
            self._conditions.append(
                taken.antecedents[np.arange(max_length) < taken.lengths[:, None]]
            )
            self._lengths.append(taken.lengths)
            self._weights.append(taken.weights)
            self.steps += len(taken.lengths)
        rate = 1.0 if len(self._intercepts) == 2 else 0.5  # as every class takes a step at once
        plain_newton = self._parameters._replace(learning_rate=rate, l1_penalty=0.0)
        self._intercepts += self._boost(1, 0, plain_newton).weights[0]

    def held_out_loss(self) -> float:
        """Return the summed log loss of the rows that are held out."""
        labels, classes = self._data.labels, len(self._intercepts)
        start = self._data.training_rows
        cells = np.arange(start * classes, len(labels) * classes, classes) + labels[start:]
        return -float(np.log(self._state.probabilities[cells]).sum())

    def ensemble(self, binning: Binning, scale: float = 1.0) -> BoostedEnsemble:
        """Return the rules so far. A `scale` under 1 draws every score towards the base rate."""
        records = np.concatenate(self._conditions)
        as_bytes = records.view(f"V{CONDITION_WIDTH * records.itemsize}").ravel()
        _, firsts, ids = np.unique(as_bytes, return_index=True, return_inverse=True)
        conditions = [binning.condition(record) for record in records[firsts].tolist()]
        offsets = offsets_of(np.append(np.concatenate(self._lengths), 0))
        weights = scale * np.vstack([*self._weights, self._intercepts])
        weights[-1] += self._log_prior
        return BoostedEnsemble(
            condition_table(conditions),
            Antecedents(offsets.astype(np.int32), ids.astype(np.int32)),
            weights,
            list(binning.notes),
        )

    def _boost(self, steps: int, max_length: int, parameters: Hyperparameters) -> Steps:
        taken = Steps(
            antecedents=np.empty((steps, max_length, CONDITION_WIDTH), np.int32),
            lengths=np.empty(steps, np.int32),
            weights=np.empty((steps, len(self._intercepts))),
        )
        min_rows, seed = self._limits.min_rows, self._seed + self.steps
        self.work += boost(
            self._data, self._state, parameters, min_rows, self._buffers, seed, taken
        )
        return taken
