"""The rows that a list is judged on, each with the class probabilities that it should get.

- Real rows get the teacher's held-out probabilities.
- Synthetic rows are real ones with some cells from other rows. They show the teacher's borders
  where real rows are few, and so they weigh less as the real rows grow in number.
- Blanked rows are real ones with some cells missing or unseen, and keep their probabilities. A list
  that sends such rows to an extreme rule pays for it.

The weights add up to the number of real rows, so a loss is on the scale of their log likelihood.
"""

from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.conditions import split_conditions
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block
from mrtool.classifier.data.schema import MISSING_CODE
from mrtool.classifier.kernels.antecedents import BINS, MISSING_BIN, BinnedRows
from mrtool.classifier.learners.compact.proven import correct_targets
from mrtool.classifier.learners.compact.teacher import Teacher
from mrtool.classifier.model import FeatureCondition
from mrtool.jit import Bytes, Floats, Ints, Longs

SYNTHETIC_ROWS = 8000
MAX_SYNTHETIC_CELLS = 1 << 20
SWAP_SHARE = 0.25
"""The share of a synthetic row's cells that come from other rows."""
EVEN_ROWS = 2000
"""With this many real rows, the synthetic ones weigh as much as they do."""
BLANKED_ROWS = 1000
BLANKED_WEIGHT = 0.02
"""The weight of the blanked rows, as a share of that of the others."""
MAX_MEMBERS = 8
OOF = 0
FEW_VALUES = 32
MIN_VALUE_ROWS = 5
"""Of more than FEW_VALUES values, one with fewer rows than this may be a name, and is not used."""


class FeatureBins(NamedTuple):
    """The codes of a feature that conditions tell apart. Bin 0 is the missing code.

    A nominal feature has a bin for each usable value, in the order of their text, and one more for
    all others. A numeric feature has one for each run of intervals between usable cut points.
    """

    feature: int
    max_members: int
    """The most values in a set, or 0 if the feature is numeric."""
    last_code: int
    codes: Longs
    """For each bin, its code, or the highest of its codes."""

    def bins_of(self, codes: Ints) -> Bytes:
        """Return the bin of each code."""
        if not self.max_members:
            return np.searchsorted(self.codes, codes).astype(np.uint8)
        lookup = np.full(self.last_code + 1, len(self.codes), np.uint8)
        lookup[self.codes] = np.arange(len(self.codes))
        return lookup[codes]

    def condition(self, allowed: Bytes) -> FeatureCondition:
        """Return the condition that allows just some bins."""
        bins = np.flatnonzero(allowed)
        if not self.max_members and bins[0] != MISSING_BIN:
            low, high = self.codes[bins[0] - 1] + 1, self.codes[bins[-1]]
            return FeatureCondition(self.feature, int(low), int(high))
        return FeatureCondition.one_of(self.feature, self.codes[bins].tolist())


def choose_bins(rows: EncodedRows) -> tuple[list[FeatureBins], list[str]]:
    """Return the bins of each feature that a rule can use, and notes on what was left out."""
    conditions, notes = split_conditions(rows, 2)
    starts = np.searchsorted(conditions.features, np.arange(len(rows.schema.features) + 1))
    chosen = []
    for at, (feature, counts) in enumerate(
        zip(rows.schema.features, rows.code_counts, strict=True)
    ):
        lows, highs = (codes[starts[at] : starts[at + 1]] for codes in conditions[1:3])
        if not len(lows):
            continue
        if feature.values is None:
            codes = sorted({*highs.tolist(), *(lows - 1).tolist(), feature.last_code} - {-1, 0})
            max_members = 0
        else:
            values = feature.values
            min_rows = MIN_VALUE_ROWS if np.count_nonzero(counts) > FEW_VALUES else 1
            named = {code for code in lows.tolist() if code and counts[code] >= min_rows}
            codes = sorted(named, key=lambda code: values[code - 1])
            # A set of every value would look as if it said nothing.
            max_members = min(MAX_MEMBERS, max(1, int(np.count_nonzero(counts)) - 1))
        assert len(codes) <= BINS - 2
        with_missing = np.array([MISSING_CODE, *codes])
        chosen.append(FeatureBins(at, max_members, feature.last_code, with_missing))
    return chosen, notes


def make_guide(
    sample: EncodedRows, features: list[FeatureBins], teacher: Teacher, seed: int
) -> BinnedRows:
    """Return the real rows of a sample, followed by synthetic and blanked ones."""
    random = np.random.default_rng(seed)
    real = sample.load()
    max_rows = MAX_SYNTHETIC_CELLS // (len(real.codes) + sample.classes) + 1
    origins = random.integers(real.size, size=min(SYNTHETIC_ROWS, max_rows))
    synthetic = _synthetic_rows(real, origins, random)
    originals = random.integers(real.size, size=min(BLANKED_ROWS, max_rows))
    real_bins = _binned(real, features)
    bins = np.vstack([real_bins, _binned(synthetic, features)])
    targets = np.vstack([teacher.held_out, teacher.oof(synthetic, origins, sample.memory_bytes) if OOF else teacher.probabilities(synthetic, sample.memory_bytes)])
    labelled = _binned_rows(real_bins, np.eye(sample.classes)[real.labels], np.ones(real.size), real.labels, features)
    correct_targets(labelled, sample.class_counts, bins, targets)

    real_share = real.size / (real.size + EVEN_ROWS)
    shares = np.array([real_share, 1 - real_share, BLANKED_WEIGHT])
    sizes = [real.size, synthetic.size, len(originals)]
    weights = np.repeat(real.size * shares / shares.sum() / sizes, sizes)
    bins = np.vstack([bins, _blanked(bins[originals], features, random)])
    targets = np.vstack([targets, targets[originals]])
    targets *= weights[:, None]
    return _binned_rows(bins, targets, weights, real.labels, features)


def _binned_rows(
    bins: Bytes, targets: Floats, weights: Floats, labels: Ints, features: list[FeatureBins]
) -> BinnedRows:
    return BinnedRows(
        bins,
        np.ascontiguousarray(targets),
        weights,
        labels,
        max_members=np.array([one.max_members for one in features], np.int32),
        last_bins=np.array([len(one.codes) - 1 for one in features], np.int32),
    )


def _synthetic_rows(real: Block, origins: Longs, random: np.random.Generator) -> Block:
    """Return copies of random rows, with some cells from other rows. Their labels mean nothing."""
    rows, size = real.take(origins), len(origins)
    for codes, real_codes in zip(rows.codes, real.codes, strict=True):
        swapped = np.flatnonzero(random.random(size) < SWAP_SHARE)
        codes[swapped] = real_codes[random.integers(real.size, size=len(swapped))]
    return rows


def _binned(block: Block, features: list[FeatureBins]) -> Bytes:
    return np.column_stack([one.bins_of(block.codes[one.feature]) for one in features])


def _blanked(
    bins: Bytes, features: list[FeatureBins], random: np.random.Generator
) -> Bytes:
    """Change some rows, so that from few to all of the cells of each meet no condition."""
    rates: Floats = random.random(len(bins)) ** 2
    for column, one in zip(bins.T, features, strict=True):
        column[random.random(len(bins)) < rates] = len(one.codes)
    return bins
