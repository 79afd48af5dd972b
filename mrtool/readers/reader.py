"""Reading files of any format and layout, each with the reader that its plan calls for."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset, InputLayout
from mrtool.engine import Runner
from mrtool.engine.storage.files import digest
from mrtool.options.reading import DELIMITER_NAMES, ReadOptions
from mrtool.readers import item_names
from mrtool.readers.decompress import unpack
from mrtool.readers.sniff.plan import SniffedFile, plan
from mrtool.readers.sources import (
    ID_MARK,
    LIST_MARK,
    OTHER_FORMATS,
    TEXT,
    TextSample,
    TextSource,
    abridged,
    sample_of,
)
from mrtool.readers.text.baskets import parse

if TYPE_CHECKING:
    from mrtool.dataset.table import Table
    from mrtool.readers.sniff.roles import Roles
    from mrtool.readers.text.rows import RowFormat

Piece: TypeAlias = "Dataset | Table"


class InputReader:
    """Reads a run's raw inputs together. `forms` then says how, for the user."""

    def __init__(self, options: ReadOptions, runner: Runner) -> None:
        self._options, self._runner = options, runner
        self.forms: list[str | None] = []
        self.roles: Roles | None = None

    def read(self, samples: list[TextSample]) -> dict[int, Piece]:
        """What the samples' files hold, by position. Rows that share an id are not yet joined."""
        for source in (sample.source for sample in samples):
            self._runner.pin(
                f"the input {source.name}", partial(digest, source.path, self._runner.files)
            )
        texts = {
            position: sample
            for position, sample in enumerate(self._as_text(samples))
            if sample.text.strip(' \t\n,;"') or not sample.is_whole
        }
        if not texts:
            return {}
        sheets, self.roles = plan(list(texts.values()), self._options, self._runner.files)
        sources = unpack([sheet.source for sheet in sheets], self._runner)
        sheets = [replace(one, source=new) for one, new in zip(sheets, sources, strict=True)]
        encodings = [samples[position].encoding for position in texts]
        pieces: list[Piece]
        if self.roles is None:
            names = {id: name for one in sources for id, name in one.item_names.items()}
            pieces = [
                _identified(dataset, source.item_names or names)
                for dataset, source in zip(
                    self._decoded(list(parse(sources, self._runner)), sources, encodings),
                    sources,
                    strict=True,
                )
            ]
            notes: list[str] = []
        else:
            pieces, notes = self._read_columns(sheets, self.roles, encodings)
        for position, sheet, encoding in zip(texts, sheets, encodings, strict=True):
            self.forms += [*_forms(sheet, encoding), samples[position].source.compression]
        self.forms += notes
        return dict(zip(texts, pieces, strict=False))  # tables come as one

    def _as_text(self, samples: list[TextSample]) -> list[TextSample]:
        others = [n for n, one in enumerate(samples) if one.source.format in OTHER_FORMATS]
        if not others:
            return samples
        from mrtool.readers.convert import convert

        runner, samples = self._runner, list(samples)
        unpacked = unpack([samples[position].source for position in others], runner)
        texts = map(_with_encoding, convert(unpacked, self._options, runner))
        starts = abridged(sample_of(source, runner.files) for source in texts)
        for position, sample in zip(others, starts, strict=True):
            samples[position] = sample
        return samples

    def _decoded(
        self, datasets: list[Dataset], sources: list[TextSource], encodings: list[str]
    ) -> list[Dataset]:
        """Give the datasets clean names, and correct `encodings` by what the whole files show."""
        filler = self.roles.filler.encode() if self.roles else b""
        for position, (raw, source) in enumerate(zip(datasets, sources, strict=True)):
            names, encoding = item_names.decode(raw.names, source, self._runner.files)
            if filler:
                names = Names.of(b"" if name == filler else name for name in names)
            if encodings[position] == "utf-8":
                encodings[position] = encoding
            datasets[position] = replace(raw, names=names)
        return datasets

    def _read_columns(
        self, sheets: list[SniffedFile], roles: "Roles", encodings: list[str]
    ) -> tuple[list[Piece], list[str]]:
        from mrtool.readers.sniff.columns import item_separator, row_format
        from mrtool.readers.sniff.order_lines import order_notes
        from mrtool.readers.text.item_rows import parse_item_rows
        from mrtool.readers.text.rows import TOTALS

        options, runner = self._options, self._runner
        formats = [row_format(sheet, roles, options, runner.files) for sheet in sheets]
        origin = InputLayout(roles.layout, roles.ids, roles.values, roles.unused)
        if roles.layout in ("table", "onehot"):
            pieces, tally = self._read_table(sheets, formats, roles, origin)
        else:
            separators = [item_separator(sheet, roles) for sheet in sheets]
            raw, tally = parse_item_rows(formats, separators, runner)
            datasets = self._decoded(list(raw), [one.source for one in formats], encodings)
            pieces = [replace(dataset, origin=origin) for dataset in datasets]
        tally[TOTALS] += sum(bool(one.source.skipped_bytes) for one in formats)
        left_out = [
            f"without {count:,} {what if count > 1 else what.replace('s', '', 1)}"
            for what, count in tally.items()
            if count
        ]
        more = order_notes(sheets, roles, options.ids_per_file) if roles.layout == "long" else []
        return pieces, [*_column_notes(roles), *more, *left_out]

    def _read_table(
        self,
        sheets: list[SniffedFile],
        formats: list["RowFormat"],
        roles: "Roles",
        origin: InputLayout,
    ) -> tuple[list[Piece], Counter[str]]:
        from mrtool.readers.text.table_columns import read_columns, read_onehot
        from mrtool.readers.text.type_inference import TypeInference

        survey = TypeInference(sheets, formats, roles, self._options, self._runner)
        if not survey.rows:
            return [DatasetBuilder(self._runner).build()], survey.tally
        if not survey.is_onehot():
            return [read_columns(survey, origin, self._runner)], survey.tally
        origin = origin._replace(layout="onehot")
        datasets = read_onehot(survey, self._runner)
        return [replace(dataset, origin=origin) for dataset in datasets], survey.tally


