"""The columns of a prepared table, each of which can be read as either kind of feature.

The reader has decided which columns are numeric, but a schema may want otherwise. Class labels and
columns of 0 and 1 are nominal although they are numbers, and new rows must follow their model.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.examples import NO_LABEL, Examples, FeatureConverter, TableConverter
from mrtool.classifier.data.schema import (
    BINARY_VALUES,
    MAX_CLASSES,
    MISSING_CODE,
    Feature,
    FeatureSchema,
    are_binary,
)
from mrtool.classifier.data.vocabulary import Vocabulary, number_or_nan
from mrtool.classifier.events import RowsUnlabelled, ValuesUnknown
from mrtool.dataset.items import Names
from mrtool.dataset.table import Attributes, Table
from mrtool.dataset.values import cell_text, is_absent
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.errors import InputError, LimitError
from mrtool.jit import Floats
from mrtool.readers.cells.convert import parse_numbers
from mrtool.readers.sniff.roles import find_column

MAX_SHOWN_VALUES = 5
"""How many values an event gives as examples."""
_MAX_NOMINAL_NUMBERS = 100_000
_ALWAYS_ALLOWED_CLASSES = 20  # more than this need two rows each on average


class TableColumns:
    """A table's columns by name. Names are matched as --label is, so their case may differ."""

    def __init__(self, source: str, table: Table, runner: Runner) -> None:
        self.source = source
        self._table = table
        self._runner = runner
        self._columns = {column.name: column for column in table.attributes.columns}
        self.names = list(self._columns)
        self._positions: dict[str, int] = {}
        for same_kind in (table.attributes.numeric, table.attributes.nominal):
            for position, column in enumerate(same_kind):
                self._positions[column.name] = position
        # The distinct values of the numeric columns that are read as nominal.
        self._distinct_numbers: dict[str, Floats] = {}

    def values(self, wanted: str) -> tuple[str, ...]:
        """Return a column's distinct values as text. For a numeric column that takes a job."""
        name = self._resolve(wanted)
        values = self._columns[name].values
        if values is not None:
            return values
        if name not in self._distinct_numbers:
            self._distinct_numbers[name] = self._find_distinct_numbers(name)
        return tuple(map(cell_text, self._distinct_numbers[name].tolist()))

    def find_binary(self) -> dict[str, tuple[str, ...]]:
        """Return the nominal values of each numeric column that has only 0 and 1, by its name."""
        numeric = self._table.attributes.numeric
        if not numeric:
            return {}
        has_others = np.zeros(len(numeric), np.uint8)
        job = _FindBinaryJob(self._table.attributes)
        for batch in self._runner.stream(job, self._table.parts):
            has_others |= to_numpy(batch["has_others"])
        binary: dict[str, tuple[str, ...]] = {}
        for position, column in enumerate(numeric):
            if column.filled and not has_others[position]:
                binary[column.name] = BINARY_VALUES
                self._distinct_numbers[column.name] = np.array([0.0, 1.0])
        return binary

    def classes(self, label: str) -> tuple[str, ...]:
        """Return the classes in a column, or refuse it if it has none or too many.

        If they are numbers they come in ascending order, and a word such as NA is no class.
        """
        values = self.values(label)
        labelled_rows = self._columns[self._resolve(label)].filled
        if not labelled_rows:
            raise InputError(f"{self.source} has no label in {label}; change --label")
        max_classes = min(MAX_CLASSES, max(_ALWAYS_ALLOWED_CLASSES, labelled_rows // 2))
        if len(values) > max_classes:
            raise InputError(
                f"{self.source} has {len(values):,} different labels in the column {label}, such "
                f"as {values[0][:40]}; give --label a column of up to {max_classes:,} classes"
            )
        present = [value for value in values if not is_absent(value)]
        if present and not any(math.isnan(number_or_nan(value)) for value in present):
            return tuple(sorted(present, key=number_or_nan))
        return values

    def as_examples(self, schema: FeatureSchema, *, is_labelled: bool) -> Examples:
        """Return the table under a schema, and emit events about unknown values and labels."""
        numeric = [self._numeric_converter(feature.name) for feature in schema.numeric]
        nominal = [
            self._nominal_converter(feature, unknown_code=feature.last_code + 1)
            for feature in schema.nominal
        ]
        label = None
        if is_labelled:
            as_feature = Feature(schema.label, schema.classes, is_complete=False)
            label = self._nominal_converter(as_feature, unknown_code=MISSING_CODE)
        converter = TableConverter(self._table.attributes, numeric, nominal, label)
        examples = Examples(self.source, self._table, schema, converter, self._runner)
        if label is not None:
            self._report_unlabelled(examples, label)
        return examples

    def _report_unlabelled(self, examples: Examples, label: FeatureConverter) -> None:
        name = examples.schema.label
        assert label.lookup is not None
        if (label.lookup[1:] == MISSING_CODE).any():  # a value such as NA stands for no label
            unlabelled = int(np.count_nonzero(examples.labels() == NO_LABEL))
        else:
            unlabelled = self._table.rows - self._columns[self._resolve(name)].filled
        if unlabelled:
            self._runner.emit(RowsUnlabelled(unlabelled, name))

    def _resolve(self, wanted: str) -> str:
        """Return the table's own spelling of a column's name."""
        if wanted in self._columns:
            return wanted
        return find_column(self.source, self.names, wanted, "--label")

    def _numeric_converter(self, wanted: str) -> FeatureConverter:
        name = self._resolve(wanted)
        values = self._columns[name].values
        if values is None:
            return FeatureConverter(self._positions[name], is_numeric=True)
        texts = Names.from_iterable(value.encode() for value in ("", *values))
        lookup = parse_numbers(texts, "point")
        for value in np.array(values, object)[np.isnan(lookup[1:])]:
            if not is_absent(value):
                raise InputError(
                    f"{self.source}: {value[:40]!r} is not a number, but the column {name} was "
                    "numeric in the earlier data; correct it, or leave the cell empty"
                )
        return FeatureConverter(self._positions[name], is_numeric=False, lookup=lookup)

    def _nominal_converter(self, feature: Feature, unknown_code: int) -> FeatureConverter:
        name = self._resolve(feature.name)
        values = self.values(name)
        vocabulary = Vocabulary(feature.values or ())
        codes = np.array([vocabulary.find(value) for value in values], np.int32)
        unknown = np.flatnonzero(codes == 0)
        if len(unknown) and feature.is_complete:
            shown = [values[position][:40] for position in unknown[:MAX_SHOWN_VALUES]]
            self._runner.emit(ValuesUnknown(name, shown, len(unknown)))
        codes[unknown] = unknown_code
        return FeatureConverter(
            self._positions[name],
            is_numeric=name in self._distinct_numbers,
            lookup=np.insert(codes, 0, MISSING_CODE),
            distinct_numbers=self._distinct_numbers.get(name),
        )

    def _find_distinct_numbers(self, name: str) -> Floats:
        job = _DistinctNumbersJob(self._table.attributes, self._positions[name])
        distinct = np.empty(0)
        for batch in self._runner.stream(job, self._table.parts):
            distinct = np.union1d(distinct, to_numpy(batch["number"]))
            if len(distinct) > _MAX_NOMINAL_NUMBERS:
                raise LimitError(
                    f"the column {name} has too many numbers to be taken as names; "
                    f"choose another --label, or give --text-column {name} to mrtool init"
                )
        return distinct


@dataclass
class _FindBinaryJob(Job):
    """Each task tells for each numeric column whether it has a number other than 0 and 1."""

    attributes: Attributes
    name = "flags"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        has_others = np.zeros(len(self.attributes.numeric), bool)
        for batch in batches:
            undecided = ~has_others
            numbers = self.attributes.cells(batch).numbers[:, undecided]
            has_others[undecided] = ~are_binary(numbers).all(axis=0)
            if has_others.all():
                break
        yield batch_of(has_others=has_others.view(np.uint8))


@dataclass
class _DistinctNumbersJob(Job):
    """It gives the distinct numbers that one numeric column has in each batch."""

    attributes: Attributes
    position: int
    name = "labels"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            numbers = np.unique(self.attributes.cells(batch).numbers[:, self.position])
            yield batch_of(number=numbers[~np.isnan(numbers)])
