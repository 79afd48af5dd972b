"""What a run may be given, and the pieces that each kind of input is read into."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.dataset.store import MANIFEST, is_dataset, open_dataset
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.engine.storage.files import digest
from mrtool.errors import InputError, UsageError
from mrtool.options.reading import ReadOptions
from mrtool.readers.iterables import read_objects
from mrtool.readers.reader import InputReader, Piece
from mrtool.readers.sources import (
    STDIN,
    Schema,
    TextSample,
    TextSource,
    abridged,
    examine,
    find_inputs,
    sample_of,
)

_IN_MEMORY = "the data"


class ArrowStream(Protocol):
    """A table of pandas, Polars, Arrow and others."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike] | Iterable[Iterable[Any]] | ArrowStream


class Input(NamedTuple):
    source: str
    pieces: list[Piece]
    forms: list[str]
    if_ids_repeat: dict[str, list[str]] | None
    stored: int = 0
    """How many datasets are among the inputs."""

    @property
    def is_one_dataset(self) -> bool:
        return self.stored == len(self.pieces) == 1


def input_paths(data: Data) -> list[str] | None:
    """The paths that `data` names, or None if it is the baskets themselves."""
    listed: Any = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(one, str | os.PathLike) for one in listed):
        return [os.fspath(one) for one in listed]
    return None


