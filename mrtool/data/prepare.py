"""The initialization step: any input to one dataset in line space."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

from mrtool.data import spelling
from mrtool.data.baskets import parse
from mrtool.data.dataset import MOST_BASKETS, Dataset
from mrtool.data.merging import DatasetBuilder
from mrtool.data.objects import read_objects
from mrtool.data.options import DELIMITER_NAMES, ReadOptions
from mrtool.data.sources import STDIN, examine, find_inputs
from mrtool.data.store import MANIFEST, is_dataset, open_dataset
from mrtool.data.unpacking import unpack
from mrtool.engine import Event, Runner
from mrtool.engine.files import digest
from mrtool.errors import InputError, LimitError

PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike] | Iterable[Iterable[Any]]
_LISTED_VARIANTS = 5


@dataclass(frozen=True)
class InputRead(Event):
    """The input is in line space. `forms` says how its files were read."""

    source: str
    layout: str
    forms: list[str]
    baskets: int
    items: int


@dataclass(frozen=True)
class CaseVariantsFound(Event):
    """Some names differ only in letter case or in no-break spaces, and were kept apart."""

    examples: list[list[str]]
    groups: int


def input_paths(data: Data) -> list[str] | None:
    """The paths that `data` names, or None if it is the baskets themselves."""
    listed: Any = data if isinstance(data, list | tuple) and data else [data]
    if all(isinstance(one, str | os.PathLike) for one in listed):
        return [os.fspath(one) for one in listed]
    return None


def prepare(data: Data, options: ReadOptions, runner: Runner) -> Dataset:
    """Read paths or baskets. The dataset's parts last as long as the runner's scratch."""
    paths = input_paths(data)
    for option, value in vars(options).items():
        runner.pin(f"--{option.replace('_', '-')}", partial(repr, value))
    if paths is None:
        source, forms = "the data", ["Python objects"]
        dataset = read_objects(data, runner)  # type: ignore[arg-type]
    else:
        source = "standard input" if paths == [STDIN] else paths[0]
        source += f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        dataset, forms = _read_paths(paths, options, runner)
    if not dataset.baskets:
        raise InputError(f"{source} is empty; give input with one basket a line")
    if dataset.baskets > MOST_BASKETS:
        raise LimitError(f"{source} has over {MOST_BASKETS:,} baskets; mine a sample of it")
    classes = spelling.case_classes(dataset.names)
    if classes is not None and options.ignore_case:
        chosen = spelling.commonest_spellings(classes, dataset.counts)
        builder = DatasetBuilder(runner)
        builder.add(replace(dataset, names=dataset.names.take(chosen[classes])))
        dataset = builder.build()
    runner.emit(InputRead(source, "baskets", forms, dataset.baskets, len(dataset.names)))
    if classes is not None and not options.ignore_case:
        variants = spelling.case_variants(dataset.names, classes, _LISTED_VARIANTS)
        runner.emit(CaseVariantsFound(*variants))
    return dataset


def _read_paths(
    paths: list[str], options: ReadOptions, runner: Runner
) -> tuple[Dataset, list[str]]:
    found = find_inputs(paths)
    runner.pin("the list of input files", lambda: found)
    stored = {path: open_dataset(path, runner.files) for path in found if is_dataset(path)}
    for path in stored:  # its manifest has the checksum of every other file
        runner.pin(f"the input {path}", partial(digest, os.path.join(path, MANIFEST), runner.files))
    if len(found) == 1 and stored:
        return stored[found[0]], ["prepared"]
    packed = examine([path for path in found if path not in stored], options, runner)
    for source in packed:
        runner.pin(f"the input {source.name}", partial(digest, source.path, runner.files))
    sources = unpack(packed, runner)
    texts = zip(packed, sources, parse(sources, runner), strict=True)
    builder = DatasetBuilder(runner)
    forms: list[str | None] = []
    for path in found:
        if path in stored:
            builder.add(stored[path])
            forms.append("prepared")
            continue
        original, source, raw = next(texts)
        names, encoding = spelling.decode(raw.names, source, runner.files)
        builder.add(replace(raw, names=names))
        if raw.baskets:
            separator = DELIMITER_NAMES.get(source.delimiter, repr(source.delimiter))
            forms += [f"{separator}-separated", encoding, original.compression]
            forms += [f"from line {source.skipped_lines + 1}"] * bool(source.skipped_lines)
    return builder.build(), list(dict.fromkeys(filter(None, forms)))
