"""Shortening a ranked list of rules, by dropping those that are missed least.

A rule's worth is the rows that it gets right and the next matching rule would not, less the
reverse. Rules stand in for one another, so only a few go at a time.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.item_space import bodies_of
from mrtool.classifier.data.line_space import Lines, spaces, used_arrays
from mrtool.classifier.data.rows import Arrays, Block
from mrtool.classifier.kernels.bitsets import Bodies, Items
from mrtool.classifier.learners.mrmcar.ruleitems import Ruleitems
from mrtool.classifier.model import likeliest, preference

KEPT_SHARE = 0.85
_MANY = 8  # times the rules wanted, past which they go twice as fast


def thinned(lines: Lines, items: Items, rules: Ruleitems, most: int) -> Ruleitems:
    """The best `most`, in their order. Each class's last rule is among the last to go."""
    preferred = preference(lines.heading, lines.class_counts)
    default = preferred[0]
    while len(rules.hits) > most:
        arrays = used_arrays(items, bodies_of(rules.bodies))
        labels = np.append(rules.labels, default).astype(np.int32)
        found = lines.rows.total("thin", partial(_worths, lines.classes), **arrays, labels=labels)
        order = np.lexsort((-found["right"], -found["worth"]))
        is_best = np.zeros(len(order), bool)
        is_best[np.unique(rules.labels[order], return_index=True)[1]] = True
        is_best &= rules.labels[order] != default
        order = np.append(order[is_best], order[~is_best])
        share = KEPT_SHARE if len(order) < _MANY * most else KEPT_SHARE**2
        rules = rules.take(np.sort(order[: max(most, int(share * len(order)))]))
        if found["unmatched"].any():
            default = likeliest(found["unmatched"][None], preferred)[0]
    return rules


def _worths(classes: int, block: Block, memory_bytes: int, **arrays: NDArray[Any]) -> Arrays:
    """The last of `labels` is the default's."""
    bodies, labels = Bodies(arrays["offsets"], arrays["items"]), arrays["labels"]
    worth, right = np.zeros((2, len(labels)))
    unmatched = np.zeros(classes, np.int64)
    for piece, space in spaces(classes, block, memory_bytes, arrays):
        winners = space.claim(bodies, None, 2)[0] % len(labels)
        first, second = (labels[winners] == piece.labels[:, None]).T
        right += np.bincount(winners[:, 0], first, len(labels))
        worth += np.bincount(winners[:, 0], 1.0 * first - second, len(labels))
        unmatched += np.bincount(piece.labels[winners[:, 0] == len(labels) - 1], minlength=classes)
    return {"worth": worth[:-1], "right": right[:-1], "unmatched": unmatched}
