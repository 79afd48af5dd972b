"""The rows that a list is judged on, each with the class probabilities that it should get.

- Real rows get the teacher's held-out probabilities.
- Synthetic rows are real ones with some cells from other rows. They show the teacher's borders
  where real rows are few, and so they weigh less as the real rows grow in number.
- Blanked rows are real ones with some cells missing or unseen, and keep their probabilities. A list
  that sends such rows to an extreme rule pays for it.

The weights add up to the number of real rows, so a loss is on the scale of their log likelihood.
"""

import numpy as np

from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block
from mrtool.classifier.kernels.antecedents import BinnedRows
from mrtool.classifier.learners.compact.bins import FeatureBins
from mrtool.classifier.learners.compact.proven import correct_targets
from mrtool.classifier.learners.compact.teacher import fit_teacher
from mrtool.jit import Bytes, Floats, Longs

SYNTHETIC_ROWS = 5000
MAX_SYNTHETIC_CELLS = 1 << 20
"""A table with many features or classes gets fewer synthetic rows."""
SWAP_SHARE = 0.25
"""The share of a synthetic row's cells that come from other rows."""
EVEN_EXAMPLES = 2000
"""With this many real examples, the synthetic ones weigh as much as they do."""
BLANKED_ROWS = 1000
BLANKED_WEIGHT = 0.02
"""The weight of the blanked rows, as a share of that of the others."""


def scarcity(examples: int) -> float:
    """Return the synthetic rows' share of the weight, which falls from 1 as examples are added."""
    return EVEN_EXAMPLES / (EVEN_EXAMPLES + examples)


def make_guide(
    sample: EncodedRows, examples: Longs, features: list[FeatureBins], seed: int
) -> BinnedRows:
    """Return the real rows of a sample, followed by synthetic and blanked ones.

    `examples` numbers the real rows from 0, with one number for the copies of a weighted row.
    """
    random = np.random.default_rng(seed)
    real, teacher = sample.load(), fit_teacher(sample, examples, seed)
    example_count = int(examples[-1]) + 1
    max_rows = MAX_SYNTHETIC_CELLS // (len(real.codes) + sample.classes) + 1
    synthetic = _synthetic_rows(real, min(SYNTHETIC_ROWS, max_rows), random)
    bins = np.vstack([_binned(real, features), _binned(synthetic, features)])
    targets = np.vstack([teacher.held_out, teacher.probabilities(synthetic, sample.memory_bytes)])
    labelled = BinnedRows(
        bins=bins[: real.size],
        targets=(real.labels[:, None] == np.arange(sample.classes)).astype(np.float64),
        weights=np.ones(real.size),
        labels=real.labels,
        max_members=np.array([one.max_members for one in features], np.int32),
        last_bins=np.array([len(one.codes) - 1 for one in features], np.int32),
    )
    correct_targets(labelled, sample.class_counts, example_count, bins, targets)

    originals = random.integers(real.size, size=min(BLANKED_ROWS, max_rows))
    shares = np.array([1 - scarcity(example_count), scarcity(example_count), BLANKED_WEIGHT])
    sizes = [real.size, synthetic.size, len(originals)]
    weights = np.repeat(real.size * shares / shares.sum() / sizes, sizes)
    targets = np.ascontiguousarray(np.vstack([targets, targets[originals]]))
    targets *= weights[:, None]
    bins = np.vstack([bins, _blanked(bins[originals], features, random)])
    return labelled._replace(bins=bins, targets=targets, weights=weights)


def _synthetic_rows(real: Block, size: int, random: np.random.Generator) -> Block:
    """Return copies of random rows, with some cells from other rows. Their labels mean nothing."""
    rows = real.take(random.integers(real.size, size=size))
    for codes, real_codes in zip(rows.codes, real.codes, strict=True):
        swapped = np.flatnonzero(random.random(size) < SWAP_SHARE)
        codes[swapped] = real_codes[random.integers(real.size, size=len(swapped))]
    return rows


def _binned(block: Block, features: list[FeatureBins]) -> Bytes:
    return np.column_stack([one.bins_of(block.codes[one.feature]) for one in features])


def _blanked(bins: Bytes, features: list[FeatureBins], random: np.random.Generator) -> Bytes:
    """Change some rows, so that from few to all of the cells of each meet no condition."""
    rates: Floats = random.random(len(bins)) ** 2
    for column, one in zip(bins.T, features, strict=True):
        column[random.random(len(bins)) < rates] = len(one.codes)
    return bins
