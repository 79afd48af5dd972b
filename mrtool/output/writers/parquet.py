"""Rows as Parquet, a row group at a time."""

import io
from collections.abc import Iterable, Iterator
from typing import Protocol

import pyarrow as pa


class ColumnConverter(Protocol):
    """Turns a batch, as the workers send it, into the columns that users see."""

    schema: pa.Schema

    def __call__(self, batch: pa.RecordBatch, /) -> pa.RecordBatch: ...


class _DrainableFile(io.RawIOBase):
    """A file in memory, whose bytes can be taken while it is still being written."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        """Return what has been written since the last call."""
        data = b"".join(self._pieces)
        self._pieces = []
        return data


class ParquetWriter:
    """Gathers batches until they reach `row_group_bytes`, and writes those as one row group."""

    def __init__(self, columns: ColumnConverter, row_group_bytes: int) -> None:
        self._columns = columns
        self._row_group_bytes = row_group_bytes

    @staticmethod
    def encode(results: pa.RecordBatch) -> pa.RecordBatch:
        """Return the batch as it is, since a Parquet file is written in one place."""
        return results

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the batches in order."""
        import pyarrow.parquet as pq

        file = _DrainableFile()
        pending: list[pa.RecordBatch] = []
        pending_bytes = 0
        # Without the Arrow schema in the file, readers see plain lists of strings.
        with pq.ParquetWriter(file, self._columns.schema, store_schema=False) as writer:
            for batch in encoded:
                pending.append(batch)
                pending_bytes += batch.nbytes
                if pending_bytes >= self._row_group_bytes:
                    writer.write_batch(self._columns(pa.concat_batches(pending)))
                    pending = []
                    pending_bytes = 0
                    yield file.drain()
            if pending:
                writer.write_batch(self._columns(pa.concat_batches(pending)))
        yield file.drain()
