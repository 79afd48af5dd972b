"""Calling the readers' text kernels directly."""

import numpy as np

from mrtool.dataset.items import Names, NameTable
from mrtool.jit import BLOCK
from mrtool.readers.kernels.cells import ROWS, STATE_FIELDS, TABLE_FULL
from mrtool.readers.kernels.rows import ParsedRows, RowShape, parse_rows
from mrtool.readers.text.chunks import pad


def padded_bytes(text):
    """Return text as an array, with the slack at its end that the parsing kernels need."""
    return pad(text.encode())


def parse_with_row_kernel(text, roles, delimiter=",", *, min_columns=0, min_cells=0, headers=()):
    """Run the kernel `parse_rows`. Return its status, its state, and each row's cells."""
    size = len(text.encode())
    names = NameTable(capacity=2)  # so that it fills up in the middle of rows
    names.add(Names.from_iterable([b""]))
    lines = Names.from_iterable(map(str.encode, headers))
    shape = RowShape(np.array(roles, np.int32), min_columns, min_cells, lines.offsets, lines.data)
    buffer = np.zeros(size + BLOCK, np.uint8)
    starts, offsets, cells = np.zeros((3, (size + 2) * (min_cells + 1)), np.int32)
    out = ParsedRows(starts, offsets, cells, np.zeros(STATE_FIELDS, np.int64))
    data = padded_bytes(text)
    while (
        status := parse_rows(data, size, ord(delimiter), names.table, shape, buffer, out)
    ) == TABLE_FULL:
        names.grow()
    cell_names = names.names()
    rows = [
        [cell_names[cell] for cell in cells[offsets[row] : offsets[row + 1]]]
        for row in range(out.state[ROWS])
    ]
    return status, out.state, rows
