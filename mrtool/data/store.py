"""Datasets on disk. docs/datasets.md describes the folder."""

import fcntl
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from mrtool.data.dataset import Dataset, LinePart, Origin, checksum, damaged, verify
from mrtool.data.names import Names
from mrtool.engine import Part
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.engine.files import FileSystem
from mrtool.engine.parts import write_part
from mrtool.errors import InputError, RunError, UsageError

MANIFEST = "mrtool-dataset.json"
VERSION = 2
_COLUMN_LISTS = ("id_columns", "item_columns", "other_columns")
_OWN_FILE = re.compile(rf"{re.escape(MANIFEST)}|(items|(part|table)-\d+)(\.\w+)*\.arrows")


def is_dataset(path: str) -> bool:
    return os.path.isfile(os.path.join(path, MANIFEST))


def open_dataset(path: str, files: FileSystem) -> Dataset:
    """Read a dataset's manifest and items. Each part is verified when a task reads it."""
    folder = Path(path).absolute()

    def part(entry: dict[str, Any]) -> Part:
        file = str(folder / Path(entry["file"]).name)
        return Part(file, (0, int(entry["bytes"])), int(entry["records"]))

    def line_parts(entries: list[dict[str, Any]]) -> list[LinePart]:
        parts = []
        for entry in entries:
            lines, ids = entry["lines"], entry["ids"]
            checksums = tuple(file["crc32"] for file in (lines, ids) if file)
            parts.append(LinePart(part(lines), part(ids) if ids else None, checksums))
        return parts

    try:
        manifest = orjson.loads((folder / MANIFEST).read_bytes())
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


def check_target(path: str) -> None:
    """Refuse a place where saving would fail, or would destroy anything but a dataset."""
    if os.path.exists(path):
        is_folder = os.path.isdir(path)
        entries = os.listdir(path) if is_folder else []
        is_ours = is_dataset(path) and all(map(_is_own, entries))
        if not is_folder or (entries and not is_ours):
            raise UsageError(f"{path} exists and is not only a dataset; choose another path for -o")
    try:
        os.rmdir(_staging_folder(path))
    except OSError as error:
        raise UsageError(_complaint(path, error)) from error


def save_dataset(dataset: Dataset, path: str, files: FileSystem) -> None:
    """Write a dataset whole or not at all, in place of any that is there."""
    target = os.path.realpath(path)
    try:
        staging = Path(_staging_folder(target))
        try:
            (staging / "new").mkdir()
            _write(dataset, staging / "new", files)
            if os.path.exists(target):
                shutil.copymode(target, staging / "new")
                os.rename(target, staging / "old")
            os.rename(staging / "new", target)
        finally:
            if (staging / "old").exists() and not os.path.exists(target):
                os.rename(staging / "old", target)
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise RunError(_complaint(path, error)) from error


@contextmanager
def growing(path: str) -> Iterator[None]:
    """A block in which no other run may add to a dataset."""
    try:
        folder = os.open(path, os.O_RDONLY)
    except OSError as error:
        raise UsageError(_complaint(path, error)) from error
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunError(f"another run is adding to {path}; wait for it") from None
        yield
    finally:
        os.close(folder)


def grow_dataset(dataset: Dataset, path: str, files: FileSystem) -> None:
    """Write the new files beside the old, which stay whole until the manifest is replaced."""
    folder = Path(path).absolute()
    try:
        _write(dataset, folder, files, f".{os.urandom(4).hex()}")
    except OSError as error:
        raise RunError(_complaint(path, error)) from error
    finally:
        manifest = (folder / MANIFEST).read_text("utf-8")
        for name in os.listdir(folder):
            if _is_own(name) and name != MANIFEST and f'"{name}"' not in manifest:
                os.remove(folder / name)


def _write(dataset: Dataset, folder: Path, files: FileSystem, tag: str = "") -> None:
    """Files that are in the folder already stay where they are. The others' names get the tag."""

    def describe(part: Part, name: str) -> dict[str, Any]:
        return {
            "file": name,
            "records": part.records,
            "bytes": part.size_bytes,
            "crc32": checksum(files, str(folder / name)),
        }

    def copy(part: Part, name: str) -> dict[str, Any]:
        if Path(part.path).parent == folder:
            return describe(part, Path(part.path).name)
        shutil.copyfile(part.path, folder / name)
        return describe(part, name)

    def copy_all(parts: list[LinePart], stem: str) -> list[dict[str, Any]]:
        entries = []
        for number, part in enumerate(parts):
            part.verify(files)
            lines = copy(part.lines, f"{stem}-{number:05}{tag}.arrows")
            ids = copy(part.ids, f"{stem}-{number:05}{tag}.ids.arrows") if part.ids else None
            entries.append({"lines": lines, "ids": ids})
        return entries

    more = {"identity": dataset.identities.to_arrow()} if dataset.identities else {}
    items = batch_of(name=dataset.names.to_arrow(), count=dataset.counts, **more)
    name = f"items{tag}.arrows"
    manifest = {
        "version": VERSION,
        **dataset.origin._asdict(),
        "items": describe(write_part(files, str(folder / name), items), name),
        "parts": copy_all(dataset.parts, "part"),
        "lengths": sorted(dataset.lengths.items()),
    }
    if table := dataset.table:
        manifest["table"] = table.attributes.to_json() | {"parts": copy_all(table.parts, "table")}
    partial = folder / f"{MANIFEST}.partial"
    partial.write_bytes(orjson.dumps(manifest, option=orjson.OPT_INDENT_2) + b"\n")
    partial.replace(folder / MANIFEST)


def _is_own(name: str) -> bool:
    """Whether it is a dataset's file, or one that a killed run was writing."""
    return bool(_OWN_FILE.fullmatch(re.sub(r"(\.[0-9a-f]{8})?\.partial$", "", name)))


def _staging_folder(path: str) -> str:
    return tempfile.mkdtemp(".partial", ".mrtool-", os.path.dirname(os.path.realpath(path)))


def _complaint(path: str, error: OSError) -> str:
    cause = os.strerror(error.errno) if error.errno else str(error)
    return f"cannot write {path}: {cause}; choose another path for -o"
