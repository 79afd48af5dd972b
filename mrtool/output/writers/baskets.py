"""Generated baskets as text."""

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import pack, to_lists
from mrtool.output.kernels.text import ListColumn, render_baskets

_MAX_ITEM_BYTES = 11  # ten digits and a separator


def encode_baskets(separator: str, baskets: pa.RecordBatch) -> pa.RecordBatch:
    """Return the record that holds a line of item ids for each basket."""
    lists = ListColumn(*to_lists(baskets["items"]))
    out = np.empty(len(lists.items) * _MAX_ITEM_BYTES, np.uint8)
    size = render_baskets(lists, ord(separator), out)
    return pack(text=out[:size])