def _with_encoding(converted: TextSource) -> TextSource:
    keeps_bytes = converted.format in ("ARFF", "SPMF") and converted.encoding is None
    return converted if keeps_bytes else replace(converted, encoding="utf-8")


def _identified(dataset: Dataset, shown: dict[str, str]) -> Dataset:
    """Put names in place of ids. Each is followed by its id, so that equal names stay apart."""
    if not shown:
        return dataset
    ids = (name.decode() for name in dataset.names)
    names = (f"{shown[id]}{ID_MARK}{id}" if id in shown else id for id in ids)
    return replace(dataset, names=Names.of(map(str.encode, names)))


def _forms(sheet: SniffedFile, encoding: str) -> list[str]:
    source = sheet.source
    title = source.skipped_lines - sheet.has_header
    forms = [f"from line {title + 1}"] * bool(title)
    if sheet.names and not sheet.has_header and not source.schema:
        forms.append("no header")
    if source.format != TEXT:
        return [source.format, *forms]
    if source.delimiter == LIST_MARK:
        return ["a list on each line", encoding]
    separator = DELIMITER_NAMES.get(source.delimiter, repr(source.delimiter))
    return [f"{separator}-separated", encoding, *forms]


def _column_notes(roles: "Roles") -> list[str]:
    notes = [f"id {' + '.join(roles.ids)}"] * bool(roles.ids)
    if roles.layout in ("table", "onehot"):
        return notes + [f"not {' or '.join(roles.unused)}"] * (0 < len(roles.unused) <= 4)
    first, last = roles.values[0], roles.values[-1]
    span = f"{first} to {last}" if len(roles.values) > 3 else " + ".join(roles.values)
    notes.append(f"{'lists' if roles.separator else 'items'} in {span}")
    return notes + [f"padded with {roles.filler}"] * bool(roles.filler)
