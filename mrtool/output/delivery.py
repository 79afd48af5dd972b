"""Getting the output of a command's last job into a file, a pipe, a URI or a folder of parts.

The tasks have already encoded their own results, which only need joining in order:

- For a pipe or a file on the driver's disk, the driver joins them as they come.
- For a URI, one remote call joins them, so that they need not pass through the driver.
- For a folder, each part file is written by a remote call of its own.

A report or a workbook is bounded and needs the run's totals, so the driver always writes it.
"""

import errno
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from functools import partial
from typing import Any, Self, TypeAlias

import pyarrow as pa

from mrtool.engine import Part, Runner
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.storage.files import describe_os_error
from mrtool.engine.storage.locations import absolute, is_remote, is_uri
from mrtool.engine.workspace import RemoteCall, Workspace
from mrtool.errors import RunError, UsageError, unwritable
from mrtool.output.destination import Destination, check_writable, compression_suffix
from mrtool.output.formats import Output

_JoinBatches: TypeAlias = Callable[[Iterable[pa.RecordBatch]], Iterator[bytes | memoryview]]
"""It takes encoded batches in order, and yields the bytes of a whole file."""
_LastJob: TypeAlias = Callable[[FinalJobRunner[Any]], Generator[Any]]
"""It runs a job through the function that it is given, and yields what that gives."""
_PART_BYTES = 64 << 20
_SUFFIXES = {"table": "txt", "fimi": "dat"}


class Delivery:
    """A job's output. Open it in a `with` block before the work, to refuse a bad path early."""

    def __init__(self, path: str, format_name: str, runner: Runner) -> None:
        self.format = format_name
        self.scratch = runner.settings.scratch
        self._path = path
        self._runner = runner
        self._suffix = _SUFFIXES.get(format_name, format_name) + compression_suffix(path)
        self._is_folder = path.endswith("/")
        self._destination: Destination | None = None
        if self._is_folder:
            self._check_folder()
        elif is_uri(path) and format_name not in ("html", "xlsx"):
            check_writable(path, runner.files)
        else:
            self._destination = Destination(path, runner.files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self._destination:
            self._destination.__exit__(kind, error, trace)

    def deliver(self, last_job: _LastJob, chunks: _JoinBatches) -> None:
        """Run the job, and give the output its name."""
        runner = self._runner
        if self._destination:
            with closing(last_job(runner.stream)) as encoded:
                self._destination.write(chunks(encoded))
            self._destination.finish()
            return
        parts: list[Part] = list(last_job(lambda job, splits: runner.run(job, splits).parts()))
        if self._is_folder:
            self._fill_folder(parts, chunks)
        else:
            runner.submit(partial(_join, parts, chunks, self._path), parts)

    def _check_folder(self) -> None:
        files, path = self._runner.files, self._path
        try:
            kind = files.kind(path.rstrip("/") or path)
            if kind == "file" or (kind == "folder" and files.names(path)):
                raise UsageError(f"{path} is not empty; give -o a new folder for the parts")
            if not kind and not is_uri(path) and not files.kind(os.path.dirname(absolute(path))):
                raise OSError(errno.ENOENT, "")
            if is_remote(path):
                files.check_writable(absolute(path))
        except OSError as error:
            raise unwritable(UsageError, path, describe_os_error(error)) from error

    def _fill_folder(self, parts: list[Part], chunks: _JoinBatches) -> None:
        """Write the parts, and then `_SUCCESS` as Hadoop does, since they cannot appear at once."""
        runner = self._runner
        folder = absolute(self._path)
        folder_existed = runner.files.kind(folder) is not None
        paths: list[str] = []
        calls: list[RemoteCall[None]] = []
        for number, group in enumerate(_group_into_files(parts)):
            paths.append(f"{folder}/part-{number:05}.{self._suffix}")
            calls.append(partial(_join, group, chunks, paths[-1]))
        # A size of 0 keeps the calls in the driver, for a folder that the executors cannot reach.
        size_bytes = (
            sum(part.size_bytes for part in parts) if runner.tasks_can_reach(self._path) else 0
        )
        try:
            runner.files.make_folder(folder)
            runner.submit_all(calls, size_bytes)
            runner.files.create(f"{folder}/_SUCCESS").close()
        except BaseException as error:
            with suppress(OSError):
                for path in paths if folder_existed else [folder]:
                    runner.files.delete_all(path)
            if isinstance(error, OSError):
                raise unwritable(RunError, self._path, describe_os_error(error)) from error
            raise


def _group_into_files(parts: list[Part]) -> list[list[Part]]:
    """Let small parts share a file. With no parts there is still one file, for the header."""
    files: list[list[Part]] = [[]]
    size_bytes = 0
    for part in parts:
        if size_bytes >= _PART_BYTES:
            files.append([])
            size_bytes = 0
        files[-1].append(part)
        size_bytes += part.size_bytes
    return files


def _join(parts: list[Part], chunks: _JoinBatches, path: str, workspace: Workspace) -> None:
    with Destination(path, workspace.files) as destination:
        destination.write(chunks(one for part in parts for one in part.batches(workspace.files)))


def open_delivery(output: Output | None, runner: Runner) -> AbstractContextManager[Delivery | None]:
    """Open an output that is optional. With none, the `with` block gets None."""
    return nullcontext() if output is None else Delivery(output.path, output.format, runner)
