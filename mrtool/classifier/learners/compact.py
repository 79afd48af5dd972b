"""The learner `compact`: a short decision list, by distillation of the boosted ensemble.

Few real rows lie near the borders between classes. So synthetic rows are made by swapping cells
between real ones, and the ensemble, as the teacher, labels them. Sequential covering then learns
a list from both kinds, and finds each rule by a beam search for the best m-estimate, as CN2 does.

A rule's probabilities come from both kinds of row, and its counts from real rows alone.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.vertical import VerticalBlock, pack_antecedents, pack_unpadded
from mrtool.classifier.learners import boosted
from mrtool.classifier.model import Model, Rule, best_classes, tie_break_order, unpack_antecedents
from mrtool.jit import Floats, Ints, Longs
from mrtool.options.learners import TrainingOptions

DEFAULT_MAX_RULES = 100
DEFAULT_RULES_PER_CLASS = 10
"""With many classes, this raises the default limit on rules."""
DEFAULT_MAX_LENGTH = 6
SYNTHETIC_ROWS = 12_000
MAX_REAL_ROWS = 48_000
SWAP_SHARE = 0.25
"""The share of a synthetic row's cells that come from other rows."""
BEAM_WIDTH = 3
M_SHARE = 1 / 120
M_SHARE_OF_A_CLASS = 1 / 20
"""The m of the m-estimate is the lesser of these shares: of all rows, and of an average class."""
MIN_COVERAGE = 1 / 1000
"""The share of all rows that a rule must cover."""


class _DecisionList(NamedTuple):
    """Lists of condition ids, of which the last is empty, and the class counts that each covers."""

    antecedents: list[list[int]]
    counts: Ints
    is_cut_short: bool
    """Whether there would have been more rules, but for the limit."""


def fit_compact(rows: EncodedRows, training: TrainingOptions) -> Model:
    """Return a decision list whose rules have probabilities."""
    teacher = boosted.fit_ensemble(
        rows, boosted.DEFAULT_STEPS, boosted.DEFAULT_MAX_LENGTH, training.seed
    )
    real = rows.sample(MAX_REAL_ROWS).load()
    both = Block.concatenate([real, _synthetic_rows(real, teacher, training.seed)])
    vertical = VerticalBlock(both.sorted_by_class(), teacher.conditions, rows.classes)
    max_length = min(training.max_length or DEFAULT_MAX_LENGTH, 2 * len(rows.schema.features))
    max_rules = training.rules or max(DEFAULT_MAX_RULES, DEFAULT_RULES_PER_CLASS * rows.classes)
    student = _cover_sequentially(vertical, max_length, max_rules)

    antecedents = pack_antecedents(student.antecedents)
    real_counts = rows.count_coverage_by_class(teacher.conditions, antecedents).tolist()
    labels = best_classes(student.counts, tie_break_order(rows.schema, rows.class_counts)).tolist()
    shares = student.counts / student.counts.sum(axis=1, keepdims=True)
    probabilities = shares.round(boosted.DECIMALS).tolist()
    rules = tuple(
        Rule(antecedent, labels[at], tuple(real_counts[at]), probabilities=tuple(probabilities[at]))
        for at, antecedent in enumerate(unpack_antecedents(teacher.conditions, antecedents))
    )
    notes = list(teacher.notes)
    if real.size < rows.size:
        notes.append(f"Chose the rules on {real.size:,} real rows, and counted them in all")
    if student.is_cut_short and not training.rules:
        notes.append(f"Stopped at the limit of {max_rules:,} rules; --rules allows more")
    return Model(
        schema=rows.schema,
        training=training,
        class_counts=tuple(rows.class_counts.tolist()),
        rules=rules,
        notes=tuple(notes),
    )


