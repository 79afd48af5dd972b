"""Results as Parquet, a row group at a time."""

import io
from collections.abc import Iterable, Iterator

import pyarrow as pa

from mrtool.mining.miner import Legend
from mrtool.output.columns import Columns


class _Tap(io.RawIOBase):
    """A file whose bytes can be taken as they are written."""

    def __init__(self) -> None:
        self.written: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.written.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        data, self.written = b"".join(self.written), []
        return data


class ParquetWriter:
    def __init__(self, legend: Legend, row_group_bytes: int) -> None:
        self._legend, self._row_group_bytes = legend, row_group_bytes

    @staticmethod
    def encode(results: pa.RecordBatch) -> pa.RecordBatch:
        return results

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        import pyarrow.parquet as pq

        columns, tap = Columns(self._legend, as_dictionary=True), _Tap()
        held: list[pa.RecordBatch] = []
        held_bytes = 0
        # Without the Arrow schema in the file, readers see plain lists of strings.
        with pq.ParquetWriter(tap, columns.schema, store_schema=False) as writer:
            for results in encoded:
                held.append(results)
                held_bytes += results.nbytes
                if held_bytes >= self._row_group_bytes:
                    writer.write_batch(columns(pa.concat_batches(held)))
                    held, held_bytes = [], 0
                    yield tap.take()
            if held:
                writer.write_batch(columns(pa.concat_batches(held)))
        yield tap.take()
