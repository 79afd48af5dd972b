"""How a command's last job gets to its output: through the driver, or straight from scratch.

Tasks have encoded their own results. For a stream or a file on the driver's disk, the driver joins
them as they come. For a URI one errand joins them, and for a folder each part is an errand. A
report is small and needs the run's totals, so the driver writes it wherever it goes.
"""

import errno
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any, Self, TypeAlias

import pyarrow as pa

from mrtool.engine import Part, Runner
from mrtool.engine.runners import Flow
from mrtool.engine.storage.files import cause_of
from mrtool.engine.storage.locations import absolute, is_remote, is_uri
from mrtool.engine.workspace import RemoteCall, Workspace
from mrtool.errors import RunError, UsageError, unwritable
from mrtool.output.destination import Destination, check_writable, compression_suffix

Chunks: TypeAlias = Callable[[Iterable[pa.RecordBatch]], Iterator[bytes | memoryview]]
"""From encoded batches in order, to the bytes of a whole file."""
Source: TypeAlias = Callable[[Flow[Any]], Generator[Any]]
_PART_BYTES = 64 << 20
_SUFFIXES = {"table": "txt", "fimi": "dat"}


class Delivery:
    """Opened before the work, so that a bad path is refused at once. Use it in a `with` block."""

    def __init__(self, path: str, format_name: str, runner: Runner) -> None:
        self._path, self._runner = path, runner
        self._suffix = _SUFFIXES.get(format_name, format_name) + compression_suffix(path)
        self._is_folder = path.endswith("/")
        self._destination: Destination | None = None
        if self._is_folder:
            self._check_folder()
        elif is_uri(path) and format_name != "html":
            check_writable(path, runner.files)
        else:
            self._destination = Destination(path, runner.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._destination:
            self._destination.__exit__(kind, error, trace)

    def deliver(self, source: Source, chunks: Chunks) -> None:
        """Run the job, and give the output its name."""
        runner = self._runner
        if self._destination:
            with closing(source(runner.stream)) as encoded:
                self._destination.write(chunks(encoded))
            self._destination.finish()
            return
        parts: list[Part] = list(source(lambda job, splits: runner.run(job, splits).parts()))
        if self._is_folder:
            self._fill_folder(parts, chunks)
        else:
            runner.submit(partial(_join, parts, chunks, self._path), parts)

    def _check_folder(self) -> None:
        files, path = self._runner.files, self._path
        try:
            if (kind := files.kind(path.rstrip("/") or path)) == "file" or (
                kind and files.names(path)
            ):
                raise UsageError(f"{path} is not empty; give -o a new folder for the parts")
            if not kind and not is_uri(path) and not files.kind(os.path.dirname(absolute(path))):
                raise OSError(errno.ENOENT, "")
            if is_remote(path):
                files.try_writing(absolute(path))
        except OSError as error:
            raise unwritable(UsageError, path, cause_of(error)) from error

    def _fill_folder(self, parts: list[Part], chunks: Chunks) -> None:
        """`_SUCCESS` comes last, as in Hadoop, since no store can show many files at once."""
        runner, folder = self._runner, absolute(self._path)
        paths, was_there = [], runner.files.kind(folder)
        errands: list[RemoteCall[None]] = []
        for number, some in enumerate(_in_files(parts)):
            paths.append(f"{folder}/part-{number:05}.{self._suffix}")
            errands.append(partial(_join, some, chunks, paths[-1]))
        size_bytes = sum(part.size_bytes for part in parts) * runner.reaches(self._path)
        try:
            runner.files.make_folder(folder)
            runner.submit_all(errands, size_bytes)
            runner.files.create(f"{folder}/_SUCCESS").close()
        except BaseException as error:
            with suppress(OSError):
                for path in paths if was_there else [folder]:
                    runner.files.delete_all(path)
            if isinstance(error, OSError):
                raise unwritable(RunError, self._path, cause_of(error)) from error
            raise


def _in_files(parts: list[Part]) -> list[list[Part]]:
    """Small parts share a file. With none there is still one, which shows the columns."""
    files: list[list[Part]] = [[]]
    size_bytes = 0
    for part in parts:
        if size_bytes >= _PART_BYTES:
            files.append([])
            size_bytes = 0
        files[-1].append(part)
        size_bytes += part.size_bytes
    return files


def _join(parts: list[Part], chunks: Chunks, path: str, workspace: Workspace) -> None:
    with Destination(path, workspace.files) as destination:
        destination.write(chunks(one for part in parts for one in part.batches(workspace.files)))
