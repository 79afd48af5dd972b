"""Finding the columns that only tell the rows apart, by their content, so as to leave them out.

Text *names* the rows if nearly every row has its own, or if it has people's names.
Whole numbers *number* the rows if they were
dealt out, so that each comes once. That shows in the gaps between the sorted values. Measurements
that lie close enough to be neighbours, as 41 and 42 do, also coincide: there is at least about one
repeat for every two neighbours. Row numbers have many neighbours and no repeats, in any order and
with any gaps. A measurement that is distinct because its values are far apart has no neighbours.

A planned series, such as one row for each dose or year, has no repeats either. So unless a column
is plainly a count, it is kept if it says something about the label.
"""

import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.association import code_class_counts, explained_share
from mrtool.classifier.data.discretize import find_cuts
from mrtool.classifier.data.examples import Examples
from mrtool.classifier.data.rows import Block, NamedArrays
from mrtool.classifier.data.schema import Feature, FeatureSchema
from mrtool.classifier.data.sorted_values import EntryStream, read_entries, summarize_columns
from mrtool.classifier.events import ColumnsLeftOut
from mrtool.dataset.parts import with_weights
from mrtool.dataset.plan import Kind
from mrtool.engine.arrays import batch_of
from mrtool.errors import InputError
from mrtool.jit import Longs
from mrtool.readers.sniff.words import simplify

NUMBERS_ROWS = "numbers"
NAMES_ROWS = "names"
_MIN_NAMES = 20
_MIN_NAMES_PER_CELL = 0.8  # some people share a name
_PERSONAL_COLUMN = re.compile(
    r"(?:patient|customer|client|member|employee|applicant|student|person|user|contact)?"
    r"(?:(?:full|first|last|sur|given|family)?name|email(?:address)?)"
)
"""A person may have many rows, so such a column is known by its header."""
_MIN_PRIVATE_VALUES = 3
_MIN_NEIGHBOURS = 30  # a measurement has so many, and hardly a repeat, once in 10,000 times
_MAX_REPEATS_PER_NEIGHBOUR = 0.05  # an export may have a few rows twice
_MIN_FILLED_SHARE = 0.9
_MIN_NEIGHBOURS_PER_ROW = 0.25  # in a count, although some of its rows have been deleted
_MIN_COUNT_ROWS = 200  # a shorter count must start at 0 or 1, as it could be of ages or years
_MIN_EXPLAINED_SHARE = 0.03


class _Spacing(NamedTuple):
    """How a column's sorted values lie. `neighbours` counts the gaps of `step`, the least."""

    column: int
    cells: int
    distinct: int
    least: float
    step: float
    neighbours: int

    @property
    def is_dealt_out(self) -> bool:
        max_repeats = _MAX_REPEATS_PER_NEIGHBOUR * self.neighbours
        return self.neighbours >= _MIN_NEIGHBOURS and self.cells - self.distinct <= max_repeats

    @property
    def is_count(self) -> bool:
        is_dense = self.step == 1 and self.neighbours >= _MIN_NEIGHBOURS_PER_ROW * self.cells
        return is_dense and (self.least in (0, 1) or self.cells >= _MIN_COUNT_ROWS)


def without_identifiers(examples: Examples, kept: Collection[str]) -> Examples:
    """Return the examples without the features that identify rows, other than those in `kept`."""
    # A row's weight does not make its number repeat.
    rows_once = replace(examples.table, parts=with_weights(examples.table.parts))
    schema = examples.schema
    candidates = [
        feature.name
        for feature in schema.features
        if feature.name not in kept and _may_identify(feature, schema)
    ]
    found = _find_identifiers(replace(examples, table=rows_once).select(candidates))
    names = [feature.name for feature in schema.features if feature.name not in found]
    if not names:
        first = schema.features[0].name
        raise InputError(
            f"{examples.source} has no column to learn from, as {first} only {found[first]} the "
            f"rows; add some, or {_keep_option(first)}"
        )
    remaining = examples.select(names)
    schema = replace(remaining.schema, left_out=tuple(found.items()))
    if found:
        examples.runner.emit(ColumnsLeftOut(list(found), left_out_notes(schema)))
    return replace(remaining, schema=schema)


def left_out_notes(schema: FeatureSchema) -> list[str]:
    """Return a note on each column that was left out, with the way to keep it."""
    return [
        f"Left out {name}, which only {verb} the rows; to learn from it, add {_keep_option(name)}"
        for name, verb in schema.left_out
    ]


def with_private_values(schema: FeatureSchema, code_counts: list[Longs]) -> FeatureSchema:
    """Keep a model's file from listing a feature's values if most of them come in only one row."""
    features = []
    for feature, counts in zip(schema.features, code_counts, strict=True):
        singles = np.count_nonzero(counts[1:] == 1)
        if feature.values and singles >= _MIN_PRIVATE_VALUES and 2 * singles > len(feature.values):
            feature = feature._replace(is_complete=False)
        features.append(feature)
    return replace(schema, features=tuple(features))


