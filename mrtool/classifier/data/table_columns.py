"""The columns of a prepared table, each of which can be read as either kind of feature.

The reader has decided which columns are numeric, but a schema may want otherwise. Class labels and
columns of 0 and 1 are nominal although they are numbers, and new rows must follow their model.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.examples import NO_LABEL, Examples, FeatureConverter, TableConverter
from mrtool.classifier.data.schema import (
    BINARY_VALUES,
    KIND_NOUNS,
    MAX_CLASSES,
    MISSING_CODE,
    Feature,
    FeatureSchema,
    are_binary,
)
from mrtool.classifier.data.vocabulary import Vocabulary, number_or_nan
from mrtool.classifier.events import RowsUnlabelled, ValuesUnknown
from mrtool.dataset.items import Names
from mrtool.dataset.plan import Kind, words_column
from mrtool.dataset.table import Attributes, Table
from mrtool.dataset.values import is_absent, value_text
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.errors import InputError, LimitError
from mrtool.jit import Floats
from mrtool.readers.cells.convert import parse_values
from mrtool.readers.sniff.roles import find_column

MAX_SHOWN_VALUES = 5
"""How many values an event gives as examples."""
_MAX_NOMINAL_NUMBERS = 100_000
_ALWAYS_ALLOWED_CLASSES = 20  # more than this need two rows each on average


class TableColumns:
    """A table's columns by name. Names are matched as --label is, so their case may differ.

    `known` is the schema of any model that the table has been read for. A file is read by that
    model's plan, but a dataset has settled its own types, which may be others.
    """

    def __init__(
        self, source: str, table: Table, runner: Runner, known: FeatureSchema | None = None
    ) -> None:
        self.source = source
        self._table = table
        self._runner = runner
        self._columns = {column.name: column for column in table.attributes.columns}
        mixed = {words_column(name) for name, one in table.plan.types.items() if one.has_words}
        self.names = [name for name in self._columns if name not in mixed]
        """The input's own columns, without those that hold the words among some numbers."""
        self._known = known or FeatureSchema((), "", ())
        self._positions: dict[str, int] = {}
        for same_kind in (table.attributes.numeric, table.attributes.nominal):
            for position, column in enumerate(same_kind):
                self._positions[column.name] = position
        # The distinct values of the numeric columns that are read as nominal.
        self._distinct_numbers: dict[str, Floats] = {}

    def values(self, wanted: str) -> tuple[str, ...]:
        """Return a column's distinct values as text. For a numeric column that takes a job.

        One that the model knows to be no value has the empty text.
        """
        if wanted in self._known.words_columns:
            return self._words(self._known.words_columns[wanted])
        name = self._resolve(wanted)
        self.require_whole(name)
        values = self._columns[name].values
        if values is not None:
            had_numbers = self._known.type_of(Feature(wanted, None)).kind == Kind.NUMBER
            return tuple("" if had_numbers and is_absent(value) else value for value in values)
        if name not in self._distinct_numbers:
            self._distinct_numbers[name] = self._find_distinct_numbers(name)
        kind = self._table.plan.type_of(name).kind
        return tuple(value_text(value, kind) for value in self._distinct_numbers[name].tolist())

    def require_whole(self, name: str) -> None:
        """Refuse a dataset's column whose words were set apart, where all of it is needed."""
        if self._table.plan.type_of(name).has_words:
            raise InputError(
                f"{self.source} has words among the numbers of the column {name}; give the "
                f"original files, or give --text-column {name} to mrtool init"
            )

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
            column_type = self._table.plan.type_of(column.name)
            is_plain = column_type.kind not in (Kind.TIME, Kind.CLOCK) and not column_type.has_words
            if is_plain and column.filled and not has_others[position]:
                binary[column.name] = BINARY_VALUES
                self._distinct_numbers[column.name] = np.array([0.0, 1.0])
        return binary

    def classes(self, label: str) -> tuple[str, ...]:
        """Return the classes in a column, or refuse it if it has none or too many.

        If they are numbers they come in ascending order, and a word such as NA is no class.
        """
        values = tuple(filter(None, self.values(label)))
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

    def holds_numbers(self, wanted: str) -> bool:
        """Tell whether the table has a nominal feature as numbers, whose spellings are lost."""
        return self._columns[self._holder(wanted)].is_numeric

    def as_examples(
        self, schema: FeatureSchema, *, is_labelled: bool, used: Collection[str] | None = None
    ) -> Examples:
        """Return the table under a schema, and emit events about unknown values and labels.

        If only some features are `used`, the others are missing in every row.
        """

        def converter_of(feature: Feature) -> FeatureConverter | None:
            if used is not None and feature.name not in used:
                return None
            if feature.is_numeric:
                return self._numeric_converter(feature, schema)
            return self._nominal_converter(feature, unknown_code=feature.last_code + 1)

        numeric = list(map(converter_of, schema.numeric))
        nominal = list(map(converter_of, schema.nominal))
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

    def _holder(self, wanted: str) -> str:
        """Return the column that holds a nominal feature. Words may not have been set apart."""
        if wanted not in self._known.words_columns:
            return self._resolve(wanted)
        name = self._resolve(self._known.words_columns[wanted].name)
        return words_column(name) if self._table.plan.type_of(name).has_words else name

    def _words(self, feature: Feature) -> tuple[str, ...]:
        """Return the values that hold a numeric feature's words, with the empty text for others."""
        values = self._columns[self._holder(words_column(feature.name))].values or ()
        are_numbers = ~np.isnan(_parse(values, feature, self._known))
        pairs = zip(values, are_numbers.tolist(), strict=True)
        return tuple("" if is_number or is_absent(value) else value for value, is_number in pairs)

    def _numeric_converter(self, feature: Feature, schema: FeatureSchema) -> FeatureConverter:
        name = self._resolve(feature.name)
        values = self._columns[name].values
        kind = schema.kind_of(feature)
        allows_words = schema.type_of(feature).has_words
        if values is None:
            own_kind = self._table.plan.type_of(name).kind
            if own_kind not in (kind, Kind.TEXT):  # an older dataset has no kinds
                raise self._misfit(kind, f"the column {name} has {KIND_NOUNS[own_kind]}")
            if not allows_words:
                self.require_whole(name)
            return FeatureConverter(self._positions[name], is_numeric=True)
        lookup = _parse(("", *values), feature, schema)
        for value in np.array(values, object)[np.isnan(lookup[1:])]:
            if not allows_words and not is_absent(value):
                raise self._misfit(kind, f"the column {name} has {value[:40]!r}")
        return FeatureConverter(self._positions[name], is_numeric=False, lookup=lookup)

    def _misfit(self, kind: Kind, cause: str) -> InputError:
        return InputError(
            f"{self.source}: {cause}, which is not {KIND_NOUNS[kind]}, as it was in the earlier "
            "data; correct it, or leave it empty"
        )

    def _nominal_converter(self, feature: Feature, unknown_code: int) -> FeatureConverter:
        name = self._holder(feature.name)
        values = self.values(feature.name)
        if feature.name in self._known.words_columns and self._columns[name].is_numeric:
            lookup = np.full(2, MISSING_CODE, np.int32)  # with or without a number, it has no word
            return FeatureConverter(self._positions[name], True, lookup, np.empty(0))
        vocabulary = Vocabulary(feature.values or ())
        codes = np.array([vocabulary.find(value) for value in values], np.int32)
        unknown = [at for at in np.flatnonzero(codes == 0).tolist() if values[at]]
        if unknown and feature.is_complete:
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


def _parse(values: tuple[str, ...], feature: Feature, schema: FeatureSchema) -> Floats:
    """Return some texts as the values of a numeric feature, with NaN for any other text."""
    texts = Names.from_iterable(value.encode() for value in values)
    return parse_values(texts, schema.kind_of(feature), schema.type_of(feature))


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
