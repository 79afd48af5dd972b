"""Folds that follow a column: those that keep groups whole, and those that go forward in time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.data.examples import NO_LABEL, Examples
from mrtool.dataset.plan import words_column
from mrtool.dataset.table import Attributes, Column
from mrtool.engine import Job, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.errors import InputError, UsageError
from mrtool.evaluation.folds import (
    FIRST_PERIOD,
    NO_FOLD,
    FoldPlan,
    describe_random_folds,
    require_memory,
    stratified_folds,
)
from mrtool.jit import Floats, Ints, Longs
from mrtool.options.classify import EvaluationOptions

_BYTES_PER_ROW = 64  # the column's cells, and the copies that sorting them takes


def group_folds(examples: Examples, name: str, options: EvaluationOptions, seed: int) -> FoldPlan:
    """Return random folds, in which all rows that share a value of a column stay together."""
    require_memory(examples, _BYTES_PER_ROW)
    labels = examples.labels()
    is_labelled = labels != NO_LABEL
    groups = _group_numbers(examples, name)[is_labelled]
    groups = np.unique(groups, return_inverse=True)[1].astype(np.int32)
    strata = _group_strata(groups, labels[is_labelled])
    if len(strata) < 2:
        raise InputError(f"all rows have the same {name}; give --group-column another column")
    folds = _number_of_folds(options, len(strata), f"the groups of {name}")
    method = describe_random_folds(folds, options.repeats, seed, f" in whole groups of {name}")
    assign = partial(_assign_groups, groups, strata, is_labelled, folds, seed)
    return FoldPlan(method, folds, options.repeats, assign)


def time_folds(examples: Examples, name: str, options: EvaluationOptions) -> FoldPlan:
    """Cut time into one more period than there are folds. Each fold learns from all before it."""
    require_memory(examples, _BYTES_PER_ROW)
    column = _column(examples, name)
    if column.values is not None:
        fault = f"has text, such as {column.values[0][:40]}" if column.values else "is empty"
        raise InputError(
            f"the column {name} {fault}; give --time-column a column of dates or numbers"
        )
    times = _read_column(examples, column)
    is_labelled = examples.labels() != NO_LABEL
    is_used = is_labelled & ~np.isnan(times)
    _, positions, sizes = np.unique(times[is_used], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError(f"no row has a later {name} than another; change --time-column")
    folds = _number_of_folds(options, len(sizes) - 1, f"the {len(sizes):,} values of {name}")
    periods = split_into_periods(sizes, folds + 1)[positions]
    row_folds = np.full(len(times), NO_FOLD, np.int32)
    row_folds[is_used] = np.where(periods == 0, FIRST_PERIOD, periods - 1)
    method = f"{folds} fold{'s' if folds > 1 else ''} forward in {name}"
    if undated := np.count_nonzero(is_labelled & ~is_used):
        method += f", without the rows that have none ({undated:,})"
    return FoldPlan(method, folds, repeats=1, assign=lambda repeat: row_folds, is_forward=True)


def split_into_periods(sizes: Longs, periods: int) -> Ints:
    """Return the period of each distinct time, given its rows. Periods are even, and never empty.

    >>> split_into_periods(np.array([90, 4, 3, 3]), 3).tolist()
    [0, 1, 2, 2]
    """
    middle_ranks = sizes.cumsum() - sizes / 2
    later = np.arange(1, periods)
    starts = np.searchsorted(middle_ranks, later * sizes.sum() / periods)
    # A period starts after the one before it, and leaves a time for each of those after it.
    spare_times = np.clip(starts - later, 0, len(sizes) - periods)
    starts = np.maximum.accumulate(spare_times) + later
    return np.searchsorted(starts, np.arange(len(sizes)), "right").astype(np.int32)


def _number_of_folds(options: EvaluationOptions, most: int, reason: str) -> int:
    """Return the folds that were asked for. The default gives way to what the column allows."""
    if options.is_set("folds") and options.folds > most:
        remedy = "give fewer with --folds" if most > 1 else "leave out --folds"
        raise UsageError(f"{reason} allow {most:,} of the {options.folds} folds; {remedy}")
    return min(options.folds, most)


def _group_strata(groups: Ints, labels: Ints) -> Ints:
    """Return a stratum for each group. Those in one share a rarest class and roughly a size.

    Dealing out each stratum evenly thus spreads both the rows and the rare classes over the folds.
    """
    sizes = np.bincount(groups)
    rarity_ranks = np.bincount(labels).argsort(kind="stable").argsort()
    rarest = np.full(len(sizes), len(rarity_ranks))
    np.minimum.at(rarest, groups, rarity_ranks[labels])
    magnitudes = np.frexp(sizes)[1]  # sizes within a factor of two share one
    strata = rarest * (magnitudes.max() + 1) - magnitudes
    return np.unique(strata, return_inverse=True)[1].astype(np.int32)


def _assign_groups(
    groups: Ints, strata: Ints, is_labelled: NDArray[np.bool_], folds: int, seed: int, repeat: int
) -> Ints:
    row_folds = np.full(len(is_labelled), NO_FOLD, np.int32)
    row_folds[is_labelled] = stratified_folds(strata, folds, seed, repeat)[groups]
    return row_folds


def _group_numbers(examples: Examples, name: str) -> Longs:
    """Return a number for each row's value. Rows that have none are one group, as they may be."""
    cells = _read_column(examples, _column(examples, name))
    numbers = np.unique(cells, return_inverse=True)[1]
    if examples.table.plan.type_of(name).has_words:
        words = _read_column(examples, _column(examples, words_column(name)))
        numbers = np.where(words < 0, numbers, -1 - words.astype(np.int64))
    return numbers


def _column(examples: Examples, name: str) -> Column:
    return next(one for one in examples.table.attributes.stored if one.name == name)


def _read_column(examples: Examples, column: Column) -> Floats:
    """Return every row's number, or the position of its value, even if the column is excluded."""
    job = _ColumnJob(Attributes(examples.table.attributes.stored), column.name)
    batches = examples.runner.stream(job, examples.table.parts)
    return np.concatenate([to_numpy(batch["cell"]) for batch in batches])


@dataclass
class _ColumnJob(Job):
    attributes: Attributes
    column: str
    name = "labels"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        numeric = [one.name for one in self.attributes.numeric]
        nominal = [one.name for one in self.attributes.nominal]
        for batch in batches:
            cells = self.attributes.cells(batch)
            is_numeric = self.column in numeric
            matrix, names = (cells.numbers, numeric) if is_numeric else (cells.codes, nominal)
            values = matrix[:, names.index(self.column)]
            yield batch_of(cell=values.astype(np.float64))
