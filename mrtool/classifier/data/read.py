"""Reading examples: to learn from, with a heading of their own, or under a model's heading."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.examples import Binding, Examples, Source
from mrtool.classifier.data.schema import FLAGS, MOST_CLASSES, Feature, FeatureSchema, are_flags
from mrtool.classifier.data.values import Vocabulary, case_groups, number_in
from mrtool.classifier.events import RowsUnlabelled, ValuesUnknown
from mrtool.dataset.items import Names
from mrtool.dataset.store import is_dataset
from mrtool.dataset.table import Attributes, Table
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.jit import Floats
from mrtool.options.reading import ReadOptions
from mrtool.readers.prepare import CaseVariantsFound, Data, input_paths, prepare_table, source_name
from mrtool.readers.sniff import words
from mrtool.readers.sniff.roles import NoColumnError, find_column, listed
from mrtool.readers.text import cell_types
from mrtool.readers.to_text import cell_text

_MOST_NUMBERS_AS_NAMES = 100_000
_FEW_CLASSES = 20
_EXAMPLES = 5


def read_examples(data: Data, label: str | None, options: ReadOptions, runner: Runner) -> Examples:
    """Every column but the label is a feature."""
    _require_table(options)
    table = prepare_table(data, replace(options, label=label or ""), runner)
    columns, origin = _Columns(source_name(data), table, runner), table.origin
    if (
        label
        and label.isdecimal()
        and label not in columns.names
        and origin.other_columns + origin.id_columns
    ):
        raise UsageError(f"some columns of {columns.source} are left out; give --label a name")
    name = (
        find_column(columns.source, columns.names, label, "--label") if label else columns.names[-1]
    )
    if len(columns.names) < 2:
        raise InputError(f"{columns.source} has no column but {name} to learn from; add some")
    variants: list[list[str]] = []

    def spellings(column: str, values: tuple[str, ...]) -> tuple[str, ...]:
        groups = case_groups(values)
        variants.extend([f"{column}={one}" for one in group] for group in groups if group[1:])
        return tuple(group[0] for group in groups) if options.ignore_case else values

    classes, flags = columns.classes(name), columns.flags()
    features = tuple(
        Feature(
            one.name, flags.get(one.name) if one.values is None else spellings(one.name, one.values)
        )
        for one in table.attributes.columns
        if one.name != name
    )
    heading = FeatureSchema(features, name, spellings(name, classes))
    if variants and not options.ignore_case:
        runner.emit(CaseVariantsFound(variants[:_EXAMPLES], len(variants)))
    return columns.bound(heading, is_labelled=True)


def read_under(
    data: Data,
    heading: FeatureSchema,
    options: ReadOptions,
    runner: Runner,
    *,
    is_labelled: bool,
    learns_values: bool = False,
) -> Examples:
    """Rows with a model's columns. New classes, and if asked new values, extend its heading."""
    _require_table(options)
    nominal = (*(one.name for one in heading.nominal), *[heading.label] * is_labelled)
    numeric = tuple(one.name for one in heading.numeric)
    paths, source = input_paths(data), source_name(data)
    if not (paths and all(is_dataset(path, runner.files) for path in paths)):
        options = replace(options, item_column=nominal + numeric, text_column=nominal)
    try:
        options = replace(options, number_column=numeric)
        columns = _Columns(
            source, prepare_table(data, options, runner, keep_ids=not is_labelled), runner
        )
        if learns_values:
            features = (
                one
                if one.values is None
                else one._replace(values=Vocabulary(one.values).extended(columns.values(one.name)))
                for one in heading.features
            )
            heading = replace(heading, features=tuple(features))
        if is_labelled:
            known, own = Vocabulary(heading.classes), columns.classes(heading.label)
            if not learns_values and not any(map(known.find, own)):
                raise InputError(
                    f"{source} has labels such as {own[0][:40]}, and none of the classes "
                    f"{listed(heading.classes)}; spell them as in training"
                )
            heading = replace(heading, classes=known.extended(own))
        return columns.bound(heading, is_labelled=is_labelled)
    except NoColumnError as error:
        source, wanted, _, present = error.args
        if wanted not in nominal + numeric:
            raise
        raise InputError(
            f"{source} lacks the column {wanted}, which the model was trained with; "
            f"add it, even if it is empty, or check --header. It has {present}"
        ) from None


def _require_table(options: ReadOptions) -> None:
    if options.layout not in (None, "table", "onehot") or options.bins:
        option = "--bins" if options.bins else f"--layout {options.layout}"
        raise UsageError(f"a classifier reads a table and cuts it itself; leave out {option}")


