"""The learner `compact`: a short ordered list that imitates the boosted rules.

Few real rows lie near the borders between classes. So more are made by swapping cells between
rows, and the boosted rules label them. Rules then cover real and made rows in sequence. A rule's
probabilities come from both kinds, and its counts from real rows alone.
"""

import numpy as np

from mrtool.classifier.data.item_space import ItemSpace, bodies_of
from mrtool.classifier.data.line_space import Lines
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.schema import by_class
from mrtool.classifier.kernels.bitsets import Bodies
from mrtool.classifier.learners.boosted import DECIMALS, LONGEST, STEPS, Boosted, fit_weights
from mrtool.classifier.model import Model, Rule, bodies_as_tests, likeliest, preference
from mrtool.options.training import TrainingOptions

MOST_RULES, RULES_FOR_A_CLASS = 100, 10
LONGEST_RULE = 6
MADE_ROWS = 12_000
MOST_REAL_ROWS = 48_000
SWAP_SHARE = 0.25
BEAM = 3
PRIOR_SHARE = 1 / 120
"""Of all rows: the weight of the prior in a rule's m-estimate."""
PRIOR_SHARE_OF_A_CLASS = 1 / 20
LEAST_SHARE = 1 / 1000


def learn_compact(lines: Lines, training: TrainingOptions) -> Model:
    teacher = fit_weights(lines, STEPS, LONGEST, training.seed)
    real = lines.sample(MOST_REAL_ROWS).block()
    block = _with_made_rows(real, teacher, training.seed)
    longest = min(training.max_length or LONGEST_RULE, 2 * len(lines.heading.features))
    coverer = _Coverer(ItemSpace(block, teacher.items, lines.classes), longest)
    most = training.rules or max(MOST_RULES, RULES_FOR_A_CLASS * lines.classes)
    found, estimates, is_cut_short = coverer.cover(most)
    bodies, notes = bodies_of(found), list(teacher.notes)
    won = lines.won(teacher.items, bodies)
    labels = likeliest(estimates, preference(lines.heading, lines.class_counts)).tolist()
    shares = (estimates / estimates.sum(1, keepdims=True)).round(DECIMALS).tolist()
    rules = (
        Rule(body, labels[n], tuple(won[n].tolist()), probabilities=tuple(shares[n]))
        for n, body in enumerate(bodies_as_tests(teacher.items, bodies))
    )
    if len(real.labels) < lines.class_counts.sum():
        notes.append(f"Chose the rules on {len(real.labels):,} real rows, and counted them in all")
    if is_cut_short and not training.rules:
        notes.append(f"Stopped at the limit of {most:,} rules; --rules allows more")
    class_counts = tuple(lines.class_counts.tolist())
    return Model(lines.heading, training, class_counts, tuple(rules), tuple(notes))


def _with_made_rows(real: Block, teacher: Boosted, seed: int) -> Block:
    random, shape = np.random.default_rng(seed), (len(real.codes), MADE_ROWS)
    own, others = (random.integers(len(real.labels), size=size) for size in (MADE_ROWS, shape))
    sources = np.where(random.random(shape) < SWAP_SHARE, others, own)
    codes = np.take_along_axis(real.codes, sources, 1)
    made = Block(np.empty((0, MADE_ROWS)), codes, real.labels[own])
    scores = ItemSpace(made, teacher.items).weigh(bodies_of(teacher.bodies), teacher.weights)
    return by_class(Block.joined([real, made._replace(labels=scores.argmax(1).astype(np.int32))]))


class _Coverer:
    """Takes the best rule for the rows that are still free, until none beats the default."""

    def __init__(self, space: ItemSpace, longest: int) -> None:
        self._space, self._free, self._rows = space, space.everyone.copy(), len(space.places)
        self._longest = longest if len(space.space.bits) else 0

    def cover(self, most: int) -> tuple[list[list[int]], np.ndarray, bool]:
        """Bodies, of which the last is empty, and the class counts of the rows that each wins.

        The flag is whether there would have been more than `most`.
        """
        found: list[list[int]] = []
        counts, is_cut_short = [], False
        while not found or found[-1]:
            body = self._best_body()
            is_cut_short = bool(body) and len(found) == most
            found.append([] if is_cut_short else body)
            counts.append(self._space.count(bodies_of(found[-1:]), self._free)[0])
            self._free &= ~np.bitwise_and.reduce(self._space.space.bits[found[-1]])
        # A last rule that says what the default says is idle.
        while len(found) > 1 and counts[-2].argmax() == counts[-1].argmax():
            del found[-2]
            counts[-2:] = [counts[-2] + counts[-1]]
        return found, np.array(counts), is_cut_short

    def _best_body(self) -> list[int]:
        """A beam search for the best m-estimate among the free rows."""
        space, items = self._space, len(self._space.space.bits)
        counts = space.count(bodies_of([[]]), self._free)[0]
        weight = self._rows * min(PRIOR_SHARE, PRIOR_SHARE_OF_A_CLASS / space.classes)
        prior = weight * counts / counts.sum()
        best: list[int] = []
        best_score = counts.max() / counts.sum() + 1e-9
        beam, sizes = np.empty((1, 0), np.int32), np.array([counts.sum()])
        for length in range(1, self._longest + 1):
            added = np.tile(np.arange(items, dtype=np.int32), len(beam))
            longer = np.column_stack([beam.repeat(items, 0), added])
            bodies = Bodies(np.arange(0, longer.size + 1, length, dtype=np.int32), longer.ravel())
            found = space.count(bodies, self._free)
            rows = found.sum(1)
            scores = (found + prior).max(1) / (rows + prior.sum())
            scores[(rows < LEAST_SHARE * self._rows) | (rows == sizes.repeat(items))] = 0
            order = np.argsort(-scores, kind="stable")[: min(4 * BEAM, np.count_nonzero(scores))]
            if not len(order):
                break
            if scores[order[0]] > best_score:
                best, best_score = longer[order[0]].tolist(), scores[order[0]]
            # Bodies with the same counts nearly always match the same rows.
            order = np.array(list({found[n].tobytes(): n for n in order[::-1]}.values()))
            order = order[np.argsort(-scores[order], kind="stable")[:BEAM]]
            beam, sizes = longer[order], rows[order]
        return best
