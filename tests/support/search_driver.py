"""Running the search kernel a step at a time, and reading its rows and frames as plain values.

A plain row is a pair of a weight and a tuple of items. A plain basket is a set of ints, which
serve as name indices.
"""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np

from mrtool.jit import BLOCK
from mrtool.mining.hybrid.search import new_arena, new_search_state, start_search
from mrtool.mining.kernels import state
from mrtool.mining.kernels.search import advance
from mrtool.mining.kernels.state import Itemsets, Roots, SearchLimits
from tests.support import search_spec

SPECIFICATIONS = {
    state.ALL: search_spec.all_itemsets,
    state.GENERATORS: search_spec.possible_generators,
    state.CLOSED: search_spec.closed_itemsets,
    state.MAXIMAL: search_spec.maximal_itemsets,
}
MODES = {
    "all": state.ALL,
    "generators": state.GENERATORS,
    "closed": state.CLOSED,
    "maximal": state.MAXIMAL,
}
_NEVER = 10**9


class _TidBits(int):
    """A set of tids as the bits of an int, which is far quicker to intersect when it is large."""

    def __and__(self, other):
        return _TidBits(int.__and__(self, other))

    __len__ = int.bit_count


def specified_itemsets(baskets, mode, min_count):
    """Return what the specification finds, as a list of sorted itemsets with their counts."""
    roots = [
        (item, _TidBits(sum(1 << tid for tid in tids)))
        for item, tids in search_spec.find_roots(baskets, min_count)
    ]
    return list(SPECIFICATIONS[mode](roots, min_count))


def dense_baskets(seed, n_baskets, n_items, support):
    """Return baskets in which each item is present with the same probability."""
    generator = random.Random(seed)
    return [
        {item for item in range(n_items) if generator.random() < support} for _ in range(n_baskets)
    ]


def sparse_baskets(seed, n_baskets, n_items, max_length):
    """Return short baskets, in which the items with low numbers are the commonest."""
    generator = random.Random(seed)
    weights = np.cumsum(1 / np.sqrt(np.arange(1, n_items + 1))).tolist()
    lengths = [generator.randint(1, max_length) for _ in range(n_baskets)]
    return [set(generator.choices(range(n_items), cum_weights=weights, k=n)) for n in lengths]


