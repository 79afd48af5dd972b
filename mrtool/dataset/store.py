"""Opening a stored dataset. docs/reference/datasets.md describes the folder.

Nothing in the manifest is trusted. The private functions raise ValueError, KeyError or TypeError
at whatever is wrong, and `open_dataset` reports any of those as a damaged dataset.
"""

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.validation import (
    ChecksumReader,
    PartSchema,
    all_in_range,
    damage_error,
    read_single_batch,
)
from mrtool.engine import Part
from mrtool.engine.arrays import to_numpy
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import absolute
from mrtool.errors import InputError, UsageError
from mrtool.options.read import LAYOUTS, ReadOptions

if TYPE_CHECKING:
    from mrtool.dataset.table import Table

MANIFEST = "mrtool-dataset.json"
VERSION = 2


def is_dataset(path: str, files: FileSystem) -> bool:
    """Tell whether a path is a folder that has a manifest."""
    return files.kind(os.path.join(path, MANIFEST)) == "file"


def read_manifest(path: str, files: FileSystem) -> bytes:
    """Return the unparsed manifest of the dataset at a path."""
    return b"".join(files.chunks(os.path.join(path, MANIFEST)))


def open_dataset(path: str, files: FileSystem) -> Dataset:
    """Read a dataset's manifest and items. Each part is verified later, when a task reads it."""
    folder = absolute(path)
    try:
        manifest = orjson.loads(read_manifest(folder, files))
        version = _parse_count(manifest["version"])
        if version > VERSION:
            raise InputError(
                f"{path} is a dataset of version {version}, and this mrtool reads "
                f"up to version {VERSION}; upgrade mrtool"
            )
        plan = _parse_plan(manifest)
        items_file = _parse_file(folder, manifest["items"])
        schema = PartSchema((0, items_file.records), has_basket_ids=bool(plan.id_columns))
        parts = [_parse_part(folder, entry, schema) for entry in manifest["parts"]]
        table = None
        if manifest.get("table"):
            table = _parse_table(folder, manifest["table"], plan)
        lengths = _parse_lengths(manifest["lengths"])
        # Version 1 stored only the baskets, even those of a table.
        if version > 1 and (plan.layout == "table") != (table is not None):
            raise ValueError("the layout and the table disagree")
        items_crc32 = _parse_count(manifest["items"]["crc32"])
        ChecksumReader(files, items_file.path, items_crc32).read_to_end()
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damage_error(path, f"{MANIFEST} cannot be read") from error

    items = read_single_batch(items_file, files, {"name": pa.large_string(), "count": pa.int64()})
    has_identities = "identity" in items.schema.names
    dataset = Dataset(
        parts=parts,
        names=Names.from_arrow(items["name"]),
        counts=to_numpy(items["count"]),
        lengths=lengths,
        plan=plan,
        table=table,
        identities=Names.from_arrow(items["identity"]) if has_identities else None,
    )
    if not _totals_agree(dataset):
        raise damage_error(path, f"the totals in {MANIFEST} disagree")
    return dataset


def _totals_agree(dataset: Dataset) -> bool:
    occurrences = sum(length * baskets for length, baskets in dataset.lengths.items())
    return (
        dataset.baskets == sum(part.data.records for part in dataset.parts)
        and (dataset.table is None or dataset.table.rows == dataset.baskets)
        and max(dataset.lengths, default=0) <= len(dataset.names)
        and all_in_range(dataset.counts, dataset.baskets + 1)
        and occurrences == int(dataset.counts.sum())
    )


def _parse_plan(manifest: dict[str, Any]) -> ReadPlan:
    layout = manifest["layout"]
    if layout not in LAYOUTS:
        raise ValueError("the layout is unknown")
    bins = manifest.get("bins")
    if bins is not None and _parse_count(bins) == 0:
        raise ValueError("there are no bins")
    try:
        ReadOptions.from_options(bins=bins)
    except UsageError as error:
        raise ValueError("the bins are too many") from error
    return ReadPlan(
        layout=layout,
        id_columns=_parse_names(manifest.get("id_columns", [])),
        item_columns=_parse_names(manifest.get("item_columns", [])),
        other_columns=_parse_names(manifest.get("other_columns", [])),
        bins=bins,
    )


def _parse_table(folder: str, described: dict[str, Any], plan: ReadPlan) -> "Table":
    from mrtool.dataset.table import Attributes, Table

    attributes = Attributes.from_json(described)
    names = set(_parse_names([column.name for column in attributes.stored]))
    if len(names) < len(attributes.stored):
        raise ValueError("a column is repeated")
    if not attributes.excluded < names:
        raise ValueError("an excluded column is unknown, or no column is left")
    for column in attributes.stored:
        if column.values is not None:
            _parse_names(list(column.values))
    schema = PartSchema(
        id_offsets=tuple(attributes.id_offsets.tolist()),
        has_basket_ids=bool(plan.id_columns),
        numeric_columns=sum(column.is_numeric for column in attributes.stored),
    )
    parts = [_parse_part(folder, entry, schema) for entry in described["parts"]]
    table = Table(attributes, parts, plan)
    if any(_parse_count(column.filled) > table.rows for column in attributes.stored):
        raise ValueError("a column has more cells than rows")
    return table


def _parse_part(folder: str, entry: dict[str, Any], schema: PartSchema) -> BasketPart:
    """Parse a part's entry, in which the data is called `lines` and the id map `ids`."""
    data, id_map = entry["lines"], entry["ids"]
    return BasketPart(
        data=_parse_file(folder, data),
        data_crc32=_parse_count(data["crc32"]),
        id_map=_parse_file(folder, id_map) if id_map else None,
        id_map_crc32=_parse_count(id_map["crc32"]) if id_map else None,
        schema=schema,
    )


def _parse_file(folder: str, entry: dict[str, Any]) -> Part:
    name = Path(entry["file"]).name  # A manifest cannot name a file outside its folder.
    size_bytes = _parse_count(entry["bytes"])
    if not name.endswith(".arrows") or not name.isprintable() or size_bytes == 0:
        raise ValueError("this is not a part's file")
    return Part(f"{folder}/{name}", (0, size_bytes), _parse_count(entry["records"]))


def _parse_lengths(pairs: Any) -> Counter[int]:
    return Counter({_parse_count(length): _parse_count(baskets) for length, baskets in pairs})


def _parse_count(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**53:
        raise ValueError("this is not a count")
    return value


def _parse_names(values: Any) -> tuple[str, ...]:
    if type(values) is not list or not all(type(value) is str for value in values):
        raise TypeError("this is not a list of names")
    return tuple(values)
