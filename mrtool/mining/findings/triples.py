"""Candidates for rules of three items, which may have no tie among them at all.

If jam is bought with both tea and milk, or with neither, but never with just one, all three pairs
may be independent. Only counting triples shows such a rule. It takes common items, since the pairs
must meet often by chance. So all triples of the commonest items are screened in a sample, going on
to rarer items until a fixed amount of work is done. `longer` counts and tests the best exactly.
"""

import numpy as np

from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.findings.sample import MAX_SAMPLE_BASKETS
from mrtool.mining.findings.scope import Scope
from mrtool.mining.findings.standard import DEFAULT_MIN_COUNT, MIN_RATIO
from mrtool.mining.kernels.triples import Triples, TripleScreen, screen_triples

_MAX_EFFORT = 100_000_000  # about a twentieth of a second
_SCREEN_SURPRISE = 12.0  # It is below any standard, as the screen's size factors are rough.
_MAX_CANDIDATES = 1000


def screen_common_triples(scope: Scope, bitsets: Longs) -> Ints:
    """Return the most promising triples, as rows of name indexes. `bitsets` is the sample."""
    n_items, words = bitsets.shape
    name_indices = scope.items.name_indices[:n_items]
    is_whole = scope.all_baskets <= MAX_SAMPLE_BASKETS
    screen = TripleScreen(
        bitsets=bitsets.ravel(),
        words=words,
        n_items=n_items,
        pair_counts=np.zeros(n_items * n_items),
        size_factors=_size_factors(scope, name_indices),
        min_count=scope.standard.min_count if is_whole else DEFAULT_MIN_COUNT,
        min_ratio=MIN_RATIO,
        min_surprise=min(_SCREEN_SURPRISE, scope.standard.min_surprise(3)),
    )
    capacity = n_items * n_items // 2
    found = Triples(np.empty(capacity, np.int32), np.empty(capacity, np.int32), np.empty(capacity))
    places, shared = np.empty((2, words), np.int64)
    effort = np.zeros(1, np.int64)
    is_wanted = scope.is_required | (not scope.requirements)
    triples = np.empty((0, 3), np.int32)
    scores = np.empty(0)
    for item in range(n_items):
        if effort[0] > _MAX_EFFORT:
            break
        size = screen_triples(screen, item, places, shared, found, effort)
        if size == 0:
            continue
        ranks = np.column_stack([found.first[:size], found.second[:size], np.full(size, item)])
        new_triples = name_indices[ranks]
        is_asked = is_wanted[new_triples].any(axis=1)
        triples = np.concatenate([triples, new_triples[is_asked]])
        scores = np.concatenate([scores, found.scores[:size][is_asked]])
        best = np.argsort(-scores, kind="stable")[:_MAX_CANDIDATES]
        triples, scores = triples[best], scores[best]
    return triples


def _size_factors(scope: Scope, items: Ints) -> Floats:
    """Return, for each item, the size factor of two such items in the baskets that hold a third."""
    classes = np.repeat(scope.classes[items, None], 3, axis=1)
    single, pair, triple = (scope.model.itemset_shares(classes[:, :n]) for n in (1, 2, 3))
    return np.maximum(1, (triple / pair) * (single / pair))
