"""What a run may be given as input, and sending each kind of input to its reader."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeAlias

from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.options.read import ReadOptions
from mrtool.readers.ambiguity import Choices
from mrtool.readers.in_memory import IN_MEMORY_NAME, read_in_memory
from mrtool.readers.reader import InputReader, Piece
from mrtool.readers.sources import (
    STDIN,
    TextSample,
    examine,
    find_inputs,
    read_sample,
    shorten_later_samples,
)
from mrtool.readers.stored import read_stored


class ArrowStream(Protocol):
    """A table of pandas, Polars, Arrow or any other library that offers an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike] | Iterable[Iterable[Any]] | ArrowStream


class InputPieces(NamedTuple):
    """An input that has been read, but whose files and order lines are not yet joined."""

    source: str
    """What messages call the input."""
    pieces: list[Piece]
    notes: list[str]
    """How the input was read, in phrases for the user."""
    choices_if_ids_repeat: Choices | None = None
    """What to ask the user if several rows turn out to have the same id."""
    stored_datasets: int = 0
    """How many of the inputs are prepared datasets."""

    @property
    def is_one_stored_dataset(self) -> bool:
        return self.stored_datasets == len(self.pieces) == 1


def input_paths(data: Data) -> list[str] | None:
    """Return the paths that `data` names, or None if it is the baskets themselves."""
    candidates: Any = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(candidate, str | os.PathLike) for candidate in candidates):
        return [os.fspath(path) for path in candidates]
    return None


def is_spark_frame(data: object) -> bool:
    """Tell whether `data` is a Spark DataFrame, without importing PySpark."""
    return type(data).__module__.startswith("pyspark.sql") and hasattr(data, "mapInArrow")


def source_name(data: Data) -> str:
    """Return what messages call the input, such as `may.csv and 2 more`."""
    paths = input_paths(data)
    if paths is None:
        return IN_MEMORY_NAME
    first = "standard input" if paths == [STDIN] else paths[0]
    return f"{first} and {len(paths) - 1} more" if len(paths) > 1 else first


def empty_input_error(source: str) -> InputError:
    """Return the error for an input that has no rows."""
    return InputError(f"{source} is empty; give input with at least one row of data")


def read_input(data: Data, options: ReadOptions, runner: Runner) -> InputPieces:
    """Read any input into pieces. A checkpoint is tied to the options and to the input's bytes."""
    for option, value in asdict(options).items():
        runner.pin(f"--{option.replace('_', '-')}", partial(repr, value))
    paths = input_paths(data)
    source = source_name(data)
    if paths is not None:
        return _read_paths(source, paths, options, runner)
    if is_spark_frame(data):
        from mrtool.readers.frames.spark import write_partitions

        partitions = write_partitions(data, source, runner)
        samples = shorten_later_samples(read_sample(one, runner.files) for one in partitions)
        # Partitions are not the user's files, so an order's lines are always joined across them.
        return _read_samples(
            source, samples, replace(options, ids_per_file=False), runner, stored={}
        )
    found = read_in_memory(data, options, runner)
    if not isinstance(found, Dataset):
        return _read_samples(source, [found], options, runner, stored={})
    kind = "DataFrame" if found.plan.layout == "onehot" else "Python objects"
    notes = [kind, *(f"id {name}" for name in found.plan.id_columns)]
    return InputPieces(source, [found], notes)


def _read_paths(source: str, paths: list[str], options: ReadOptions, runner: Runner) -> InputPieces:
    found = find_inputs(paths, runner.files)
    runner.pin("the list of input files", lambda: found)
    datasets = {
        path: read_stored(path, options, runner) for path in found if is_dataset(path, runner.files)
    }
    files = (path for path in found if path not in datasets)
    samples = shorten_later_samples(examine(path, options, runner) for path in files)
    stored = {position: datasets[path] for position, path in enumerate(found) if path in datasets}
    result = _read_samples(source, samples, options, runner, stored)
    return result._replace(stored_datasets=len(datasets))


def _read_samples(
    source: str,
    samples: list[TextSample],
    options: ReadOptions,
    runner: Runner,
    stored: dict[int, Piece],
) -> InputPieces:
    """Read the samples' files. Each of `stored` is put among them at its position in the input."""
    reader = InputReader(options, runner)
    by_sample = reader.read(samples)
    pieces = [by_sample.get(index) for index in range(len(samples))]
    for position, piece in stored.items():
        pieces.insert(position, piece)
    notes = ["prepared", *reader.notes] if stored else reader.notes
    return InputPieces(
        source,
        pieces=[piece for piece in pieces if piece is not None],
        notes=list(dict.fromkeys(notes)),
        choices_if_ids_repeat=reader.roles.choices_if_ids_repeat if reader.roles else None,
    )
