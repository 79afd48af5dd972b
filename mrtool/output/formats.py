"""Choosing an output's format, and the writer of mining results in that format."""

import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import pyarrow as pa

from mrtool.errors import UsageError
from mrtool.mining.results.schema import ResultSchema
from mrtool.options.output import FORMATS, RESULTS, STDOUT, OutputKind, OutputOptions
from mrtool.output.destination import compression_suffix, format_suffix
from mrtool.output.html.writer import HtmlWriter, ReportContext
from mrtool.output.provenance import Provenance
from mrtool.output.writers.findings import FindingsTableWriter, FindingsTextWriter
from mrtool.output.writers.parquet import ParquetWriter
from mrtool.output.writers.results import ResultColumns, ResultTextWriter
from mrtool.output.writers.table import PlainTableWriter
from mrtool.sizes import MIB

_FORMATS_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {
    ".txt": "table",
    ".dat": "fimi",
    ".ndjson": "jsonl",
    ".pq": "parquet",
    ".htm": "html",
    "": "tsv",
}
_BASKET_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_NOT_BASKET_TEXT = (".parquet", ".json", ".jsonl", ".xlsx", ".arff", ".html", ".htm")
_ROW_GROUP_BYTES = 16 * MIB
_EXPORTED = Provenance("view", []).with_note("Selection", "Exported from the explorer")


class Output(NamedTuple):
    """Where a command writes, and in which format."""

    path: str
    format: str

    @property
    def is_report(self) -> bool:
        return self.format == "html"

    @property
    def is_workbook(self) -> bool:
        return self.format == "xlsx"

    @property
    def is_terminal_table(self) -> bool:
        """Whether a person is going to read it on the screen, where only the best results fit."""
        return self.format == "table" and is_terminal(self.path)


class ResultWriter(Protocol):
    """A writer has two halves, so that most of its work is done in parallel."""

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """Convert one batch. Each worker does this for its own results."""

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""


def is_terminal(path: str) -> bool:
    return path == STDOUT and sys.stdout.isatty()


def choose_output(options: OutputOptions, kind: OutputKind) -> Output | None:
    """Return the output that the options ask for, or None if the results are only returned."""
    if options.output is None:
        if options.format is not None:
            raise UsageError("format says how to write the output; give an output too")
        return None
    return Output(options.output, choose_format(options.output, options.format, kind))


def choose_format(path: str, wanted: str | None, kind: OutputKind = RESULTS) -> str:
    """Return the `wanted` format, or else the one that the path implies."""
    chosen = OutputOptions.from_options(format=wanted).format or _implied_format(path)
    if chosen not in kind.formats:
        raise UsageError(f"{kind.name} cannot be {chosen}; choose from {', '.join(kind.formats)}")
    if chosen == "parquet" and is_terminal(path):
        raise UsageError("Parquet is not text; write it to a file with -o, or to a pipe")
    if chosen == "html" and is_terminal(path):
        raise UsageError("html is for a browser; write it to a file with -o, or to a pipe")
    if chosen == "html" and path.endswith("/"):
        raise UsageError("an html report is one file, not a folder of parts; end -o in .html")
    if chosen == "xlsx" and is_terminal(path):
        raise UsageError("xlsx is for a spreadsheet; write it to a file, as with -o results.xlsx")
    if chosen == "xlsx" and path.endswith("/"):
        raise UsageError("an xlsx workbook is one file, not a folder of parts; end -o in .xlsx")
    return chosen


def _implied_format(path: str) -> str:
    if is_terminal(path):
        return "table"
    suffix = format_suffix(path)
    if suffix not in _FORMATS_BY_SUFFIX:
        raise UsageError(
            f"the suffix of {path} names no format that this version writes; "
            f"change it, or add --format with one of {', '.join(FORMATS)}"
        )
    return _FORMATS_BY_SUFFIX[suffix]


def named_format(path: str) -> str | None:
    """Return the format that a path's suffix names, if it has such a suffix."""
    suffix = format_suffix(path)
    return _FORMATS_BY_SUFFIX.get(suffix) if suffix else None


def check_model_path(path: str) -> None:
    """Refuse a name that promises something other than the plain JSON of a model."""
    if compression_suffix(path):
        raise UsageError(f"a model is plain JSON, and is not compressed; end -o {path} in .json")
    if named_format(path) in ("html", "xlsx"):
        raise UsageError(f"a model is JSON; save it as that, and give -o {path} to classify show")


def basket_delimiter(path: str) -> str:
    """Return what separates the items of generated baskets in a file of this name."""
    suffix = format_suffix(path)
    if suffix in _NOT_BASKET_TEXT:
        raise UsageError(f"generate writes basket text, not {suffix}; end -o in .dat, .csv or .tsv")
    return _BASKET_DELIMITERS.get(suffix, " ")


def make_writer(
    format_name: str, schema: ResultSchema, memory_bytes: int, subject: ReportContext | None = None
) -> ResultWriter:
    """Return the writer of rules or itemsets in a format. Only a report needs a `subject`."""
    if format_name == "html":
        assert subject is not None
        return HtmlWriter(schema, subject)
    if format_name == "xlsx":
        from mrtool.output.writers.workbook.streamed import result_workbook

        if subject is None:
            target = "findings" if schema.has_groups else schema.kind
            return result_workbook(schema, target, _EXPORTED, None)
        return result_workbook(schema, subject.query.target, subject.provenance, subject.scratch)
    if format_name == "parquet":
        row_group_bytes = min(_ROW_GROUP_BYTES, memory_bytes // 32)
        return ParquetWriter(ResultColumns(schema, as_dictionary=True), row_group_bytes)
    if format_name == "table":
        return FindingsTableWriter(schema) if schema.has_groups else PlainTableWriter(schema)
    if schema.has_groups and format_name != "fimi":
        return FindingsTextWriter(format_name, schema)
    return ResultTextWriter(format_name, schema)


def output_path(output: Output | None) -> str | None:
    return None if output is None else output.path
