"""What a run may be given as input, and sending each kind of input to its reader."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias

from mrtool.dataset.store import is_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.storage.locations import is_postgres, without_password
from mrtool.readers.applicability import check_formats, check_layout
from mrtool.readers.in_memory import IN_MEMORY_NAME, read_in_memory
from mrtool.readers.reader import read_files
from mrtool.readers.reading import Reading
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.sources import STDIN, examine, find_inputs, shorten_later_samples
from mrtool.readers.stored import read_stored


class ArrowStream(Protocol):
    """A table of pandas, Polars, Arrow or any other library that offers an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike] | Iterable[Iterable[Any]] | ArrowStream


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
    first = "standard input" if paths == [STDIN] else without_password(paths[0])
    return f"{first} and {len(paths) - 1} more" if len(paths) > 1 else first


def read_input(data: Data, request: ReadRequest, runner: Runner) -> Reading:
    """Read any input into pieces. A checkpoint is tied to the options and to the input's bytes."""
    for option in request.options():
        runner.pin(option.flag, partial(repr, getattr(request, option.name)))
    runner.pin("--label", lambda: request.label)
    paths = input_paths(data)
    if paths is not None:
        return _read_paths(paths, request, runner)
    check_formats(request, ["data in memory"])
    if is_spark_frame(data):
        from mrtool.readers.frames.spark import stage_partitions

        found: Dataset | RowSource = stage_partitions(data, IN_MEMORY_NAME, runner)
    else:
        found = read_in_memory(data, request, runner)
    if isinstance(found, RowSource):
        from mrtool.readers.planned import read_sources

        return read_sources([found], request, runner) if found.columns else Reading()
    check_layout(request, found.plan, IN_MEMORY_NAME)
    kind = "DataFrame" if found.plan.layout == "onehot" else "Python objects"
    return Reading([found], [kind, *(f"id {name}" for name in found.plan.id_columns)])


def _read_paths(paths: list[str], request: ReadRequest, runner: Runner) -> Reading:
    found = find_inputs(paths, runner.files)
    runner.pin("the list of input files", lambda: list(map(without_password, found)))
    datasets = {
        position: path
        for position, path in enumerate(found)
        if not is_postgres(path) and is_dataset(path, runner.files)
    }
    has_files = len(datasets) < len(found)
    stored = {
        position: read_stored(path, request, runner, is_alone=not has_files)
        for position, path in datasets.items()
    }
    files = (path for position, path in enumerate(found) if position not in stored)
    samples = shorten_later_samples(examine(path, runner, request) for path in files)
    reading = read_files(samples, request, runner, given=paths) if has_files else Reading()
    for position, piece in stored.items():
        reading.pieces.insert(position, piece)
    if stored:
        reading.notes.insert(0, "prepared")
        reading.stored_datasets = len(stored)
    return reading
