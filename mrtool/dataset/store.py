"""Opening a stored dataset. docs/reference/datasets.md describes the folder.

Nothing in the manifest is trusted. The private functions raise ValueError, KeyError or TypeError
at whatever is wrong, and `open_dataset` reports any of those as a damaged dataset.
"""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.transactions import MAX_BASKETS, Dataset, Descriptions
from mrtool.dataset.typed_json import parse
from mrtool.dataset.validation import (
    PartSchema,
    StoredFile,
    all_in_range,
    damage_error,
    read_single_batch,
)
from mrtool.engine.arrays import to_numpy
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import absolute
from mrtool.errors import InputError

if TYPE_CHECKING:
    from mrtool.dataset.table import Table

MANIFEST = "mrtool-dataset.json"
VERSION = 3
_OLD_PLAN_FIELDS = ("layout", "id_columns", "item_columns", "other_columns", "bins")
_OLD_OPTIONS: dict[str, dict[str, Any]] = {
    "baskets": {"missing_values": ()},
    "long": {"missing_values": (), "returns": "keep"},
    "table": {"missing_values": ("?",)},
    "onehot": {"missing_values": ("?",)},
}
"""By layout, these options read a file as it was read for versions 1 and 2."""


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
        version = parse(int, manifest["version"])
        if version > VERSION:
            raise InputError(
                f"{path} is a dataset of version {version}, and this mrtool reads "
                f"up to version {VERSION}; upgrade mrtool"
            )
        plan = ReadPlan.from_json(manifest["plan"]) if version > 2 else _parse_old_plan(manifest)
        items_file = _parse_file(folder, manifest["items"])
        descriptions_file = _parse_optional_file(folder, manifest.get("descriptions"))
        schema = PartSchema((0, items_file.records), has_basket_ids=bool(plan.id_columns))
        parts = [_parse_part(folder, entry, schema) for entry in manifest["parts"]]
        table = _parse_table(folder, manifest["table"], plan) if manifest.get("table") else None
        lengths = Counter(dict(parse(tuple[tuple[int, ...], ...], manifest["lengths"])))
        # Version 1 stored only the baskets, even those of a table.
        if version > 1 and (plan.layout == "table") != (table is not None):
            raise ValueError("the layout and the table disagree")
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
        descriptions=_read_descriptions(descriptions_file, files) if descriptions_file else None,
    )
    if not _totals_agree(dataset):
        raise damage_error(path, f"the totals in {MANIFEST} disagree")
    return dataset


def _read_descriptions(file: StoredFile, files: FileSystem) -> Descriptions:
    types = {"code": pa.large_string(), "name": pa.large_string(), "lines": pa.int64()}
    batch = read_single_batch(file, files, types)
    codes, names = Names.from_arrow(batch["code"]), Names.from_arrow(batch["name"])
    return Descriptions(codes, names, to_numpy(batch["lines"]))


def _totals_agree(dataset: Dataset) -> bool:
    occurrences = sum(length * baskets for length, baskets in dataset.lengths.items())
    return (
        dataset.baskets == sum(part.rows for part in dataset.parts) <= MAX_BASKETS
        and (dataset.table is None or dataset.table.rows == dataset.baskets)
        and max(dataset.lengths, default=0) <= len(dataset.names)
        and all_in_range(dataset.counts, dataset.baskets + 1)
        and occurrences == int(dataset.counts.sum())
    )


def _parse_old_plan(manifest: dict[str, Any]) -> ReadPlan:
    """Versions 1 and 2 have a few of the plan's fields, at the top of the manifest."""
    described = {name: manifest[name] for name in _OLD_PLAN_FIELDS if name in manifest}
    return replace(ReadPlan.from_json(described), options=_OLD_OPTIONS[manifest["layout"]])


def _parse_table(folder: str, described: dict[str, Any], plan: ReadPlan) -> "Table":
    from mrtool.dataset.table import Attributes, Table

    attributes = Attributes.from_json(described)
    names = {column.name for column in attributes.stored}
    if len(names) < len(attributes.stored):
        raise ValueError("a column is repeated")
    if not attributes.excluded < names:
        raise ValueError("an excluded column is unknown, or no column is left")
    schema = PartSchema(
        id_offsets=tuple(attributes.id_offsets.tolist()),
        has_basket_ids=bool(plan.id_columns),
        numeric_columns=sum(column.is_numeric for column in attributes.stored),
    )
    parts = [_parse_part(folder, entry, schema) for entry in described["parts"]]
    table = Table(attributes, parts, plan)
    if any(column.filled > table.rows for column in attributes.stored):
        raise ValueError("a column has more cells than rows")
    return table


def _parse_part(folder: str, entry: dict[str, Any], schema: PartSchema) -> BasketPart:
    """Parse a part's entry, in which the data is called `lines` and the id map `ids`."""
    return BasketPart(
        data=_parse_file(folder, entry["lines"]),
        id_map=_parse_optional_file(folder, entry["ids"]),
        total_weight=parse(int | None, entry.get("weight")),
        schema=schema,
        details=_parse_optional_file(folder, entry.get("details")),
    )


def _parse_optional_file(folder: str, entry: dict[str, Any] | None) -> StoredFile | None:
    return None if entry is None else _parse_file(folder, entry)


def _parse_file(folder: str, entry: dict[str, Any]) -> StoredFile:
    name = Path(entry["file"]).name  # A manifest cannot name a file outside its folder.
    size_bytes, records, crc32 = (parse(int, entry[key]) for key in ("bytes", "records", "crc32"))
    if not name.endswith(".arrows") or not name.isprintable() or size_bytes == 0:
        raise ValueError("this is not a part's file")
    return StoredFile(f"{folder}/{name}", (0, size_bytes), records, crc32)
