"""Choosing a style of rule and a number of steps, by the log loss of rows that are held out.

Clean data wants long rules with large weights, and noisy data wants short rules with small ones.
So the detailed style is tried first, and if it soon overfits, the cautious style is tried too. The
cautious one wins unless it is clearly worse. If neither clearly beats the base rate, there are no
rules. Everything stops at a budget of work that is in proportion to the table's cells.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.rows import Block
from mrtool.classifier.kernels.rule_growing import BinnedRows, Hyperparameters
from mrtool.classifier.learners.boosted.bins import Binning
from mrtool.classifier.learners.boosted.booster import Booster, RuleLimits

DETAILED = Hyperparameters(
    learning_rate=0.3,
    l2_penalty=1.0,
    l1_penalty=0.5,
    condition_cost=1.0,
    member_cost=2.0,
    feature_share=0.8,
    condition_share=0.8,
)
CAUTIOUS = DETAILED._replace(
    learning_rate=0.25, l2_penalty=5.0, l1_penalty=0.3, condition_cost=6.0, feature_share=0.5
)
GREEDY = DETAILED._replace(
    learning_rate=0.9, l1_penalty=0.0, feature_share=1.0, condition_share=1.0
)
"""For a model of so few rules that each must do as much as it can."""
MAX_GREEDY_STEPS = 200

FOLDS = 3
ENOUGH_MINORITY_ROWS = 600
"""Folds are used until they hold out this many rows that are not of the commonest class."""
MIN_EVIDENCE = 3.0
"""The log likelihood that held-out rows must gain over the base rate. Noise seldom gives that."""
TOLERANCE = 0.002
"""A change in log loss of less than this share counts as none."""
STALLED_GROWTH = 1.3
UNSTALLED_GROWTH = 3.0
"""All rows bear more steps than a fold's did, and many more if the folds were still improving."""
_MIN_ROUND_STEPS = 10
_ROUND_GROWTH = 0.15
_PATIENCE_STEPS = 40
_PATIENCE_GROWTH = 1.4
_MAX_CELLS_OF_FOLDS = 1 << 21  # each fold has its own probabilities in memory


class Plan(NamedTuple):
    """How to boost on all rows."""

    parameters: Hyperparameters
    steps: int
    work_done: int
    """What it took to find that out."""


class _Trial(NamedTuple):
    """The least held-out loss of one style, and the steps at which it came."""

    parameters: Hyperparameters
    loss: float
    evidence: float
    """How far that is below the loss of the base rate."""
    steps: int
    is_stalled: bool
    work: int


def round_sizes(max_steps: int) -> Iterator[int]:
    """Yield the numbers of steps to take between checks, which grow, and sum to `max_steps`."""
    taken = 0
    while taken < max_steps:
        least = min(_MIN_ROUND_STEPS, math.ceil(max_steps / _MIN_ROUND_STEPS))
        size = min(max(least, int(_ROUND_GROWTH * taken)), max_steps - taken)
        yield size
        taken += size


def choose_plan(
    block: Block,
    classes: int,
    binning: Binning,
    limits: RuleLimits,
    max_steps: int,
    max_work: int,
    seed: int,
) -> Plan:
    """Return the best plan that about `max_work` can find. The rows must be sorted by class."""
    folds = _folds(block, classes, binning, seed)
    fold_limits = limits._replace(min_rows=math.ceil(limits.min_rows * (FOLDS - 1) / FOLDS))
    styles = [GREEDY, DETAILED, CAUTIOUS] if max_steps <= MAX_GREEDY_STEPS else [DETAILED, CAUTIOUS]
    best = None
    work = 0
    for style in styles:
        boosters = [
            Booster(fold, classes, style, fold_limits, seed + 1 + number)
            for number, fold in enumerate(folds)
        ]
        trial = _run_trial(style, boosters, max_steps, max_work)
        work += trial.work
        if best is None or trial.loss < best.loss * (1 + TOLERANCE):
            best = trial
        if not trial.is_stalled:
            break
    assert best is not None
    if best.evidence < MIN_EVIDENCE:
        return Plan(best.parameters, 0, work)
    growth = STALLED_GROWTH if best.is_stalled else UNSTALLED_GROWTH
    return Plan(best.parameters, min(max_steps, round(growth * best.steps)), work)


def _folds(block: Block, classes: int, binning: Binning, seed: int) -> list[BinnedRows]:
    """Return the rows for each of some stratified folds, with those that it holds out last."""
    minority_rows = max(1, block.size - int(np.bincount(block.labels).max()))
    wanted = math.ceil(FOLDS * ENOUGH_MINORITY_ROWS / minority_rows)
    affordable = max(1, _MAX_CELLS_OF_FOLDS // (block.size * classes))
    # Each run of FOLDS rows is dealt to the folds from a random one on.
    positions = np.arange(block.size)
    shifts = np.random.default_rng(seed).integers(FOLDS, size=block.size // FOLDS + 1)
    row_folds = (positions + shifts[positions // FOLDS]) % FOLDS
    folds = []
    for fold in range(min(FOLDS, wanted, affordable)):
        is_held = row_folds == fold
        order = np.argsort(is_held, kind="stable")
        folds.append(binning.binned(block.take(order), block.size - int(is_held.sum())))
    return folds


def _run_trial(
    style: Hyperparameters, boosters: list[Booster], max_steps: int, max_work: int
) -> _Trial:
    """Advance the folds together, until their loss stalls or a limit is reached."""
    base_loss = sum(booster.held_out_loss() for booster in boosters)
    best_loss, best_steps = base_loss, 0
    milestone_loss, milestone_steps = base_loss, 0
    steps = work = 0
    is_stalled = False
    for size in round_sizes(max_steps):
        for booster in boosters:
            booster.advance(size)
        steps += size
        work = sum(booster.work for booster in boosters)
        loss = sum(booster.held_out_loss() for booster in boosters)
        if loss < best_loss:
            best_loss, best_steps = loss, steps
        if loss < milestone_loss * (1 - TOLERANCE):
            milestone_loss, milestone_steps = loss, steps
        is_stalled = steps >= _PATIENCE_GROWTH * milestone_steps + _PATIENCE_STEPS
        if is_stalled or work >= max_work:
            break
    is_stalled = is_stalled or _PATIENCE_GROWTH * milestone_steps < steps
    return _Trial(style, best_loss, base_loss - best_loss, best_steps, is_stalled, work)
