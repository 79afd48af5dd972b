"""Each frame that is opened from a root's rows is read back, and compared with the baskets."""

from collections import Counter

import pytest

from mrtool.mining.kernels import state
from tests.support.search_driver import (
    KernelSearch,
    dense_baskets,
    project_baskets,
    sparse_baskets,
    total_weights,
)

pytestmark = pytest.mark.oracle


def open_roots(search):
    """Yield each root's rank just after its frame has been opened, and search nothing under it."""
    while search.step(capacity=0) == state.PAUSED:
        frame = search.frame(1)
        yield int(search.frame(0)[state.NEXT_CANDIDATE]) - 1
        frame[state.NEXT_CANDIDATE] = frame[state.N_CANDIDATES]
        search.search.cursor[state.PENDING_LENGTH] = 0


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("make_baskets", "shape", "min_count", "layout"),
    [
        (dense_baskets, (2500, 7, 0.6), 800, state.BITSETS),
        (sparse_baskets, (1500, 150, 6), 2, state.ROWS),
        (sparse_baskets, (200, 2000, 5), 1, state.BITSETS),
    ],
    ids=["dense", "sparse", "more items than entries"],
)
def test_a_root_gets_its_extensions_and_rows(make_baskets, shape, min_count, layout, weighted):
    baskets = make_baskets(0, *shape)
    search = KernelSearch(baskets, state.ALL, min_count, weighted=weighted)
    by_rank = search.roots.name_indices.tolist()
    layouts = set()
    for rank in open_roots(search):
        frame = search.read_frame(1)
        holders = [basket for basket in baskets if by_rank[rank] in basket]
        tallies = Counter(item for basket in holders for item in basket)
        frequent = [item for item in by_rank[:rank] if tallies[item] >= min_count]
        assert frame.perfect == [item for item in frequent if tallies[item] == len(holders)]
        assert frame.candidates == [item for item in frequent if tallies[item] < len(holders)]
        assert frame.counts == [tallies[item] for item in frame.candidates]
        assert (search.search.tallies == 0).all()
        assert (search.search.renumbering == -1).all()
        if len(frame.candidates) >= 2:
            layouts.add(search.frame(1)[state.LAYOUT])
            has_rows = search.frame(1)[state.LAYOUT] == state.ROWS
            rows = search.read_rows(1) if has_rows else search.read_bitsets(1)
            expected = project_baskets(holders, [], frame.candidates)
            assert total_weights(rows, min_length=2) == total_weights(expected, min_length=2)
    assert layout in layouts