def _synthetic_rows(real: Block, teacher: boosted.BoostedEnsemble, seed: int) -> Block:
    """Return copies of random rows with some cells from other rows, and the teacher's labels."""
    random = np.random.default_rng(seed)
    shape = (len(real.codes), SYNTHETIC_ROWS)
    base_rows = random.integers(real.size, size=SYNTHETIC_ROWS)
    other_rows = random.integers(real.size, size=shape)
    cell_rows = np.where(random.random(shape) < SWAP_SHARE, other_rows, base_rows)
    codes = np.take_along_axis(real.codes, cell_rows, axis=1)
    block = Block(np.empty((0, SYNTHETIC_ROWS)), codes, real.labels[base_rows])
    vertical = VerticalBlock(block, teacher.conditions)
    scores = vertical.sum_weights(teacher.antecedents, teacher.weights)
    return block._replace(labels=scores.argmax(axis=1).astype(np.int32))


def _cover_sequentially(vertical: VerticalBlock, max_length: int, max_rules: int) -> _DecisionList:
    """Take the best rule for the rows that are still uncovered, until none beats the default."""
    antecedents: list[list[int]] = []
    counts = []
    uncovered = vertical.all_rows
    best = _beam_search(vertical, uncovered, max_length)
    while best and len(antecedents) < max_rules:
        antecedents.append(best)
        counts.append(_class_counts(vertical, best, uncovered))
        uncovered = vertical.without_matches(uncovered, best)
        best = _beam_search(vertical, uncovered, max_length)
    default_counts = _class_counts(vertical, [], uncovered)
    # A last rule that predicts what the default rule does changes no label.
    while antecedents and counts[-1].argmax() == default_counts.argmax():
        antecedents.pop()
        default_counts = default_counts + counts.pop()
    all_counts = np.array([*counts, default_counts])
    return _DecisionList([*antecedents, []], all_counts, is_cut_short=bool(best))


def _class_counts(vertical: VerticalBlock, antecedent: list[int], among: Longs) -> Ints:
    return np.asarray(vertical.count(pack_antecedents([antecedent]), among)[0])


def _beam_search(vertical: VerticalBlock, uncovered: Longs, max_length: int) -> list[int]:
    """Return the antecedent of best m-estimate in the uncovered rows, or [] if the default's is."""
    conditions = vertical.condition_count
    if not conditions:
        return []
    class_counts = _class_counts(vertical, [], uncovered)
    m = vertical.size * min(M_SHARE, M_SHARE_OF_A_CLASS / vertical.classes)
    pseudo_counts = m * class_counts / class_counts.sum()
    best: list[int] = []
    best_score = class_counts.max() / class_counts.sum() + 1e-9
    beam = np.empty((1, 0), np.int32)
    beam_sizes = np.array([class_counts.sum()])
    for _ in range(max_length):
        # The candidates are each antecedent of the beam with each condition added.
        added = np.tile(np.arange(conditions, dtype=np.int32), len(beam))
        candidates = np.column_stack([beam.repeat(conditions, axis=0), added])
        counts = vertical.count(pack_unpadded(candidates), uncovered)
        sizes = counts.sum(axis=1)
        scores = (counts + pseudo_counts).max(axis=1) / (sizes + pseudo_counts.sum())
        is_too_small = sizes < MIN_COVERAGE * vertical.size
        is_no_narrower = sizes == beam_sizes.repeat(conditions)
        scores[is_too_small | is_no_narrower] = 0
        shortlist_size = min(4 * BEAM_WIDTH, np.count_nonzero(scores))
        if not shortlist_size:
            break
        shortlist = np.argsort(-scores, kind="stable")[:shortlist_size]
        if scores[shortlist[0]] > best_score:
            best = candidates[shortlist[0]].tolist()
            best_score = scores[shortlist[0]]
        chosen = _next_beam(shortlist, counts, scores)
        beam, beam_sizes = candidates[chosen], sizes[chosen]
    return best


def _next_beam(shortlist: Longs, counts: Ints, scores: Floats) -> Longs:
    """Return the best candidates of a ranked shortlist, with no two of the same class counts.

    Candidates with the same counts nearly always match the same rows. The first stands for all.
    """
    first_by_counts = {}
    for candidate in shortlist[::-1]:  # backwards, so that earlier ones overwrite later ones
        first_by_counts[counts[candidate].tobytes()] = candidate
    distinct = np.array(list(first_by_counts.values()))
    return np.asarray(distinct[np.argsort(-scores[distinct], kind="stable")[:BEAM_WIDTH]])