def is_spark_frame(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.sql") and hasattr(data, "mapInArrow")


def source_name(data: Data) -> str:
    """What messages call the input."""
    paths = input_paths(data)
    if paths is None:
        return _IN_MEMORY
    first = "standard input" if paths == [STDIN] else paths[0]
    return f"{first} and {len(paths) - 1} more" if len(paths) > 1 else first


def read_input(data: Data, options: ReadOptions, runner: Runner) -> Input:
    for option, value in vars(options).items():
        runner.pin(f"--{option.replace('_', '-')}", partial(repr, value))
    paths, source = input_paths(data), source_name(data)
    stored: dict[str, Piece] = {}
    if is_spark_frame(data):
        from mrtool.readers.frames.spark import spark_sources

        samples = abridged(sample_of(x, runner.files) for x in spark_sources(data, source, runner))
        found = [_IN_MEMORY] * len(samples)
        options = replace(options, ids_per_file=False)
    elif paths is None:
        found = [_IN_MEMORY]
        held = _in_memory(data, options, runner)
        if isinstance(held, Dataset):
            kind = "DataFrame" if held.origin.layout == "onehot" else "Python objects"
            return Input(source, [held], [kind, *(f"id {x}" for x in held.origin.id_columns)], None)
        samples = [held]
    else:
        found = find_inputs(paths, runner.files)
        runner.pin("the list of input files", lambda: found)
        stored = {
            path: _stored(path, options, runner) for path in found if is_dataset(path, runner.files)
        }
        samples = abridged(examine(path, options, runner) for path in found if path not in stored)
    reader = InputReader(options, runner)
    read = reader.read(samples)
    raw = map(read.get, range(len(samples)))
    pieces = [stored[path] if path in stored else next(raw) for path in found]
    forms = dict.fromkeys(filter(None, ["prepared"] * bool(stored) + reader.forms))
    question = reader.roles.if_ids_repeat if reader.roles else None
    return Input(source, list(filter(None, pieces)), list(forms), question, len(stored))


def _stored(path: str, options: ReadOptions, runner: Runner) -> Piece:
    """A dataset, or its table if that has to be turned into items afresh."""
    dataset = open_dataset(path if runner.reaches(path) else _uploaded(path, runner), runner.files)
    # Its manifest has the checksum of every other file.
    runner.pin(f"the input {path}", partial(digest, os.path.join(path, MANIFEST), runner.files))
    dataset = replace(dataset, names=dataset.identities or dataset.names)
    origin, table = dataset.origin, dataset.table
    if options.layout not in (None, "baskets", origin.layout):
        raise UsageError(
            f"{path} was prepared with the layout {origin.layout}; "
            f"give --layout {options.layout} to mrtool init, with the original files"
        )
    excluded = set()
    if options.named_columns:
        from mrtool.readers.sniff.roles import find_column

        def named(wanted: tuple[str, ...], option: str, columns: tuple[str, ...]) -> set[str]:
            try:
                return {
                    find_column(path, columns, name, option)
                    for name in wanted
                    if not name.isdigit()
                }
            except UsageError:
                raise UsageError(
                    f"{path} was prepared with other columns; "
                    f"give {option} to mrtool init, with the original files"
                ) from None

        numeric = {one.name for one in table.attributes.numeric} if table else set()
        named(options.basket_column, "--basket-column", origin.id_columns)
        named(options.item_column, "--item-column", origin.item_columns)
        nominal = tuple(name for name in origin.item_columns if name not in numeric)
        named(options.text_column, "--text-column", nominal)
        spare = origin.other_columns + origin.id_columns + origin.item_columns * bool(table)
        excluded = named(options.exclude_column, "--exclude-column", spare)
    if table is None:
        return dataset
    excluded = excluded & {column.name for column in table.attributes.columns}
    if len(excluded) == len(table.attributes.columns):
        raise UsageError(f"{path} has no column left for the items; exclude fewer")
    if not excluded and options.bins in (None, origin.bins):
        return dataset
    attributes = replace(table.attributes, excluded=table.attributes.excluded | excluded)
    return replace(table, attributes=attributes)


def _uploaded(path: str, runner: Runner) -> str:
    """A copy in scratch of a dataset that only the driver has."""
    folder, files = runner.new_path("dataset"), runner.files
    files.make_folder(folder)
    for name in files.names(path):
        if files.kind(f"{path}/{name}") == "file":
            files.copy(f"{path}/{name}", f"{folder}/{name}")
    return folder


def _are_flags(matrix: np.ndarray) -> bool:
    return (
        matrix.dtype.kind in "biuf" and matrix.shape[1] > 2 and np.isin(matrix, (0, 1)).all().item()
    )


def _in_memory(data: Any, options: ReadOptions, runner: Runner) -> Dataset | TextSample:
    """Baskets as they are, and anything that has columns as text in scratch."""
    is_frame = isinstance(data, pa.Array | pa.ChunkedArray) or (
        hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype")  # a Series is baskets
    )
    if getattr(data, "ndim", 0) == 2 and isinstance(data, np.ndarray) and _are_flags(data):
        raise InputError(
            "an array of 0 and 1 does not name its items; pass a data frame with named columns"
        )
    is_iterable = isinstance(data, Iterable) and not isinstance(data, Mapping)
    if not is_frame and is_iterable and not hasattr(type(data), "columns"):
        rows: Iterator[Any] = iter(data)
        first = list(islice(rows, 1))
        data = chain(first, rows)
        has_columns = options.has_columns or any(isinstance(row, Mapping) for row in first)
        if not has_columns:
            return read_objects(data, runner)
    elif not is_frame:
        what = (
            f"a {type(data).__name__}"
            if hasattr(type(data), "columns") or isinstance(data, Mapping)
            else repr(data)
        )
        raise InputError(
            f"cannot read {what}; pass a path, a data frame, or baskets such as "
            "[['tea', 'jam'], ['tea']]"
        )
    from mrtool.readers import arrow, records
    from mrtool.readers.frames import pandas

    if pandas.is_frame(data) and (flags := pandas.read_onehot(data, options, runner)):
        return flags
    path = runner.new_path("text")
    schema: Schema | None
    if is_frame:
        with runner.files.whole(path) as out:
            schema = arrow.write_batches(arrow.frame_batches(data), _IN_MEMORY, out)
    else:
        schema = records.write_records(list(data), _IN_MEMORY, options, runner.files, path)
    format = type(data).__name__ if is_frame else "Python objects"
    source = TextSource(_IN_MEMORY, path, None, "utf-8", format, schema, ",")
    return sample_of(source, runner.files)
