"""Saving a dataset, whole or not at all. docs/reference/datasets.md describes the folder.

There are two ways. On a disk, a new dataset is written to a temporary folder, which is then
renamed. To append, or on remote storage, where a folder cannot be renamed, the new files are
written in place beside the old, and replacing the manifest switches from one set to the other.
"""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from mrtool.atomic import StagedPath, is_temporary
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.store import MANIFEST, VERSION, is_dataset, read_manifest
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.validation import checked_chunks
from mrtool.engine import Part, Runner
from mrtool.engine.arrays import Array, batch_of, from_numpy
from mrtool.engine.parts import write_part
from mrtool.engine.storage.files import FileSystem, describe_os_error
from mrtool.engine.storage.locations import absolute, is_remote, is_uri, local_path
from mrtool.engine.workspace import Workspace
from mrtool.errors import MrtoolError, RunError, UsageError, unwritable

_DATASET_FILE = re.compile(
    rf"{re.escape(MANIFEST)}|(items|descriptions|(part|table)-\d+)(\.\w+)*\.arrows"
)
# An unfinished file is named as `StagedPath` names it, or, by older versions, after its target.
_UNFINISHED_STEM = re.compile(rf"\.mrtool-[0-9a-f]+|({_DATASET_FILE.pattern})(\.[0-9a-f]{{8}})?")


def check_target(path: str, files: FileSystem) -> None:
    """Refuse a path where saving would fail, or would destroy anything but a dataset."""
    with _report_write_errors(path, UsageError):
        if not _is_replaceable(path, files):
            raise UsageError(f"{path} exists and is not only a dataset; choose another path for -o")
        if is_remote(path):
            files.check_writable(absolute(path))
        else:
            with StagedPath(os.path.realpath(local_path(path))) as trial:
                os.mkdir(trial.path)


def save_dataset(dataset: Dataset, path: str, runner: Runner) -> None:
    """Write a dataset, and replace any that is at the path."""
    if is_remote(path):
        with _report_write_errors(path, RunError):
            runner.files.make_folder(path)
            old_manifest = _read_manifest_if_any(path, runner.files)
        save_in_place(dataset, path, old_manifest, runner)
        return
    target = os.path.realpath(local_path(path))
    with _report_write_errors(path, RunError), StagedPath(target) as staged:
        os.mkdir(staged.path)
        # A file:// URI says that the workers of a cluster can reach the folder too.
        folder = f"file://{staged.path}" if is_uri(path) else staged.path
        manifest = _write_files(dataset, folder, "", runner)
        Path(staged.path, MANIFEST).write_bytes(manifest)
        staged.commit()


