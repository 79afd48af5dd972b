"""From encoded rows to an additive model."""

import math
from dataclasses import replace

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block
from mrtool.classifier.learners.boosted import tuning
from mrtool.classifier.learners.boosted.bins import Binning
from mrtool.classifier.learners.boosted.booster import (
    BoostedEnsemble,
    Booster,
    BoostingLimits,
    smoothed_shares,
)
from mrtool.classifier.model import (
    FeatureCondition,
    Model,
    Rule,
    best_classes,
    tie_break_order,
    unpack_antecedents,
)
from mrtool.jit import Ints, Longs
from mrtool.options.learners import TrainingOptions
from mrtool.sizes import format_size

DEFAULT_MAX_LENGTH = 8
DEFAULT_STEPS_PER_CLASS = 1000
DEFAULT_MAX_STEPS = 5000
DEFAULT_MIN_ROWS = 5
"""A small table asks for 1% of its rows instead, but for at least 2."""
WORK_PER_CELL = 2200
BASE_WORK = 150_000_000
"""Without `--rules`, tuning and training may do BASE_WORK, and WORK_PER_CELL more for each cell."""
TUNING_SHARE = 0.25
"""The share of that work that the trial of one style may take."""
DECIMALS = 4
"""A model's weights are rounded to this many places."""
_ROWS_PER_MIN_ROW = 100
_OVERHEAD_CELLS = 2
_CELLS_PER_CLASS = 0.1  # besides its features, a row costs this much to sample and to update


def fit_boosted(rows: EncodedRows, training: TrainingOptions) -> Model:
    """Return an additive model with as many rules as held-out rows bear out, up to `--rules`."""
    limits = _rule_limits(rows, training.max_length or DEFAULT_MAX_LENGTH, training.min_rows)
    binning = Binning(rows, limits.min_rows)
    sample = rows.sample().load()
    budget = _budget(sample, rows.classes, training.rules)
    tuning_budget = budget._replace(work=TUNING_SHARE * budget.work)
    plan = tuning.choose_plan(sample, rows.classes, binning, limits, tuning_budget, training.seed)
    data = binning.binned(sample, sample.size)
    booster = Booster(data, rows.classes, plan.parameters, limits, training.seed)
    for size in tuning.round_sizes(min(plan.steps, budget.steps)):
        booster.advance(size)
        if plan.work_done + booster.work >= budget.work:
            break
    ensemble = _for_all_rows(booster.ensemble(binning, plan.scale), sample, rows)
    notes = list(ensemble.notes)
    if not plan.steps:
        notes.append("Made no rules, as none clearly beat the base rate on rows that were held out")
    elif plan.is_improving and not training.rules:
        notes.append(
            f"Stopped after {booster.steps:,} steps, to save time; "
            f"--rules {2 * DEFAULT_MAX_STEPS} may be more accurate"
        )
    counts = rows.count_matches("describe", ensemble.conditions, ensemble.antecedents)
    return Model(
        schema=rows.schema,
        training=training,
        class_counts=tuple(rows.class_counts.tolist()),
        rules=_merged_rules(ensemble, counts, tie_break_order(rows.schema, rows.class_counts)),
        notes=tuple(notes),
    )


def fit_ensemble(rows: EncodedRows, steps: int, max_length: int, seed: int) -> BoostedEnsemble:
    """Take a fixed number of steps, with no tuning."""
    limits = _rule_limits(rows, max_length, None)
    binning = Binning(rows, limits.min_rows)
    sample = rows.sample().load()
    booster = Booster(
        binning.binned(sample, sample.size), rows.classes, tuning.DETAILED, limits, seed
    )
    booster.advance(steps)
    return _for_all_rows(booster.ensemble(binning), sample, rows)


def _budget(sample: Block, classes: int, rules: int | None) -> tuning.Budget:
    """Return the limits on boosting. A number of rules replaces both, and may take any time."""
    if rules:
        return tuning.Budget(rules, math.inf)
    cells = sample.size * (len(sample.codes) + _OVERHEAD_CELLS + _CELLS_PER_CLASS * classes)
    steps = min(DEFAULT_MAX_STEPS, DEFAULT_STEPS_PER_CLASS * classes)
    return tuning.Budget(steps, BASE_WORK + WORK_PER_CELL * cells)


def _rule_limits(rows: EncodedRows, max_length: int, min_rows: int | None) -> BoostingLimits:
    # No antecedent needs more than the two ends of a range for each feature.
    max_length = min(max_length, 2 * len(rows.schema.features))
    return BoostingLimits(
        max_length, min_rows or max(2, min(DEFAULT_MIN_ROWS, rows.size // _ROWS_PER_MIN_ROW))
    )


def _for_all_rows(ensemble: BoostedEnsemble, sample: Block, rows: EncodedRows) -> BoostedEnsemble:
    """If only a sample fitted in memory, say so, and correct for its favour to rare classes."""
    if sample.size == rows.size:
        return ensemble
    sample_shares = smoothed_shares(np.bincount(sample.labels, minlength=rows.classes))
    weights = ensemble.weights.copy()
    weights[-1] += np.log(smoothed_shares(rows.class_counts) / sample_shares)
    note = (
        f"Learnt from a sample of {sample.size:,} rows; "
        f"--memory {format_size(2 * rows.size * rows.row_bytes)} would hold all {rows.size:,}"
    )
    return replace(ensemble, weights=weights, notes=[*ensemble.notes, note])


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
