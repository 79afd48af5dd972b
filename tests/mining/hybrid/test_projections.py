import numpy as np
import pytest

from mrtool.jit import BLOCK
from mrtool.mining.chunks import build_chunks
from mrtool.mining.hybrid.projections import IndexedProjections, ShuffleProjections
from tests.support.search_driver import (
    decode_rows,
    encode_rows,
    project_rows,
    random_rows,
    total_weights,
)


@pytest.mark.oracle
@pytest.mark.parametrize("keep_rarer_items", [False, True])
def test_a_projection_is_put_together_from_all_chunks(keep_rarer_items):
    rows = random_rows(0, 1000, 30, 6)
    pieces = [encode_rows(rows[start : start + 20]) for start in range(0, 1000, 20)]
    chunks = list(build_chunks(pieces, 30, 1 << 15, 1000, keep_rarer_items=keep_rarer_items))
    assert len(chunks) > 1
    sizes = sum(chunk.projection_sizes for chunk in chunks)
    projections = IndexedProjections([chunk.indexed for chunk in chunks], sizes, keep_rarer_items)

    items = range(10, 20)
    out = np.empty((sizes[items] + BLOCK).sum(), np.int32)
    for item, begin in zip(items, projections.gather(items, out), strict=True):
        gathered = decode_rows(out[begin : begin + sizes[item]])
        assert total_weights(gathered) == total_weights(project_rows(rows, item, keep_rarer_items))
        assert decode_rows(np.concatenate(list(projections.pieces(item)))) == gathered


@pytest.mark.parametrize(
    ("n_items", "heaviest", "max_weight"),
    [(2**15 - 1, 2**15 - 1, 2**15 - 1), (2**15, 1, 2**31 - 1), (2, 2**15, 2**31 - 1)],
)
def test_weights_are_limited_to_what_an_entry_holds(n_items, heaviest, max_weight):
    assert ShuffleProjections(n_items, heaviest, keep_rarer_items=False).max_weight == max_weight
