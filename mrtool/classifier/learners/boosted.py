"""The learner `boosted`: an additive rule ensemble, by stochastic gradient boosting.

Each step grows one rule greedily for one class, and then gives it a weight for every class by a
Newton step on the softmax loss. A row's score for a class is the sum of the weights of the rules
that match it. `kernels.boosting` takes the steps, on rows that are held in memory.
"""

from dataclasses import dataclass

import numpy as np

from mrtool.classifier.data.conditions import split_conditions
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.vertical import NO_CONDITION, pack_antecedents
from mrtool.classifier.kernels.bitsets import Antecedents, ConditionTable
from mrtool.classifier.kernels.boosting import (
    BoostingBuffers,
    BoostingData,
    BoostingState,
    Hyperparameters,
    boost,
)
from mrtool.classifier.model import (
    FeatureCondition,
    Model,
    Rule,
    best_classes,
    tie_break_order,
    unpack_antecedents,
)
from mrtool.jit import Floats, Ints, Longs
from mrtool.options.learners import TrainingOptions
from mrtool.sizes import format_size

DEFAULT_STEPS = 600
DEFAULT_MAX_LENGTH = 8
HYPERPARAMETERS = Hyperparameters(
    learning_rate=0.25,
    l2_penalty=5.0,
    row_share=0.5,
    feature_share=0.5,
    condition_share=0.5,
)
DECIMALS = 4
"""A model's weights and probabilities are rounded to this many places."""
_MIN_CONDITION_ROWS = 2
_MAX_CELLS_PER_CALL = 1 << 25  # Ctrl-C cannot interrupt a kernel, so each call must be short


@dataclass(frozen=True)
class BoostedEnsemble:
    """The rule of every step, and then one with an empty antecedent that holds the intercepts."""

    conditions: ConditionTable
    antecedents: Antecedents
    weights: Floats
    """A matrix of rules by classes."""
    notes: list[str]


def fit_boosted(rows: EncodedRows, training: TrainingOptions) -> Model:
    """Return an additive model, in which `--rules` is the number of steps."""
    # No antecedent needs more than the two ends of a range for each feature.
    max_length = min(training.max_length or DEFAULT_MAX_LENGTH, 2 * len(rows.schema.features))
    ensemble = fit_ensemble(rows, training.rules or DEFAULT_STEPS, max_length, training.seed)
    counts = rows.count_matches("describe", ensemble.conditions, ensemble.antecedents)
    return Model(
        schema=rows.schema,
        training=training,
        class_counts=tuple(rows.class_counts.tolist()),
        rules=_merged_rules(ensemble, counts, tie_break_order(rows.schema, rows.class_counts)),
        notes=tuple(ensemble.notes),
    )


def fit_ensemble(rows: EncodedRows, steps: int, max_length: int, seed: int) -> BoostedEnsemble:
    """Boost on all of the rows, or on as large a sample as memory holds."""
    conditions, notes = split_conditions(rows, _MIN_CONDITION_ROWS)
    sample = rows.sample().load()
    if sample.size < rows.size:
        notes.append(
            f"Learnt from a sample of {sample.size:,} rows; "
            f"--memory {format_size(2 * rows.size * rows.row_bytes)} would hold all {rows.size:,}"
        )
    sample_counts = np.bincount(sample.labels, minlength=rows.classes)
    prior = (sample_counts + 0.5) / (sample_counts + 0.5).sum()
    state = BoostingState(
        probabilities=np.tile(prior, sample.size),
        errors=sample_counts * (1 - prior) + (sample.size - sample_counts) * prior,
    )
    antecedents = np.full((steps + 1, max_length), NO_CONDITION, np.int32)
    weights = np.zeros((steps + 1, rows.classes))
    _take_steps(sample, conditions, state, seed, antecedents[:steps], weights[:steps])
    # The intercepts are the log of the prior, corrected for a sample's favour to rare classes.
    weights[-1] = np.log(prior * (rows.class_counts + 0.5) / (sample_counts + 0.5))
    return BoostedEnsemble(conditions, pack_antecedents(antecedents), weights, notes)


def _take_steps(
    sample: Block,
    conditions: ConditionTable,
    state: BoostingState,
    seed: int,
    antecedents: Ints,
    weights: Floats,
) -> None:
    """Fill each row of the matrices `antecedents` and `weights` with the rule of one step."""
    steps, classes = weights.shape
    offsets = np.searchsorted(conditions.features, np.arange(len(sample.codes) + 1))
    data = BoostingData(
        codes=sample.codes.astype(np.int32),
        labels=sample.labels,
        conditions=conditions,
        condition_offsets=offsets.astype(np.int32),
    )
    buffers = BoostingBuffers(
        rows=np.empty(sample.size, np.int32),
        derivatives=np.empty(2 * sample.size),
        histogram=np.empty(2 * int(conditions.highs.max(initial=0)) + 6 + classes),
    )
    steps_per_call = max(1, _MAX_CELLS_PER_CALL // (sample.codes.size + state.probabilities.size))
    for start in range(0, steps, steps_per_call):
        some = slice(start, start + steps_per_call)
        first_seed = (seed << 24) + start  # so that no two of the user's seeds share a step's seed
        boost(data, state, HYPERPARAMETERS, buffers, first_seed, antecedents[some], weights[some])


def _merged_rules(ensemble: BoostedEnsemble, counts: Ints, tie_order: Longs) -> tuple[Rule, ...]:
    """Return one rule for each distinct antecedent: the most important first, and the default last.

    Rules that weigh all classes alike, or that match no row, are left out.
    """
    antecedents = unpack_antecedents(ensemble.conditions, ensemble.antecedents)
    first_steps: dict[tuple[FeatureCondition, ...], int] = {}
    for step, antecedent in enumerate(antecedents):
        first_steps.setdefault(antecedent, step)
    weights = np.zeros_like(ensemble.weights)
    np.add.at(weights, [first_steps[antecedent] for antecedent in antecedents], ensemble.weights)
    # Only differences between classes matter, and around the median most weights are near 0.
    weights -= np.median(weights, axis=1, keepdims=True)
    weights = weights.round(DECIMALS) + 0.0  # adding 0.0 turns -0.0 into 0.0
    labels = best_classes(weights, tie_order).tolist()
    importances = np.ptp(weights, axis=1) * np.sqrt(counts.sum(axis=1))
    default_step = first_steps.pop(())
    steps = [step for step in first_steps.values() if importances[step]]
    steps.sort(key=lambda step: -importances[step])
    return tuple(
        Rule(
            antecedents[step],
            labels[step],
            counts=tuple(counts[step].tolist()),
            weights=tuple(weights[step].tolist()),
        )
        for step in [*steps, default_step]
    )