class _Columns:
    """A table's columns, each as the kind that a heading wants."""

    def __init__(self, source: str, table: Table, runner: Runner) -> None:
        self.source, self._table, self._runner = source, table, runner
        attributes = table.attributes
        self._columns = {one.name: one for one in attributes.columns}
        kinds = attributes.numeric, attributes.nominal
        self._positions = {one.name: at for kind in kinds for at, one in enumerate(kind)}
        self.names = list(self._columns)
        self._numbers: dict[str, Floats] = {}

    def values(self, wanted: str) -> tuple[str, ...]:
        name = self._find(wanted)
        values = self._columns[name].values
        return tuple(map(cell_text, self._distinct(name).tolist())) if values is None else values

    def flags(self) -> dict[str, tuple[str, ...]]:
        """The values of the columns of 0 and 1, which are names and are never cut."""
        numeric = self._table.attributes.numeric
        has_others = np.zeros(len(numeric), np.uint8)
        for batch in (
            self._runner.stream(_FindFlags(self._table.attributes), self._table.parts)
            if numeric
            else ()
        ):
            has_others = has_others | to_numpy(batch[0])
        found = [one.name for n, one in enumerate(numeric) if one.filled and not has_others[n]]
        self._numbers |= dict.fromkeys(found, np.array([0.0, 1.0]))
        return dict.fromkeys(found, FLAGS)

    def classes(self, label: str) -> tuple[str, ...]:
        """Among numbers, a word such as NA is a missing label."""
        values, filled = self.values(label), self._columns[self._find(label)].filled
        if not filled:
            raise InputError(f"{self.source} has no label in {label}; change --label")
        if len(values) > (most := min(MOST_CLASSES, max(_FEW_CLASSES, filled // 2))):
            raise InputError(
                f"{self.source} has {len(values):,} different labels in the column {label}, such "
                f"as {values[0][:40]}; give --label a column of up to {most:,} classes"
            )
        present = [value for value in values if not words.is_missing(value)]
        if present and not any(math.isnan(number_in(value)) for value in present):
            return tuple(sorted(present, key=number_in))
        return values

    def bound(self, heading: FeatureSchema, *, is_labelled: bool) -> Examples:
        numeric = [self._as_numbers(one.name) for one in heading.numeric]
        nominal = [self._as_codes(one) for one in heading.nominal]
        label = None
        if is_labelled:
            label = self._as_codes(Feature(heading.label, heading.classes, is_complete=False), 0)
        binding = Binding(self._table.attributes, numeric, nominal, label)
        examples = Examples(self.source, self._table, heading, binding, self._runner)
        if label and label.lookup is not None:
            missing = self._table.rows - self._columns[self._find(heading.label)].filled
            if not label.lookup[1:].all():
                missing = int(np.count_nonzero(examples.labels() < 0))
            if missing:
                self._runner.emit(RowsUnlabelled(missing, heading.label))
        return examples

    def _find(self, wanted: str) -> str:
        is_there = wanted in self._columns
        return wanted if is_there else find_column(self.source, self.names, wanted, "--label")

    def _as_numbers(self, wanted: str) -> Source:
        name = self._find(wanted)
        values = self._columns[name].values
        if values is None:
            return Source(self._positions[name], True)
        numbers = cell_types.numbers(
            Names.of(one.encode() for one in ("", *values)), cell_types.Kind.POINT
        )
        for value in np.array(values, object)[np.isnan(numbers[1:])]:
            if not words.is_missing(value):
                raise InputError(
                    f"{self.source}: {value[:40]!r} is not a number, as the column {name} was "
                    "before; correct it, or leave the cell empty"
                )
        return Source(self._positions[name], False, numbers)

    def _as_codes(self, feature: Feature, unknown: int | None = None) -> Source:
        name, known = self._find(feature.name), Vocabulary(feature.values or ())
        values = self.values(name)
        codes = np.array([0, *map(known.find, values)], np.int32)
        new = np.flatnonzero(codes == 0)[1:]
        if len(new) and feature.is_complete:
            examples = [values[code - 1][:40] for code in new[:_EXAMPLES]]
            self._runner.emit(ValuesUnknown(name, examples, len(new)))
        codes[new] = feature.last_code + 1 if unknown is None else unknown
        return Source(self._positions[name], name in self._numbers, codes, self._numbers.get(name))

    def _distinct(self, name: str) -> Floats:
        if name not in self._numbers:
            job, found = _Distinct(self._table.attributes, self._positions[name]), np.empty(0)
            for batch in self._runner.stream(job, self._table.parts):
                found = np.union1d(found, to_numpy(batch[0]))
                if len(found) > _MOST_NUMBERS_AS_NAMES:
                    raise LimitError(
                        f"the column {name} has too many numbers to be taken as names; "
                        f"choose another --label, or give --text-column {name} to mrtool init"
                    )
            self._numbers[name] = found
        return self._numbers[name]


@dataclass
class _FindFlags(Job):
    attributes: Attributes
    name = "flags"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        has_others = np.zeros(len(self.attributes.numeric), bool)
        for batch in batches:
            numbers = self.attributes.cells(batch).numbers[:, ~has_others]
            has_others[~has_others] = ~are_flags(numbers).all(0)
            if has_others.all():
                break
        yield batch_of(has_others=has_others.view(np.uint8))


@dataclass
class _Distinct(Job):
    attributes: Attributes
    position: int
    name = "labels"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            numbers = np.unique(self.attributes.cells(batch).numbers[:, self.position])
            yield batch_of(number=numbers[~np.isnan(numbers)])
