"""Choosing a format, and its writer."""

import sys
from collections.abc import Iterable, Iterator
from typing import Protocol

import pyarrow as pa

from mrtool.errors import UsageError
from mrtool.mining.miner import ResultSchema
from mrtool.options.values import choose
from mrtool.output.destination import STDOUT, format_suffix
from mrtool.output.html.writer import HtmlWriter, Subject
from mrtool.output.writers.columns import Columns
from mrtool.output.writers.parquet import ParquetWriter
from mrtool.output.writers.table import PlainTableWriter
from mrtool.output.writers.text import TextWriter
from mrtool.sizes import MIB

FORMATS = ("table", "csv", "tsv", "jsonl", "json", "parquet", "fimi", "html")
_SUFFIXES = {f".{name}": name for name in FORMATS} | {
    ".txt": "table",
    ".dat": "fimi",
    ".ndjson": "jsonl",
    ".pq": "parquet",
    ".htm": "html",
    "": "tsv",
}
_ROW_GROUP_BYTES = 16 * MIB


class ResultWriter(Protocol):
    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """The share of the work that each worker does for its own results."""

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """The bytes of the whole file, from the encoded batches in order."""


def is_terminal(output: str) -> bool:
    return output == STDOUT and sys.stdout.isatty()


def choose_format(output: str, wanted: str | None) -> str:
    """The format that was asked for, or that the output's suffix or kind implies."""
    chosen = _implied(output) if wanted is None else choose(wanted, FORMATS, "--format")
    if chosen == "parquet" and is_terminal(output):
        raise UsageError("Parquet is not text; write it to a file with -o, or to a pipe")
    if chosen == "html" and is_terminal(output):
        raise UsageError("html is for a browser; write it to a file with -o, or to a pipe")
    if chosen == "html" and output.endswith("/"):
        raise UsageError("an html report is one file, not a folder of parts; end -o in .html")
    return chosen


def _implied(output: str) -> str:
    if is_terminal(output):
        return "table"
    if (suffix := format_suffix(output)) not in _SUFFIXES:
        raise UsageError(
            f"the suffix of {output} names no format that this version writes; "
            f"change it, or add --format with one of {', '.join(FORMATS)}"
        )
    return _SUFFIXES[suffix]


def make_writer(
    format_name: str, legend: ResultSchema, memory_bytes: int, subject: Subject | None = None
) -> ResultWriter:
    if format_name == "html":
        assert subject
        return HtmlWriter(legend, subject)
    if format_name == "parquet":
        return ParquetWriter(
            Columns(legend, as_dictionary=True), min(_ROW_GROUP_BYTES, memory_bytes // 32)
        )
    if format_name == "table":
        return PlainTableWriter(legend)
    return TextWriter(format_name, legend)
