"""Storing a dataset, whole or not at all. docs/reference/datasets.md describes the folder."""

import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from mrtool.dataset.store import MANIFEST, VERSION, is_dataset, read_manifest
from mrtool.dataset.transactions import Dataset, LinePart, checksum
from mrtool.engine import Part, Runner
from mrtool.engine.arrays import batch_of
from mrtool.engine.parts import write_part
from mrtool.engine.storage.files import FileSystem, cause_of
from mrtool.engine.storage.locations import absolute, is_remote, is_uri, local_path
from mrtool.engine.workspace import Workspace
from mrtool.errors import MrtoolError, RunError, UsageError, unwritable

_OWN_FILE = re.compile(rf"{re.escape(MANIFEST)}|(items|(part|table)-\d+)(\.\w+)*\.arrows")


def check_target(path: str, files: FileSystem) -> None:
    """Refuse a place where saving would fail, or would destroy anything but a dataset."""
    with _writing(path, UsageError):
        if kind := files.kind(path):
            entries = files.names(path) if kind == "folder" else []
            # In a store, a killed run leaves its files with no manifest.
            is_ours = all(map(_is_own, entries)) and (is_dataset(path, files) or is_remote(path))
            if kind == "file" or (entries and not is_ours):
                raise UsageError(
                    f"{path} exists and is not only a dataset; choose another path for -o"
                )
        if is_remote(path):
            files.try_writing(absolute(path))
        else:
            os.rmdir(_staging_folder(path))


def save_dataset(dataset: Dataset, path: str, runner: Runner) -> None:
    """Write a dataset in place of any that is there."""
    if is_remote(path):  # where a folder cannot be renamed
        with _writing(path, RunError):
            runner.files.make_folder(path)
            before = _manifest_if_any(path, runner.files)
        grow_dataset(dataset, path, before, runner)
        return
    target = os.path.realpath(local_path(path))
    with _writing(path, RunError):
        staging = Path(_staging_folder(target))
        try:
            (staging / "new").mkdir()
            folder = "file://" * is_uri(path) + str(staging / "new")
            (staging / "new" / MANIFEST).write_bytes(_write(dataset, folder, "", runner))
            if os.path.exists(target):
                shutil.copymode(target, staging / "new")
                os.rename(target, staging / "old")
            os.rename(staging / "new", target)
        finally:
            if (staging / "old").exists() and not os.path.exists(target):
                os.rename(staging / "old", target)
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def growing(path: str, files: FileSystem) -> Iterator[bytes]:
    """A block in which no other run may add to a dataset on a disk. It gives the manifest."""
    with _writing(path, UsageError):
        folder = None if is_remote(path) else os.open(local_path(path), os.O_RDONLY)
    try:
        try:
            if folder is not None:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunError(f"another run is adding to {path}; wait for it") from None
        yield read_manifest(path, files)
    finally:
        if folder is not None:
            os.close(folder)


def grow_dataset(dataset: Dataset, path: str, before: bytes, runner: Runner) -> None:
    """Write the new files beside the old, which stay whole until the manifest is replaced.

    A store has no locks, so this gives way if the manifest is no longer the one from `before`.
    """
    files, folder, tag = runner.files, absolute(path), f".{os.urandom(4).hex()}"
    try:
        with _writing(path, RunError):
            manifest = _write(dataset, folder, tag, runner)
            if _manifest_if_any(folder, files) != before:
                raise RunError(f"another run has changed {path} meanwhile; run this one again")
            with files.whole(f"{folder}/{MANIFEST}") as file:
                file.write(manifest)
    finally:
        with suppress(OSError):
            now = _manifest_if_any(folder, files)
            for name in filter(_is_own, files.names(folder)):
                quoted = f'"{name}"'.encode()
                may_be_anothers = is_remote(path) and tag not in name and quoted not in before
                if name != MANIFEST and quoted not in now and not may_be_anothers:
                    files.delete(f"{folder}/{name}")


def _manifest_if_any(path: str, files: FileSystem) -> bytes:
    return read_manifest(path, files) if is_dataset(path, files) else b""


def _write(dataset: Dataset, folder: str, tag: str, runner: Runner) -> bytes:
    """Write all but the manifest, and return that. New files have the tag in their names."""

    def copy_all(parts: list[LinePart], stem: str) -> list[dict[str, Any]]:
        errands = [
            partial(_store, part, folder, f"{stem}-{number:05}{tag}")
            for number, part in enumerate(parts)
        ]
        size_bytes = sum(part.size_bytes for part in parts) * runner.reaches(folder)
        return runner.submit_all(errands, size_bytes)

    more = {"identity": dataset.identities.to_arrow()} if dataset.identities else {}
    batch = batch_of(name=dataset.names.to_arrow(), count=dataset.counts, **more)
    items = write_part(runner.files, f"{folder}/items{tag}.arrows", batch)
    manifest = {
        "version": VERSION,
        **dataset.origin._asdict(),
        "items": _entry(items, items.path, checksum(runner.files, items.path)),
        "parts": copy_all(dataset.parts, "part"),
        "lengths": sorted(dataset.lengths.items()),
    }
    if table := dataset.table:
        manifest["table"] = table.attributes.to_json() | {"parts": copy_all(table.parts, "table")}
    return orjson.dumps(manifest, option=orjson.OPT_INDENT_2) + b"\n"


def _store(part: LinePart, folder: str, stem: str, workspace: Workspace) -> dict[str, Any]:
    """Copy a part's files, unless they are in the folder already, and return its entry."""
    files = workspace.files
    entry: dict[str, Any] = dict.fromkeys(("lines", "ids"))
    known = dict(zip(entry, part.checksums, strict=False))
    for role, file, suffix in (("lines", part.lines, ""), ("ids", part.ids, ".ids")):
        if file is None:
            continue
        is_there = os.path.dirname(file.path) == folder
        path = file.path if is_there else f"{folder}/{stem}{suffix}.arrows"
        with nullcontext() if is_there else files.whole(path) as copy:
            entry[role] = _entry(file, path, checksum(files, file.path, known.get(role), copy))
    return entry


def _entry(part: Part, path: str, crc32: int) -> dict[str, Any]:
    name = os.path.basename(path)
    return {"file": name, "records": part.records, "bytes": part.size_bytes, "crc32": crc32}


def _is_own(name: str) -> bool:
    """Whether it is a dataset's file, or one that a killed run was writing."""
    return bool(_OWN_FILE.fullmatch(re.sub(r"(\.[0-9a-f]{8})?\.partial$", "", name)))


def _staging_folder(path: str) -> str:
    parent = os.path.dirname(os.path.realpath(local_path(path)))
    return tempfile.mkdtemp(".partial", ".mrtool-", parent)


@contextmanager
def _writing(path: str, kind: type[MrtoolError]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(kind, path, cause_of(error)) from error
