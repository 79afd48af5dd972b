"""Choosing a style of rule and a number of steps, by the log loss of rows that are held out.

Clean data wants long rules with large weights, and noisy data wants short rules with small ones.
So the detailed style is tried first, and if its loss stalls, the cautious style is tried too. The
cautious one wins unless it is clearly worse. If neither clearly beats the base rate, there are no
rules, and if it only just does, their weights are shrunk.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from mrtool.classifier.data.rows import Block
from mrtool.classifier.kernels.rule_growing import Hyperparameters
from mrtool.classifier.learners.boosted.bins import Binning
from mrtool.classifier.learners.boosted.booster import Booster, BoostingLimits
from mrtool.classifier.learners.boosted.folds import FOLDS, Folds, make_folds

DETAILED = Hyperparameters(
    learning_rate=0.3,
    l2_penalty=1.0,
    l1_penalty=0.5,
    condition_cost=1.5,
    member_cost=3.0,
    feature_share=0.8,
    condition_share=0.8,
)
CAUTIOUS = Hyperparameters(
    learning_rate=0.25,
    l2_penalty=5.0,
    l1_penalty=0.3,
    condition_cost=5.0,
    member_cost=2.0,
    feature_share=0.5,
    condition_share=0.8,
)
GREEDY = DETAILED._replace(
    learning_rate=0.9, l1_penalty=0.0, feature_share=1.0, condition_share=1.0
)
"""It is tried first if there may be at most MAX_GREEDY_STEPS, so that each must do all it can."""
MAX_GREEDY_STEPS = 200

MIN_EVIDENCE = 4.0
"""The log likelihood that held-out examples must gain over the base rate. Noise does 1 in 30."""
STYLE_TOLERANCE = 0.01
"""A more cautious style wins unless its loss is greater by this share."""
MIN_PROGRESS_SHARE = 0.002
MIN_PROGRESS_NATS = 0.1
"""A fall in the summed loss is progress if it is over both of these together."""
STALLED_GROWTH = 1.3
IMPROVING_GROWTH = 3.0
"""All rows bear more steps than a fold's did, and many more if the folds were still improving."""
_MIN_ROUND_STEPS = 10
_ROUND_GROWTH = 0.15
_PATIENCE_STEPS = 40
_PATIENCE_GROWTH = 1.4


class Budget(NamedTuple):
    """Where boosting stops, even if it is still improving. `kernels.boosting` explains work."""

    steps: int
    work: float


class Plan(NamedTuple):
    """How to boost on all rows. The steps may be more than the budget has."""

    parameters: Hyperparameters
    steps: int
    scale: float
    """What to multiply the weights by. It rises from 0 towards 1 with the evidence."""
    is_improving: bool
    """Whether the held-out loss was still falling when the budget ran out."""
    work_done: int


class _Trial(NamedTuple):
    """The least held-out loss of one style, and the steps at which it came."""

    parameters: Hyperparameters
    loss: float
    evidence: float
    """How far that is below the loss of the base rate."""
    steps: int
    is_improving: bool
    work: int


def round_sizes(max_steps: int) -> Iterator[int]:
    """Yield the numbers of steps to take between checks, which grow, and sum to `max_steps`."""
    least = min(_MIN_ROUND_STEPS, math.ceil(max_steps / _MIN_ROUND_STEPS))
    taken = 0
    while taken < max_steps:
        size = min(max(least, int(_ROUND_GROWTH * taken)), max_steps - taken)
        yield size
        taken += size


def choose_plan(
    block: Block, classes: int, binning: Binning, limits: BoostingLimits, budget: Budget, seed: int
) -> Plan:
    """Return the best plan, with a budget for each style. The rows must be sorted by class."""
    folds = make_folds(block, classes, binning, seed)
    fold_limits = limits._replace(min_rows=math.ceil(limits.min_rows * (FOLDS - 1) / FOLDS))
    styles = [GREEDY] if budget.steps <= MAX_GREEDY_STEPS else []
    trials: list[_Trial] = []
    for style in [*styles, DETAILED, CAUTIOUS]:
        parameters = _for_copies(style, folds.rows_per_example)
        trials.append(_run_trial(parameters, folds, classes, fold_limits, budget, seed))
        if trials[-1].is_improving:
            break  # a more cautious style would only be slower to get there
    tolerated = min(trial.loss for trial in trials) * (1 + STYLE_TOLERANCE)
    # On a faint signal the tolerance could be all that there is to gain.
    min_evidence = max(trial.evidence for trial in trials) / 2
    best = [one for one in trials if one.loss <= tolerated and one.evidence >= min_evidence][-1]
    work = sum(trial.work for trial in trials)
    if best.evidence <= MIN_EVIDENCE:
        return Plan(best.parameters, 0, 0.0, False, work)
    growth = IMPROVING_GROWTH if best.is_improving else STALLED_GROWTH
    scale = 1 - (MIN_EVIDENCE / best.evidence) ** 2
    return Plan(best.parameters, round(growth * best.steps), scale, best.is_improving, work)


def _for_copies(style: Hyperparameters, copies: float) -> Hyperparameters:
    """Return a style that takes the copies of a row for no more evidence than the row itself."""
    return style._replace(
        l2_penalty=style.l2_penalty * copies,
        l1_penalty=style.l1_penalty * math.sqrt(copies),
        condition_cost=style.condition_cost * copies,
        member_cost=style.member_cost * copies,
    )


def _run_trial(
    style: Hyperparameters,
    folds: Folds,
    classes: int,
    limits: BoostingLimits,
    budget: Budget,
    seed: int,
) -> _Trial:
    """Advance the folds together, until their loss stalls or the budget runs out."""
    boosters = [
        Booster(fold, classes, style, limits, seed + 1 + number)
        for number, fold in enumerate(folds.rows)
    ]

    def held_out_loss() -> float:
        return sum(booster.held_out_loss() for booster in boosters) / folds.rows_per_example

    base_loss = best_loss = progress_loss = held_out_loss()
    steps = best_steps = progress_steps = work = 0
    for size in round_sizes(budget.steps):
        for booster in boosters:
            booster.advance(size)
        steps += size
        work = sum(booster.work for booster in boosters)
        loss = held_out_loss()
        if loss < best_loss - MIN_PROGRESS_NATS:
            best_loss, best_steps = loss, steps
        if loss < progress_loss * (1 - MIN_PROGRESS_SHARE) - MIN_PROGRESS_NATS:
            progress_loss, progress_steps = loss, steps
        if steps >= _PATIENCE_GROWTH * progress_steps + _PATIENCE_STEPS or work >= budget.work:
            break
    is_improving = steps <= _PATIENCE_GROWTH * progress_steps
    return _Trial(style, best_loss, base_loss - best_loss, best_steps, is_improving, work)