def _keep_option(name: str) -> str:
    return f"--keep-column {shlex.quote(name)}"


def _may_identify(feature: Feature, schema: FeatureSchema) -> bool:
    if feature.values is not None:
        return len(feature.values) >= _MIN_NAMES and feature.name not in schema.words_columns
    return schema.kind_of(feature) == Kind.NUMBER and not schema.type_of(feature).has_words


def _find_identifiers(examples: Examples) -> dict[str, str]:
    """Return what each feature that identifies the rows does: NUMBERS_ROWS or NAMES_ROWS."""
    schema = examples.schema
    if not schema.features:
        return {}
    code_counts = [feature.last_code + 1 for feature in schema.nominal]
    survey = examples.rows().aggregate("survey", partial(_survey_block, code_counts))
    found = {}
    for position, feature in enumerate(schema.nominal):
        counts = survey[f"counts of {position}"][1:]
        is_personal = _PERSONAL_COLUMN.fullmatch(simplify(feature.name))
        min_names = _MIN_NAMES if is_personal else _MIN_NAMES_PER_CELL * counts.sum()
        if np.count_nonzero(counts) >= max(_MIN_NAMES, min_names):
            found[feature.name] = NAMES_ROWS
    # Repeats within blocks are at most those of the whole table, so this passes over no candidate.
    rows = survey["rows"].item()
    may_number = (survey["fractions"] == 0) & (survey["missing"] <= (1 - _MIN_FILLED_SHARE) * rows)
    may_number &= survey["repeats"] <= _MAX_REPEATS_PER_NEIGHBOUR * rows
    numeric = [schema.numeric[position].name for position in np.flatnonzero(may_number)]
    if numeric:
        found |= dict.fromkeys(_find_row_numbers(examples.select(numeric)), NUMBERS_ROWS)
    return {one.name: found[one.name] for one in schema.features if one.name in found}


def _survey_block(code_counts: list[int], block: Block, memory_bytes: int) -> NamedArrays:
    missing = np.isnan(block.numbers).sum(axis=1)
    fractions = (block.numbers > np.floor(block.numbers)).sum(axis=1)
    repeats = np.zeros_like(missing)
    ordered = np.sort(block.numbers[fractions == 0])
    repeats[fractions == 0] = (ordered[:, 1:] == ordered[:, :-1]).sum(axis=1)
    survey = {"missing": missing, "fractions": fractions, "repeats": repeats}
    for position, (codes, size) in enumerate(zip(block.codes, code_counts, strict=True)):
        survey[f"counts of {position}"] = np.bincount(codes, minlength=size)
    return survey | {"rows": np.array([block.size])}


def _find_row_numbers(examples: Examples) -> list[str]:
    """Return the names of the features that number the rows, among some that are all numeric."""
    features = examples.schema.features
    spacings = map(_Spacing._make, summarize_columns(examples.rows(), _measure_spacing))
    dealt_out = {features[one.column].name: one for one in spacings if one.is_dealt_out}
    unsure = [name for name, spacing in dealt_out.items() if not spacing.is_count]
    informative = _find_informative(examples.select(unsure)) if unsure else []
    return [name for name in dealt_out if name not in informative]


def _find_informative(examples: Examples) -> list[str]:
    """Return the names of the numeric features whose MDL intervals say something of the label."""
    rows = examples.rows()
    schema = examples.schema.with_cuts(find_cuts(rows, examples.schema).midpoints)
    return [
        feature.name
        for feature, counts in code_class_counts(rows, schema)
        if explained_share(counts) >= _MIN_EXPLAINED_SHARE
    ]


def _measure_spacing(stream: EntryStream) -> Iterator[pa.RecordBatch]:
    """Yield the `_Spacing` of each column as a record, from one pass."""
    spacings: dict[int, _Spacing] = {}
    last_value = 0.0
    for columns, entries in read_entries(stream):
        for column in np.unique(columns).tolist():
            values = entries.values[columns == column]
            if column not in spacings:
                last_value = values[0]
                spacings[column] = _Spacing(column, 0, 1, last_value, np.inf, 0)
            known = spacings[column]
            with np.errstate(over="ignore"):
                gaps = np.diff(values, prepend=last_value)
            step = gaps.min(where=gaps > 0, initial=known.step)
            earlier_neighbours = known.neighbours if step == known.step else 0
            spacings[column] = known._replace(
                cells=known.cells + int(entries.counts[columns == column].sum()),
                distinct=known.distinct + int(np.count_nonzero(gaps)),
                step=step,
                neighbours=earlier_neighbours + int(np.count_nonzero(gaps == step)),
            )
            last_value = values[-1]
    for spacing in spacings.values():
        yield batch_of(**{name: np.array([value]) for name, value in spacing._asdict().items()})
