"""Which fold each row is in. A row with no label is in none, which is -1."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.examples import Examples
from mrtool.errors import InputError, LimitError, UsageError
from mrtool.jit import Ints
from mrtool.readers.prepare import PathLike
from mrtool.sizes import MIB, format_size

_BYTES_PER_ROW = 20


class Folding(NamedTuple):
    """`deal` gives every row's fold, for a repeat."""

    method: str
    folds: int
    repeats: int
    deal: Callable[[int], Ints]


def choose_folds(
    examples: Examples, folds: int, repeats: int, seed: int, path: PathLike | None
) -> Folding:
    needed, memory_bytes = (
        examples.table.rows * _BYTES_PER_ROW,
        examples.runner.settings.memory_bytes,
    )
    if needed > max(memory_bytes, 16 * MIB):
        raise LimitError(
            f"--memory {format_size(memory_bytes)} is too small to hold every row's fold; "
            f"give at least {format_size(needed)}, or evaluate with --test"
        )
    labels = examples.labels()
    if path is not None:
        given = read_folds(os.fspath(path), labels)
        count = int(given.max()) + 1
        return Folding(
            f"cross-validation on the {count} folds of {path}", count, 1, lambda _: given
        )
    if folds > (rows := np.count_nonzero(labels >= 0)):
        raise UsageError(f"{folds} folds are more than the {rows:,} rows; give fewer with --folds")
    method = f"stratified {folds}-fold cross-validation" + f", {repeats} times" * (repeats > 1)
    return Folding(
        f"{method}, seed {seed}", folds, repeats, partial(stratified_folds, labels, folds, seed)
    )


def stratified_folds(labels: Ints, folds: int, seed: int, repeat: int) -> Ints:
    """Rows are dealt out in turn, class by class, and each class's hands are then shuffled."""
    counts = np.bincount(labels + 1)[1:]
    random, found, dealt = (
        np.random.default_rng([seed, repeat]),
        np.full(len(labels), -1, np.int32),
        0,
    )
    for label, count in enumerate(counts.tolist()):
        hands = np.arange(dealt, dealt + count, dtype=np.int32) % folds
        random.shuffle(hands)
        found[labels == label], dealt = hands, dealt + count
    return found


def read_folds(path: str, labels: Ints) -> Ints:
    """Any whole numbers, one for each row, which become 0, 1 and so on."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            lines = (line.replace(",", " ").split() for line in file)
            given = np.fromiter(
                (_fold(word, path, n) for n, words in enumerate(lines, 1) for word in words),
                np.int32,
            )
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check --fold-file") from error
    if len(given) != len(labels):
        raise InputError(
            f"{path} has {len(given):,} fold numbers for {len(labels):,} rows; give one a row"
        )
    distinct = np.unique(given[labels >= 0])
    if len(distinct) < 2:
        raise InputError(f"{path} puts every row in one fold; give at least two")
    return np.where(labels >= 0, np.searchsorted(distinct, given), -1).astype(np.int32)


def _fold(word: str, path: str, line: int) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 10):
        raise InputError(
            f"{path}, line {line}: {word[:20]!r} is not a fold number; give only those"
        )
    return int(word)
