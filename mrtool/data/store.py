"""Reading a stored dataset. docs/datasets.md describes the folder."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from mrtool.data.dataset import Dataset, LinePart, Origin, damaged, verify
from mrtool.data.names import Names
from mrtool.engine import Part
from mrtool.engine.arrays import to_numpy
from mrtool.engine.files import FileSystem
from mrtool.engine.locations import absolute
from mrtool.errors import InputError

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

    def part(entry: dict[str, Any]) -> Part:
        file = f"{folder}/{Path(entry['file']).name}"
        return Part(file, (0, int(entry["bytes"])), int(entry["records"]))

    def line_parts(entries: list[dict[str, Any]]) -> list[LinePart]:
        parts = []
        for entry in entries:
            lines, ids = entry["lines"], entry["ids"]
            checksums = tuple(file["crc32"] for file in (lines, ids) if file)
            parts.append(LinePart(part(lines), part(ids) if ids else None, checksums))
        return parts

    try:
        manifest = orjson.loads(read_manifest(folder, files))
        if manifest["version"] > VERSION:
            raise InputError(
                f"{path} is a dataset of version {manifest['version']}, and this mrtool reads "
                f"up to version {VERSION}; upgrade mrtool"
            )
        parts = line_parts(manifest["parts"])
        ids, used, others = (tuple(manifest.get(name, ())) for name in _COLUMN_LISTS)
        origin = Origin(manifest["layout"], ids, used, others, manifest.get("bins"))
        rows = None
        if described := manifest.get("table"):
            from mrtool.data.tables.table import Attributes, Table

            rows = Table(Attributes.from_json(described), line_parts(described["parts"]), origin)
        lengths = Counter({int(length): int(count) for length, count in manifest["lengths"]})
        items = part(manifest["items"])
        verify(files, items.path, manifest["items"]["crc32"])
        (table,) = items.batches(files)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(path, f"{MANIFEST} cannot be read") from error
    dataset = Dataset(parts, Names.from_arrow(table["name"]), to_numpy(table["count"]), lengths)
    dataset = replace(dataset, origin=origin, table=rows)
    if "identity" in table.schema.names:
        dataset = replace(dataset, identities=Names.from_arrow(table["identity"]))
    entries = sum(length * count for length, count in lengths.items())
    if (dataset.baskets, entries) != (sum(p.lines.records for p in parts), dataset.counts.sum()):
        raise damaged(path, f"the totals in {MANIFEST} disagree")
    return dataset
