import pytest

from mrtool.jit import BLOCK
from mrtool.mining.chunks import build_chunks
from tests.support.search_driver import decode_rows, encode_rows, random_rows, total_weights

pytestmark = pytest.mark.oracle

TASK_BYTES = 1 << 15  # a chunk then holds 1,024 entries


def chunk_rows(rows, n_items, rows_per_piece, max_weight=1000):
    """Return the plain rows of each chunk that some rows make."""
    starts = range(0, len(rows), rows_per_piece)
    pieces = [encode_rows(rows[start : start + rows_per_piece]) for start in starts]
    chunks = build_chunks(pieces, n_items, TASK_BYTES, max_weight, keep_rarer_items=False)
    return [decode_rows(chunk.indexed.rows[:-BLOCK]) for chunk in chunks]


@pytest.mark.parametrize("rows_per_piece", [20, 600], ids=["small pieces", "larger than a chunk"])
def test_chunks_hold_every_row(rows_per_piece):
    rows = random_rows(0, 1500, 40, 5)
    chunks = chunk_rows(rows, 40, rows_per_piece)
    assert len(chunks) > 1
    assert total_weights(row for chunk in chunks for row in chunk) == total_weights(rows)


def test_a_chunk_goes_on_filling_while_its_rows_merge():
    rows = random_rows(0, 3000, 4, 3)
    [chunk] = chunk_rows(rows, 4, 20)
    assert {items: weight for weight, items in chunk} == total_weights(rows)


def test_no_weight_is_over_the_limit():
    [chunk] = chunk_rows([(1, (0, 1))] * 25, 2, 20, max_weight=10)
    assert chunk == [(10, (0, 1)), (10, (0, 1)), (5, (0, 1))]
