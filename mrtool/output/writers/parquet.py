"""Results as Parquet, a row group at a time."""

import io
from collections.abc import Iterable, Iterator
from typing import Protocol

import pyarrow as pa


class Converter(Protocol):
    """Turns results into the columns that users see."""

    schema: pa.Schema

    def __call__(self, results: pa.RecordBatch, /) -> pa.RecordBatch: ...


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
    def __init__(self, columns: Converter, row_group_bytes: int) -> None:
        self._columns, self._row_group_bytes = columns, row_group_bytes

    @staticmethod
    def encode(results: pa.RecordBatch) -> pa.RecordBatch:
        return results

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        import pyarrow.parquet as pq

        columns, tap = self._columns, _Tap()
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
