"""Getting Arrow batches from a data frame of any library."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from mrtool.readers.formats.arrow import rows_per_batch
from mrtool.readers.frames.pandas import is_pandas_frame, pandas_batches

_BATCHES_PER_PANDAS_SLICE = 16  # slicing a frame has a high fixed cost


def frame_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    """Yield the batches of a pandas frame, an Arrow array, or anything with an Arrow stream."""
    if is_pandas_frame(frame):
        yield from pandas_batches(frame, _BATCHES_PER_PANDAS_SLICE * rows_per_batch(frame.shape[1]))
        return
    if isinstance(frame, pa.Array | pa.ChunkedArray):
        frame = pa.table({"items": frame})
    yield from pa.RecordBatchReader.from_stream(frame)
