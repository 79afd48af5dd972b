"""Calling the readers' text kernels directly."""

import numpy as np

from mrtool.dataset.items import Names, NameTable
from mrtool.jit import BLOCK
from mrtool.readers.kernels.cells import ROWS, STATE_FIELDS, TABLE_FULL
from mrtool.readers.kernels.rows import ParsedRows, RowBuffers, RowShape, parse_rows


def padded_bytes(text):
    """Return text as an array, with the slack at its end that the parsing kernels need."""
    return np.frombuffer(text.encode() + bytes(2 * BLOCK), np.uint8)


def parse_with_row_kernel(text, roles, delimiter=",", *, min_cells=0, header="", **flags):
    """Run the kernel `parse_rows`. Return its status, its state, and each row's key and cells."""
    size = len(text.encode())
    names = NameTable(capacity=2)  # so that it fills up in the middle of rows
    names.add(Names.from_iterable([b""]))
    shape = RowShape(
        np.array(roles, np.int32),
        min_cells,
        flags.get("merges_rows", False),
        flags.get("blanks_missing_keys", False),
        np.frombuffer(header.encode(), np.uint8),
    )
    key_spans = np.zeros(2 * sum(role >= 0 for role in roles), np.int32)
    buffers = RowBuffers(*np.zeros((2, size + BLOCK), np.uint8), key_spans)
    starts, offsets, cells = np.zeros((3, size + 2), np.int32)
    key_offsets = np.zeros(size + 2, np.int64)
    keys = np.zeros(2 * size + BLOCK, np.uint8)
    out = ParsedRows(starts, offsets, cells, key_offsets, keys, np.zeros(STATE_FIELDS, np.int64))
    data = padded_bytes(text)
    while (
        status := parse_rows(data, size, ord(delimiter), names.table, shape, buffers, out)
    ) == TABLE_FULL:
        names.grow()
    cell_names = names.names()
    key_names = Names(key_offsets, keys)
    rows = [
        (key_names[row], [cell_names[cell] for cell in cells[offsets[row] : offsets[row + 1]]])
        for row in range(out.state[ROWS])
    ]
    return status, out.state, rows
