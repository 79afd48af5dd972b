"""Reading a stored dataset. docs/reference/datasets.md describes the folder."""

import os
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import (
    Dataset,
    InputLayout,
    LinePart,
    PartSchema,
    are_below,
    checksum,
    damaged,
    only_batch,
)
from mrtool.engine import Part
from mrtool.engine.arrays import to_numpy
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import absolute
from mrtool.errors import InputError, UsageError
from mrtool.options.reading import LAYOUTS, ReadOptions

if TYPE_CHECKING:
    from mrtool.dataset.table import Table

MANIFEST = "mrtool-dataset.json"
VERSION = 2
_COLUMN_LISTS = ("id_columns", "item_columns", "other_columns")


def is_dataset(path: str, files: FileSystem) -> bool:
    return files.kind(os.path.join(path, MANIFEST)) == "file"


def read_manifest(path: str, files: FileSystem) -> bytes:
    return b"".join(files.chunks(os.path.join(path, MANIFEST)))


def open_dataset(path: str, files: FileSystem) -> Dataset:
    """Read a dataset's manifest and items. Each part is verified when a task reads it."""
    folder = absolute(path)
    try:
        manifest = orjson.loads(read_manifest(folder, files))
        if _count(manifest["version"]) > VERSION:
            raise InputError(
                f"{path} is a dataset of version {manifest['version']}, and this mrtool reads "
                f"up to version {VERSION}; upgrade mrtool"
            )
        origin, items = _origin(manifest), _part(folder, manifest["items"])
        form = PartSchema((0, items.records), bool(origin.id_columns))
        parts, described = _line_parts(folder, manifest["parts"], form), manifest.get("table")
        rows = _table(folder, described, origin) if described else None
        lengths = Counter({_count(length): _count(count) for length, count in manifest["lengths"]})
        if (origin.layout == "table") != bool(rows) and manifest["version"] > 1:
            raise ValueError("the layout and the table disagree")
        checksum(files, items.path, manifest["items"]["crc32"])
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(path, f"{MANIFEST} cannot be read") from error
    table = only_batch(items, files, {"name": pa.large_string(), "count": pa.int64()})
    dataset = Dataset(parts, Names.from_arrow(table["name"]), to_numpy(table["count"]), lengths)
    dataset = replace(dataset, origin=origin, table=rows)
    if "identity" in table.schema.names:
        dataset = replace(dataset, identities=Names.from_arrow(table["identity"]))
    if not _adds_up(dataset):
        raise damaged(path, f"the totals in {MANIFEST} disagree")
    return dataset


def _adds_up(dataset: Dataset) -> bool:
    entries = sum(length * count for length, count in dataset.lengths.items())
    return (
        dataset.baskets == sum(part.lines.records for part in dataset.parts)
        and (dataset.table is None or dataset.table.rows == dataset.baskets)
        and max(dataset.lengths, default=0) <= len(dataset.names)
        and are_below(dataset.counts, dataset.baskets + 1)
        and entries == int(dataset.counts.sum())
    )


def _origin(manifest: dict[str, Any]) -> InputLayout:
    ids, used, others = (_texts(manifest.get(name, [])) for name in _COLUMN_LISTS)
    layout, bins = manifest["layout"], manifest.get("bins")
    if layout not in LAYOUTS or (bins is not None and not _count(bins)):
        raise ValueError("the layout or the bins are unknown")
    try:
        ReadOptions.from_options(bins=bins)
    except UsageError as error:
        raise ValueError("the bins are too many") from error
    return InputLayout(layout, ids, used, others, bins)


def _table(folder: str, described: dict[str, Any], origin: InputLayout) -> "Table":
    from mrtool.dataset.table import Attributes, Table

    attributes = Attributes.from_json(described)
    names = set(_texts([column.name for column in attributes.stored]))
    sizes = [len(_texts([*one.values])) + 1 for one in attributes.stored if one.values is not None]
    form = PartSchema((0, *accumulate(sizes)), bool(origin.id_columns), len(names) - len(sizes))
    table = Table(attributes, _line_parts(folder, described["parts"], form), origin)
    if len(names) < len(attributes.stored) or not attributes.excluded < names:
        raise ValueError("a column is repeated or unknown, or none is left")
    if any(_count(column.filled) > table.rows for column in attributes.stored):
        raise ValueError("a column has more cells than rows")
    return table


def _line_parts(folder: str, entries: list[dict[str, Any]], form: PartSchema) -> list[LinePart]:
    parts = []
    for entry in entries:
        stored = [entry["lines"], *filter(None, [entry["ids"]])]
        lines, *ids = (_part(folder, file) for file in stored)
        checksums = tuple(_count(file["crc32"]) for file in stored)
        parts.append(LinePart(lines, ids[0] if ids else None, checksums, form=form))
    return parts


def _part(folder: str, entry: dict[str, Any]) -> Part:
    name, size_bytes = Path(entry["file"]).name, _count(entry["bytes"])
    if not name.endswith(".arrows") or not name.isprintable() or not size_bytes:
        raise ValueError("this is no part")
    return Part(f"{folder}/{name}", (0, size_bytes), _count(entry["records"]))


def _count(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**53:
        raise ValueError("this is no count")
    return value


def _texts(values: Any) -> tuple[str, ...]:
    if type(values) is not list or not all(type(one) is str for one in values):
        raise TypeError("this is no list of names")
    return tuple(values)
