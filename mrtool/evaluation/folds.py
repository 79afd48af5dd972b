"""Assigning rows to folds: by stratified k-fold, or as a file of fold numbers says."""

import os
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.examples import NO_LABEL, Examples
from mrtool.engine import Runner
from mrtool.engine.arrays import from_lists, from_numpy, offsets_of, to_numpy
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.jit import Ints
from mrtool.readers.prepare import PathLike
from mrtool.readers.side_files import SideRows, examine_side_files, open_side_files, read_cells
from mrtool.sizes import MIB, format_size

NO_FOLD = -1
"""The fold of a row that has no label, and so is neither trained on nor tested."""
FIRST_PERIOD = -2
"""The fold of a row that is trained on and never tested, as no row is earlier."""
_BYTES_PER_ROW = 20
_MAX_FOLD_DIGITS = 9  # so that a fold number fits 32 bits


class FoldPlan(NamedTuple):
    """The folds of a cross-validation, which may be repeated with other assignments."""

    method: str
    """A description for the user."""
    folds: int
    repeats: int
    assign: Callable[[int], Ints]
    """From the number of a repeat, it returns the fold of every row."""
    is_forward: bool = False
    """Whether a fold learns only from the folds before it."""


def split_rows(
    row_folds: Ints, fold: int, is_forward: bool
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Tell for each row whether a fold trains on it, and whether it tests on it."""
    is_other = row_folds < fold if is_forward else row_folds != fold
    return is_other & (row_folds != NO_FOLD), row_folds == fold


def choose_folds(
    examples: Examples, folds: int, repeats: int, seed: int, path: PathLike | None
) -> FoldPlan:
    """Return the folds of the file at `path` if that is given, and otherwise stratified ones."""
    require_memory(examples, _BYTES_PER_ROW)
    labels = examples.labels()
    if path is not None:
        given = read_folds(os.fspath(path), labels, examples.runner)
        count = int(given.max()) + 1
        method = f"cross-validation on the {count} folds of {path}"
        return FoldPlan(method, count, repeats=1, assign=lambda repeat: given)
    rows = np.count_nonzero(labels != NO_LABEL)
    if folds > rows:
        raise UsageError(f"{folds} folds are more than the {rows:,} rows; give fewer with --folds")
    method = f"stratified {describe_random_folds(folds, repeats, seed)}"
    return FoldPlan(method, folds, repeats, assign=partial(stratified_folds, labels, folds, seed))


def require_memory(examples: Examples, bytes_per_row: int) -> None:
    """Refuse a table whose folds do not fit in the budget."""
    needed_bytes = examples.table.rows * bytes_per_row
    memory_bytes = examples.runner.settings.memory_bytes
    if needed_bytes > max(memory_bytes, 16 * MIB):
        raise LimitError(
            f"--memory {format_size(memory_bytes)} is too small to hold every row's fold; "
            f"give at least {format_size(needed_bytes)}, or evaluate with --test"
        )


def describe_random_folds(folds: int, repeats: int, seed: int, manner: str = "") -> str:
    times = f", {repeats} times" if repeats > 1 else ""
    return f"{folds}-fold cross-validation{manner}{times}, seed {seed}"


def stratified_folds(labels: Ints, folds: int, seed: int, repeat: int) -> Ints:
    """Return a random fold for each row. Folds differ by at most one row, in all and in each class.

    Fold numbers are dealt out in turn, class after class, and are then shuffled within each class.

    >>> folds = stratified_folds(np.array([0, 0, 0, 0, 1, 1, NO_LABEL]), 2, seed=0, repeat=0)
    >>> sorted(folds[:4].tolist()), sorted(folds[4:6].tolist()), folds[6:].tolist()
    ([0, 0, 1, 1], [0, 1], [-1])
    """
    random = np.random.default_rng([seed, repeat])
    class_counts = np.bincount(labels + 1)[1:]  # NO_LABEL is counted first, and dropped
    row_folds = np.full(len(labels), NO_FOLD, np.int32)
    dealt = 0
    for label, count in enumerate(class_counts.tolist()):
        class_folds = np.arange(dealt, dealt + count, dtype=np.int32) % folds
        random.shuffle(class_folds)
        row_folds[labels == label] = class_folds
        dealt += count
    return row_folds


def read_folds(path: str, labels: Ints, runner: Runner) -> Ints:
    """Return each row's fold, from a file with a whole number for each row.

    A line may have several numbers. They are renumbered from 0 in their order.
    """
    sources = open_side_files(examine_side_files(path, "the folds", runner), runner)
    batches = enumerate(read_cells(sources, runner))
    numbers = (_fold_numbers(rows, runner, is_first=index == 0) for index, rows in batches)
    given = np.concatenate([np.empty(0, np.int32), *numbers])
    if len(given) != len(labels):
        raise InputError(
            f"{path} has {len(given):,} fold numbers for {len(labels):,} rows; give one a row"
        )
    is_labelled = labels != NO_LABEL
    distinct = np.unique(given[is_labelled])
    if len(distinct) < 2:
        raise InputError(f"{path} puts every row in one fold; give at least two")
    return np.where(is_labelled, np.searchsorted(distinct, given), NO_FOLD).astype(np.int32)


def _fold_numbers(rows: SideRows, runner: Runner, is_first: bool) -> Ints:
    """Return the numbers in some cells, without a header such as `fold` in the file's first."""
    names, codes = rows.cells
    first = int(is_first and rows.offsets[1] == 1 and names[codes[0]][:1].isalpha())
    numbers: list[list[int]] = [[] for _ in range(len(names))]
    for code in np.unique(codes[first:]).tolist():
        for word in names[code].replace(",", " ").split():
            if not (word.isascii() and word.isdigit() and len(word) <= _MAX_FOLD_DIGITS):
                cell = first + np.argmax(codes[first:] == code)
                position = rows.positions[np.searchsorted(rows.offsets, cell, "right") - 1]
                raise InputError(
                    f"{rows.source.locate(int(position), runner.files)}: "
                    f"{word[:20]!r} is not a fold number; give only those"
                )
            numbers[code].append(int(word))
    offsets = offsets_of(list(map(len, numbers))).astype(np.int32)
    lists = from_lists(offsets, np.fromiter(chain.from_iterable(numbers), np.int32))
    return to_numpy(lists.take(from_numpy(codes[first:])).flatten())