def small_baskets(seed):
    """Return few enough baskets for brute force, with repeats and with perfect extensions."""
    generator = random.Random(seed)
    n_baskets = generator.choice([1, 4, 20, 80])
    if seed % 2 == 0:
        baskets = dense_baskets(seed, n_baskets, 8, generator.choice([0.3, 0.7]))
    else:
        baskets = sparse_baskets(seed, n_baskets, generator.choice([12, 60]), 6)
    for basket in baskets:
        if 1 in basket:
            basket.add(100)
        if seed % 3 == 0:
            basket.add(101)
    return baskets + generator.choices(baskets, k=n_baskets // 4)


def random_rows(seed, n_rows, n_items, max_length, max_weight=1):
    """Return plain rows, whose items are sorted."""
    generator = random.Random(seed)
    rows = []
    for _ in range(n_rows):
        items = generator.sample(range(n_items), generator.randint(1, max_length))
        rows.append((generator.randint(1, max_weight), tuple(sorted(items))))
    return rows


def encode_rows(rows, slack=0):
    """Return plain rows as the kernels hold them."""
    entries = []
    for weight, items in rows:
        entries += [-weight, *items]
    return np.array(entries + [-1] * slack, np.int32)


def decode_rows(entries):
    """Return the plain rows in an array of entries."""
    rows = []
    for entry in entries.tolist():
        if entry < 0:
            rows.append((-entry, []))
        else:
            rows[-1][1].append(entry)
    return [(weight, tuple(items)) for weight, items in rows]


def total_weights(rows, min_length=0):
    """Return the number of baskets that have each tuple of at least `min_length` items."""
    totals = Counter()
    for weight, items in rows:
        if len(items) >= min_length:
            totals[items] += weight
    return totals


def project_rows(rows, item, keep_rarer_items):
    """Return the projection of plain rows on an item."""
    holders = [(weight, items) for weight, items in rows if item in items]
    if keep_rarer_items:
        return holders
    return [(weight, items[: items.index(item)]) for weight, items in holders if items[0] != item]


def project_baskets(baskets, itemset, items):
    """Return a row for each basket that has an itemset, with the positions in `items` it holds."""
    return [
        (1, tuple(number for number, item in enumerate(items) if item in basket))
        for basket in baskets
        if basket.issuperset(itemset)
    ]


class PlainFrame(NamedTuple):
    """A frame of a search, with the items of the candidates that were chosen on the way to it."""

    itemset: list
    perfect: list
    candidates: list
    counts: list


class KernelSearch:
    """A search of some baskets by `advance`. What it has written so far is in `itemsets`."""

    def __init__(
        self,
        baskets,
        mode,
        min_count,
        *,
        weighted=False,
        arena_size=1 << 20,
        ancestors=None,
        **limits,
    ):
        """If `weighted` is set, equal baskets are given to the kernel as one row."""
        self.itemsets = []
        self.limits = SearchLimits(mode, min_count, 1, state.MAX_ITEMSET_LENGTH, _NEVER, _NEVER)
        if mode in (state.CLOSED, state.MAXIMAL):
            self.limits = self.limits._replace(max_length=_NEVER)
        self.limits = self.limits._replace(**limits)
        self.roots = _project_roots(baskets, mode, min_count, weighted)
        n_items = len(self.roots.counts)
        search = new_search_state(n_items, state.MAX_ITEMSET_LENGTH, *_flatten(ancestors))
        self.search = search._replace(arena=new_arena(arena_size))
        start_search(self.search, (), (), n_items, range(n_items))

    def step(self, capacity):
        """Call the kernel once, with space for `capacity` itemsets, and return its status."""
        out = Itemsets(
            offsets=np.empty(capacity + 1, np.int32),
            items=np.empty(8 * capacity + state.PATH_STRIDE + 3 * len(self.roots.counts), np.int32),
            counts=np.empty(capacity, np.int64),
        )
        status = advance(self.search, self.roots, self.limits, out)
        for at in range(self.search.cursor[state.N_WRITTEN]):
            items = out.items[out.offsets[at] : out.offsets[at + 1]]
            self.itemsets.append((items.tolist(), int(out.counts[at])))
        return status

    def pauses(self, capacity=1):
        """Search to the end, and yield the top frame's depth whenever the output has filled up."""
        status = self.step(0)
        while status != state.FINISHED:
            if status == state.ARENA_FULL:
                self._grow_arena()
            else:
                assert status == state.PAUSED
                yield int(self.search.cursor[state.DEPTH])
            status = self.step(capacity)

    def run(self, capacity=1000):
        """Search to the end, and return all the itemsets."""
        for _ in self.pauses(capacity):
            pass
        return self.itemsets

    def frame(self, depth):
        return state.frame_at(self.search, depth)

    def read_frame(self, depth):
        """Return the frame at a depth of 1 or more, as plain values."""
        itemset = []
        names = self.roots.name_indices.tolist()
        for level in range(depth):
            itemset.append(names[self.frame(level)[state.NEXT_CANDIDATE] - 1])
            names = self._candidate_field(level + 1, state.NAME_INDICES_AT)
        perfect = self.search.perfect[: self.frame(depth)[state.N_PERFECT]].tolist()
        return PlainFrame(itemset, perfect, names, self._candidate_field(depth, state.COUNTS_AT))

    def read_bitsets(self, depth):
        """Return a plain row, of item numbers, for each bit that is set in a frame's bitsets."""
        frame = self.frame(depth)
        arena = self.search.arena
        size = 2 * frame[state.N_WORDS]
        positions = arena[frame[state.POSITIONS_AT] :][: frame[state.N_ITEMS]]
        bitsets = np.array([arena[at : at + size] for at in positions])
        bits = np.unpackbits(bitsets.view(np.uint8), axis=1, bitorder="little")
        shifts = np.zeros(frame[state.N_WORDS], np.int64)
        if frame[state.SHIFTS_AT] > 0:
            shifts = arena[frame[state.SHIFTS_AT] :][:size].view(np.int64)
        return [
            (1 << int(shifts[bit // 64]), tuple(np.flatnonzero(bits[:, bit]).tolist()))
            for bit in np.flatnonzero(bits.any(axis=0))
        ]

    def read_rows(self, depth):
        """Return the plain rows, of item numbers, of a frame that has ROWS, by way of its index."""
        frame = self.frame(depth)
        arena = self.search.arena
        n_items = frame[state.N_ITEMS]
        starts_at = frame[state.INDEX_AT] + 2 * n_items
        occurrences = arena[starts_at + n_items + 1 :][: arena[starts_at + n_items]]
        rows = []
        for start in np.unique(occurrences):
            entries = arena[frame[state.ROWS_AT] + start :][: n_items + 2]
            end = 1 + np.argmax(entries[1:] < 0)
            rows += decode_rows(entries[:end])
        return rows

    def _candidate_field(self, depth, field):
        frame = self.frame(depth)
        return self.search.arena[frame[field] :][: frame[state.N_CANDIDATES]].tolist()

    def _grow_arena(self):
        """Grow it so slowly that it runs out at many different steps."""
        old = self.search.arena
        arena = new_arena(len(old) + len(old) // 50 + 8)
        arena[: len(old)] = old
        self.search = self.search._replace(arena=arena)


def _project_roots(baskets, mode, min_count, weighted):
    roots = search_spec.find_roots(baskets, min_count)
    ranks = {item: rank for rank, (item, _) in enumerate(roots)}
    rows = [tuple(sorted(ranks[item] for item in basket if item in ranks)) for basket in baskets]
    projections = []
    for rank, (_, tids) in enumerate(roots):
        holders = [(1, rows[tid]) for tid in sorted(tids)]
        projection = project_rows(holders, rank, mode in (state.CLOSED, state.MAXIMAL))
        if weighted:
            projection = [(weight, items) for items, weight in total_weights(projection).items()]
        projections.append(encode_rows(projection))
    sizes = np.array([len(projection) for projection in projections], np.int64)
    return Roots(
        first=0,
        begins=np.cumsum(sizes) - sizes,
        ends=np.cumsum(sizes),
        rows=np.concatenate([*projections, encode_rows([], slack=BLOCK)]),
        name_indices=np.array([item for item, _ in roots], np.int32),
        counts=np.array([len(tids) for _, tids in roots], np.int32),
    )


def _flatten(ancestors):
    """Return a list of each item's ancestors as starts and items, or empty arrays for None."""
    if ancestors is None:
        return np.empty(0, np.int32), np.empty(0, np.int32)
    starts = np.cumsum([0, *map(len, ancestors)], dtype=np.int32)
    return starts, np.array([item for above in ancestors for item in above], np.int32)
