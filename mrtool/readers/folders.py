"""What a folder says about its files: which hold a table's rows, and what else those rows hold."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

import orjson

from mrtool.dataset.store import MANIFEST, is_dataset
from mrtool.dataset.validation import damage_error
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_uri
from mrtool.errors import InputError

_PARTITION = re.compile(r"([^=?]+)=(.*)", re.DOTALL)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_DATABASE_LOG = re.compile(r"(.+)(?:-wal|-shm|-journal|\.wal)")
_DATASET_ITEMS = re.compile(r"items(\.\w+)*\.arrows")
_DATASET_PART = re.compile(r"(part|table)-\d+(\.\w+)*\.arrows")
_DELTA_LOG = "_delta_log"
_DELTA_LOG_FILE = re.compile(r"(\d{20})\.(json$|checkpoint)")
# Each of these either leaves the rows as they are stored, or is checked where it is used.
_KNOWN_DELTA_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
}


def partition_values(paths: Sequence[str], given: Sequence[str]) -> list[dict[str, str]]:
    """Return the columns that each file has from its folders. All get the same keys.

    The folders that all paths `given` by the user have in common give no column.

    >>> partition_values(["/y=1/m=5/a", "/y=1/m=a%2Fb/a"], given=["/y=1"])
    [{'m': '5'}, {'m': 'a/b'}]
    """
    levels = zip(*(_spell_out(path).split("/") for path in given), strict=False)
    common = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    found = []
    for path in paths:
        matches = filter(None, map(_PARTITION.fullmatch, _spell_out(path).split("/")[common:-1]))
        found.append({unquote(one[1]): unquote(one[2]) for one in matches})
    keys = dict.fromkeys(key for values in found for key in values)
    return [
        {key: "" if values.get(key) == _NULL_PARTITION else values.get(key, "") for key in keys}
        for values in found
    ]


def _spell_out(path: str) -> str:
    """Return a path from the root. Links are not followed, since their own names count."""
    return (path if is_uri(path) else os.path.abspath(path)).rstrip("/")


def walk(path: str, files: FileSystem) -> Iterator[str]:
    """Yield the files and datasets at or below a path, in name order."""
    if files.kind(path) != "folder" or is_dataset(path, files):
        yield path
        return
    names = files.names(path)
    if _DELTA_LOG in names:
        yield from (os.path.join(path, name) for name in _live_files(path, files))
        return
    _reject_other_tables(path, names, files)
    for name in names:
        if (log := _DATABASE_LOG.fullmatch(name)) and log[1] in names:
            continue
        # Such as .DS_Store, Hadoop's _SUCCESS, and the lock beside a workbook that is open.
        if not name.startswith((".", "_", "~$")) or re.match(r"_[^=]*=", name):
            yield from walk(os.path.join(path, name), files)


def reject_parts_of_tables(paths: Sequence[str], files: FileSystem) -> None:
    """Refuse a partition of a Delta table, or a glob of its files, as either passes by its log."""
    if len(paths) == 1 and files.kind(paths[0]) == "file":
        return
    for folder in dict.fromkeys(os.path.dirname(_spell_out(path)) for path in paths):
        while _PARTITION.fullmatch(os.path.basename(folder)):
            folder = os.path.dirname(folder)
        with suppress(OSError):  # a store may grant access only to what was named
            if files.kind(os.path.join(folder, _DELTA_LOG)) == "folder":
                raise InputError(
                    f"the input is part of the Delta table {folder}, whose files may hold deleted "
                    "rows; give that folder, and choose among its rows with --rows"
                )


def _reject_other_tables(folder: str, names: list[str], files: FileSystem) -> None:
    if any(map(_DATASET_ITEMS.fullmatch, names)) and any(map(_DATASET_PART.fullmatch, names)):
        raise damage_error(folder, f"{MANIFEST} is missing")
    if ".hoodie" in names:
        raise _table_error(folder, "a Hudi table")
    metadata = os.path.join(folder, "metadata")
    has_metadata = "metadata" in names and files.kind(metadata) == "folder"
    if has_metadata and any(".metadata.json" in name for name in files.names(metadata)):
        raise _table_error(folder, "an Iceberg table")


def _table_error(folder: str, what: str) -> InputError:
    return InputError(
        f"{folder} is {what}, so its files alone do not show its current rows; export it to plain "
        "Parquet, or load it with its own library or with Spark, and pass the data frame"
    )


def _live_files(table: str, files: FileSystem) -> list[str]:
    """Return the files of a Delta table's latest version, relative to its folder."""
    live: dict[str, Any] = {}
    try:
        for actions in _read_commits(table, files):
            for action in actions:
                if feature := _unsupported_feature(action):
                    raise _table_error(table, f"a Delta table with {feature}")
                if "remove" in action:
                    live.pop(unquote(action["remove"]["path"]), None)
            # A commit may remove a file and add it again, in either order.
            live |= {unquote(one["add"]["path"]): one["add"] for one in actions if "add" in one}
        for name, added in live.items():
            if added.get("deletionVector"):
                raise _table_error(table, "a Delta table with deletion vectors")
            if re.search(r"^/|^\w+:/|(^|/)\.\./", name):
                raise _table_error(table, "a Delta table with files outside its folder")
            if name.count("=") < len(added.get("partitionValues") or ()):
                raise _table_error(table, "a Delta table whose partitions are not folders")
    except (orjson.JSONDecodeError, LookupError, TypeError, AttributeError) as error:
        raise _table_error(table, "a Delta table with a damaged log") from error
    if not live:
        raise InputError(f"{table} is a Delta table with no rows; check the path")
    return sorted(live)


def _read_commits(table: str, files: FileSystem) -> Iterator[list[Any]]:
    """Yield the actions of each commit. A checkpoint adds nothing while all of those are there."""
    log = os.path.join(table, _DELTA_LOG)
    entries = list(filter(None, map(_DELTA_LOG_FILE.match, files.names(log))))
    commits = [entry for entry in entries if entry[2] == "json"]
    if not commits or len(commits) != int(entries[-1][1]) + 1:
        raise _table_error(table, "a Delta table with commits that only a checkpoint can hold")
    for commit in commits:
        lines = b"".join(files.chunks(os.path.join(log, commit.string))).splitlines()
        yield [orjson.loads(line) for line in lines if line.strip()]


def _unsupported_feature(action: dict[str, Any]) -> str | None:
    settings = action.get("metaData", {}).get("configuration") or {}
    if settings.get("delta.columnMapping.mode", "none") != "none":
        return "column mapping"
    features = set(action.get("protocol", {}).get("readerFeatures") or ())
    return min((f"the feature {name}" for name in features - _KNOWN_DELTA_FEATURES), default=None)
