"""Reading files of any format and layout: converting them, sniffing them, and parsing them.

Plain baskets are the commonest input, so what only other input needs is imported when it is used.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.storage.files import file_sha256
from mrtool.options.read import ReadOptions
from mrtool.readers.decompress import unpack_sources
from mrtool.readers.item_names import decode_names
from mrtool.readers.notes import describe_columns, describe_file
from mrtool.readers.sniff.plan import SniffedFile
from mrtool.readers.sniff.sniffer import sniff
from mrtool.readers.sources import (
    CONVERTED_FORMATS,
    ID_MARK,
    TextSample,
    InputFile,
    read_sample,
    shorten_later_samples,
)
from mrtool.readers.text.baskets import read_baskets

if TYPE_CHECKING:
    from mrtool.dataset.table import Table
    from mrtool.readers.sniff.roles import ColumnRoles
    from mrtool.readers.text.rows import RowFormat

Piece: TypeAlias = "Dataset | Table"
"""What one input is read into: baskets, or a table that has not been turned into items."""


class InputReader:
    """Reads all of a run's files together. `notes` and `roles` then say how they were read."""

    def __init__(self, options: ReadOptions, runner: Runner) -> None:
        self._options = options
        self._runner = runner
        self.notes: list[str] = []
        self.roles: ColumnRoles | None = None
        self._encodings: list[str] = []  # of the files that are not blank

    def read(self, samples: list[TextSample]) -> dict[int, Piece]:
        """Return what the samples' files hold, by the index of the sample.

        A blank file gives no piece. The files of a table give one, under the first's index. Rows
        that share an id are not yet joined.
        """
        runner = self._runner
        for sample in samples:
            source = sample.source
            runner.pin(f"the input {source.name}", partial(file_sha256, source.path, runner.files))
        texts = {
            index: text
            for index, text in enumerate(self._convert_to_text(samples))
            if not _is_blank(text)
        }
        if not texts:
            return {}
        files, self.roles = sniff(list(texts.values()), self._options, runner.files)
        sources = unpack_sources([file.source for file in files], runner)
        files = [replace(file, source=source) for file, source in zip(files, sources, strict=True)]

        self._encodings = [samples[index].encoding for index in texts]
        if self.roles is None:
            pieces = self._read_plain_baskets(sources)
            column_notes: list[str] = []
        else:
            pieces, column_notes = self._read_columns(files, self.roles)

        for index, file, encoding in zip(texts, files, self._encodings, strict=True):
            self.notes += describe_file(file, encoding)
            if compression := samples[index].source.compression:
                self.notes.append(compression)
        self.notes += column_notes
        return dict(zip(texts, pieces, strict=False))

    def _convert_to_text(self, samples: list[TextSample]) -> list[TextSample]:
        """Replace the sample of each file in another format by one of its text in scratch."""
        indices = [
            index
            for index, sample in enumerate(samples)
            if sample.source.format in CONVERTED_FORMATS
        ]
        if not indices:
            return samples
        from mrtool.readers.formats.convert import convert_to_text

        runner = self._runner
        unpacked = unpack_sources([samples[index].source for index in indices], runner)
        converted = convert_to_text(unpacked, self._options, runner)
        new_samples = shorten_later_samples(read_sample(one, runner.files) for one in converted)
        result = list(samples)
        for index, sample in zip(indices, new_samples, strict=True):
            result[index] = sample
        return result

    def _read_plain_baskets(self, sources: list[InputFile]) -> list[Piece]:
        datasets = self._decode_names(read_baskets(sources, self._runner), sources)
        # A file that names no items itself takes the names that the others declare.
        all_names = {id: name for source in sources for id, name in source.item_names.items()}
        return [
            _name_items(dataset, source.item_names or all_names)
            for dataset, source in zip(datasets, sources, strict=True)
        ]

    def _read_columns(
        self, files: list[SniffedFile], roles: "ColumnRoles"
    ) -> tuple[list[Piece], list[str]]:
        """Return the pieces of files with columns, and notes on their columns and skipped rows."""
        from mrtool.readers.sniff.order_lines import describe_order_lines
        from mrtool.readers.text.row_format import build_row_format
        from mrtool.readers.text.rows import SINGULARS, TOTAL_ROWS

        options = self._options
        formats = [build_row_format(file, roles, options, self._runner.files) for file in files]
        if roles.layout in ("table", "onehot"):
            pieces, skipped_rows = self._read_table(files, formats, roles)
        else:
            pieces, skipped_rows = self._read_item_rows(files, formats, roles)
        skipped_rows[TOTAL_ROWS] += sum(format.source.footer_bytes > 0 for format in formats)

        notes = describe_columns(roles)
        if roles.layout == "long":
            notes += describe_order_lines(files, roles, options.ids_per_file)
        for kind, count in skipped_rows.items():
            if count:
                notes.append(f"without {count:,} {kind if count > 1 else SINGULARS[kind]}")
        return pieces, notes

    def _read_item_rows(
        self, files: list[SniffedFile], formats: list["RowFormat"], roles: "ColumnRoles"
    ) -> tuple[list[Piece], Counter[str]]:
        from mrtool.readers.text.item_rows import read_item_rows
        from mrtool.readers.text.row_format import item_separator_of

        separators = [item_separator_of(file, roles) for file in files]
        raw, skipped_rows = read_item_rows(formats, separators, self._runner)
        datasets = self._decode_names(raw, [format.source for format in formats], roles.padding)
        layout = _input_layout(roles.layout, roles)
        return [replace(dataset, plan=layout) for dataset in datasets], skipped_rows

    def _read_table(
        self, files: list[SniffedFile], formats: list["RowFormat"], roles: "ColumnRoles"
    ) -> tuple[list[Piece], Counter[str]]:
        from mrtool.readers.text.table_columns import read_onehot_text, read_typed_columns
        from mrtool.readers.text.table_scan import TableScan
        from mrtool.readers.text.type_inference import infer_decimal_marks, is_onehot

        runner = self._runner
        scan = TableScan(files, formats, roles.values, runner)
        pieces: list[Piece]
        if not scan.rows:
            pieces = [DatasetBuilder(runner).build()]
        elif is_onehot(scan, self._options):
            layout = _input_layout("onehot", roles)
            pieces = [replace(dataset, plan=layout) for dataset in read_onehot_text(scan, runner)]
        else:
            marks = infer_decimal_marks(scan, self._options)
            pieces = [read_typed_columns(scan, marks, _input_layout(roles.layout, roles), runner)]
        return pieces, scan.skipped_rows

    def _decode_names(
        self, datasets: list[Dataset], sources: list[InputFile], padding: str = ""
    ) -> list[Dataset]:
        """Give the datasets clean names, with an empty one in place of the padding.

        An encoding that the sample took for UTF-8 is corrected by what all the names show.
        """
        decoded = []
        padding_bytes = padding.encode()
        for index, (dataset, source) in enumerate(zip(datasets, sources, strict=True)):
            names, encoding = decode_names(dataset.names, source, self._runner.files)
            if padding:
                names = Names.from_iterable(
                    b"" if name == padding_bytes else name for name in names
                )
            if self._encodings[index] == "utf-8":
                self._encodings[index] = encoding
            decoded.append(replace(dataset, names=names))
        return decoded


def _is_blank(sample: TextSample) -> bool:
    return sample.is_whole and not sample.text.strip(' \t\n,;"')


def _input_layout(layout: str, roles: "ColumnRoles") -> ReadPlan:
    return ReadPlan(layout, roles.ids, roles.values, roles.unused)


def _name_items(dataset: Dataset, names_by_id: dict[str, str]) -> Dataset:
    """Put names in place of SPMF's ids. Each is followed by its id, so equal names stay apart."""
    if not names_by_id:
        return dataset
    ids = (name.decode() for name in dataset.names)
    names = (f"{names_by_id[id]}{ID_MARK}{id}" if id in names_by_id else id for id in ids)
    return replace(dataset, names=Names.from_iterable(map(str.encode, names)))