@contextmanager
def lock_for_append(path: str, files: FileSystem) -> Iterator[bytes]:
    """Give a dataset's manifest, and keep other runs from appending until the block ends.

    Remote storage has no locks. There, `save_in_place` notices another run's change.
    """
    if is_remote(path):
        yield read_manifest(path, files)
        return
    with _report_write_errors(path, UsageError):
        descriptor = os.open(local_path(path), os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunError(f"another run is adding to {path}; wait for it") from None
        yield read_manifest(path, files)
    finally:
        os.close(descriptor)


def save_in_place(dataset: Dataset, path: str, old_manifest: bytes, runner: Runner) -> None:
    """Write the new files beside the old, which stay whole until the manifest is replaced.

    If the manifest is by then no longer `old_manifest`, another run has won, and this one fails.
    """
    files = runner.files
    folder = absolute(path)
    tag = f".{os.urandom(4).hex()}"
    try:
        with _report_write_errors(path, RunError):
            manifest = _write_files(dataset, folder, tag, runner)
            if _read_manifest_if_any(folder, files) != old_manifest:
                raise RunError(f"another run has changed {path} meanwhile; run this one again")
            with files.create_atomically(f"{folder}/{MANIFEST}") as file:
                file.write(manifest)
    finally:
        with suppress(OSError):
            _delete_unused_files(folder, tag, old_manifest, files)


def _delete_unused_files(folder: str, tag: str, old_manifest: bytes, files: FileSystem) -> None:
    """Delete the files of ours that the current manifest does not name."""
    manifest = _read_manifest_if_any(folder, files)
    for name in files.names(folder):
        if name == MANIFEST or not _is_own_file(name) or _names_file(manifest, name):
            continue
        # With no lock, a file that is neither this run's nor the old dataset's may be one that
        # another run is still saving.
        if is_remote(folder) and tag not in name and not _names_file(old_manifest, name):
            continue
        files.delete(f"{folder}/{name}")


def _names_file(manifest: bytes, name: str) -> bool:
    return f'"{name}"'.encode() in manifest


def _is_replaceable(path: str, files: FileSystem) -> bool:
    """Tell whether a path holds nothing, an empty folder, or a dataset and nothing else."""
    kind = files.kind(path)
    if kind != "folder":
        return kind is None
    names = files.names(path)
    if not names:
        return True
    if not all(_is_own_file(name) for name in names):
        return False
    # On remote storage, a killed run leaves its files with no manifest.
    return is_dataset(path, files) or is_remote(path)


def _is_own_file(name: str) -> bool:
    """Tell whether a name is that of a dataset's file, or of one that a killed run was writing.

    Such files get deleted, so a name that merely looks unfinished, like notes.partial, is not one.
    """
    if is_temporary(name):
        stem, _ = os.path.splitext(name)
        return _UNFINISHED_STEM.fullmatch(stem) is not None
    return _DATASET_FILE.fullmatch(name) is not None


def _read_manifest_if_any(path: str, files: FileSystem) -> bytes:
    return read_manifest(path, files) if is_dataset(path, files) else b""


def _write_files(dataset: Dataset, folder: str, tag: str, runner: Runner) -> bytes:
    """Write every file but the manifest, and return that. New files have `tag` in their names."""

    def write(stem: str, **columns: Array) -> dict[str, Any] | None:
        written = write_part(runner.files, f"{folder}/{stem}{tag}.arrows", batch_of(**columns))
        return _save_file(written, folder, stem, runner.files)

    items = {"name": dataset.names.to_arrow(), "count": from_numpy(dataset.counts)}
    if dataset.identities:
        items["identity"] = dataset.identities.to_arrow()
    manifest = {
        "version": VERSION,
        "plan": dataset.plan.to_json(),
        "items": write("items", **items),
        "parts": _save_parts(dataset.parts, folder, "part", tag, runner),
        "lengths": sorted(dataset.lengths.items()),
    }
    if dataset.descriptions is not None:
        codes, names, lines = dataset.descriptions
        manifest["descriptions"] = write(
            "descriptions", code=codes.to_arrow(), name=names.to_arrow(), lines=from_numpy(lines)
        )
    if dataset.table is not None:
        table_parts = _save_parts(dataset.table.parts, folder, "table", tag, runner)
        manifest["table"] = dataset.table.attributes.to_json() | {"parts": table_parts}
    return orjson.dumps(manifest, option=orjson.OPT_INDENT_2) + b"\n"


def _save_parts(
    parts: list[BasketPart], folder: str, prefix: str, tag: str, runner: Runner
) -> list[dict[str, Any]]:
    """Copy parts into the folder, and return their entries for the manifest."""
    calls = [
        partial(_save_part, part, folder, f"{prefix}-{number:05}{tag}")
        for number, part in enumerate(parts)
    ]
    # Small calls stay on the driver, so a size of 0 keeps them from workers that cannot write here.
    size_bytes = sum(part.size_bytes for part in parts) if runner.tasks_can_reach(folder) else 0
    return runner.submit_all(calls, size_bytes)


def _save_part(part: BasketPart, folder: str, stem: str, workspace: Workspace) -> dict[str, Any]:
    """Copy a part's files. In its entry, the data is called `lines` and the id map `ids`."""
    return {
        "lines": _save_file(part.data, folder, stem, workspace.files),
        "ids": _save_file(part.id_map, folder, f"{stem}.ids", workspace.files),
        "details": _save_file(part.details, folder, f"{stem}.details", workspace.files),
        "weight": part.total_weight,
    }


def _save_file(
    source: Part | None, folder: str, stem: str, files: FileSystem
) -> dict[str, Any] | None:
    """Copy any file into the folder unless it is there already. Either way it is read once."""
    if source is None:
        return None
    is_there = os.path.dirname(source.path) == folder
    name = os.path.basename(source.path) if is_there else f"{stem}.arrows"
    entry = {"file": name, "records": source.records, "bytes": source.size_bytes}
    with nullcontext() if is_there else files.create_atomically(f"{folder}/{name}") as copy:
        for chunk, crc32 in checked_chunks(source, files):
            entry["crc32"] = crc32
            if copy is not None:
                copy.write(chunk)
    return entry


@contextmanager
def _report_write_errors(path: str, error_type: type[MrtoolError]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(error_type, path, describe_os_error(error)) from error
