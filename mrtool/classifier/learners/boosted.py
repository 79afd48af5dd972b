"""The learner `boosted`: weighted rules, by stochastic Newton boosting of the softmax loss.

Each step grows one rule greedily for one class, and then gives it a weight for every class. A
row's score for a class is the sum of the weights of the rules that it matches.
"""

from dataclasses import dataclass

import numpy as np

from mrtool.classifier.data.item_space import bodies_of
from mrtool.classifier.data.items import tests
from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.kernels.bitsets import Items
from mrtool.classifier.kernels.boosting import BoostingBuffers, BoostingData, Fit, Knobs, boost
from mrtool.classifier.model import Model, Rule, Test, bodies_as_tests, likeliest, preference
from mrtool.jit import Floats, Ints
from mrtool.options.training import TrainingOptions
from mrtool.sizes import format_size

STEPS = 600
LONGEST = 8
KNOBS = Knobs(
    rate=0.25,
    penalty=5.0,
    row_share=0.5,
    column_share=0.5,
    item_share=0.5,
)
_CELLS_IN_A_CALL = 1 << 25  # Ctrl-C cannot enter a kernel
DECIMALS = 4


@dataclass(frozen=True)
class Boosted:
    """Rules with a row of `weights` each. The last is empty."""

    items: Items
    bodies: Ints
    weights: Floats
    notes: list[str]


def fit_weights(lines: Lines, steps: int, longest: int, seed: int) -> Boosted:
    items, notes = tests(lines, 2)
    rows, block = int(lines.class_counts.sum()), lines.sample().block()
    if len(block.labels) < rows:
        notes.append(
            f"Learnt from a sample of {len(block.labels):,} rows; "
            f"--memory {format_size(2 * rows * lines.row_bytes)} would hold all {rows:,}"
        )
    first_items = np.searchsorted(items.columns, np.arange(len(block.codes) + 1)).astype(np.int32)
    sample = BoostingData(block.codes.astype(np.int32), block.labels, items, first_items)
    rows, counts = len(block.labels), np.bincount(block.labels, minlength=lines.classes)
    prior = (counts + 0.5) / (counts + 0.5).sum()
    fit = Fit(np.tile(prior, rows), counts * (1 - prior) + (rows - counts) * prior)
    sums = np.empty(2 * int(items.highs.max(initial=0)) + 6 + lines.classes)
    room = BoostingBuffers(np.empty(rows, np.int32), np.empty(2 * rows), sums)
    bodies, weights = np.full((steps + 1, longest), -1, np.int32), np.zeros((steps + 1, len(prior)))
    stride = max(1, _CELLS_IN_A_CALL // (block.codes.size + fit.probabilities.size))
    for start in range(0, steps, stride):
        some = slice(start, min(start + stride, steps))
        boost(sample, fit, KNOBS, room, (seed << 24) + start, bodies[some], weights[some])
    # This undoes a sample's favour to rare classes.
    weights[-1] = np.log(prior * (lines.class_counts + 0.5) / (counts + 0.5))
    return Boosted(items, bodies, weights, notes)


def learn_boosted(lines: Lines, training: TrainingOptions) -> Model:
    longest = min(training.max_length or LONGEST, 2 * len(lines.heading.features))
    fitted = fit_weights(lines, training.rules or STEPS, longest, training.seed)
    bodies = bodies_of(fitted.bodies)
    counts = lines.count("describe", fitted.items, bodies)
    merged: dict[tuple[Test, ...], int] = {}
    every = bodies_as_tests(fitted.items, bodies)
    firsts = [merged.setdefault(body, step) for step, body in enumerate(every)]
    weights = np.zeros_like(fitted.weights)
    np.add.at(weights, firsts, fitted.weights)
    # Only differences between classes matter, and around the median most weights are near 0.
    weights = (weights - np.median(weights, axis=1, keepdims=True)).round(DECIMALS) + 0.0
    labels = likeliest(weights, preference(lines.heading, lines.class_counts)).tolist()
    strengths = np.ptp(weights, axis=1) * np.sqrt(counts.sum(1))
    steps = [step for body, step in merged.items() if body and strengths[step]]
    rules = (
        Rule(every[n], labels[n], tuple(counts[n].tolist()), tuple(weights[n].tolist()))
        for n in [*sorted(steps, key=lambda step: -strengths[step]), merged[()]]
    )
    class_counts = tuple(lines.class_counts.tolist())
    return Model(lines.heading, training, class_counts, tuple(rules), tuple(fitted.notes))
