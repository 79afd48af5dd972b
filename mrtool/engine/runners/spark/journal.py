"""The journal, through which executors tell the driver about their tasks.

An attempt collects entries on numbered *pages*. Its last page travels in a Spark accumulator, which
is quick, but reaches the driver only if the attempt succeeds. So an attempt that takes long, or
fails, also writes pages to a folder in scratch, which needs no port to be opened.

Pages are pickled, and others may be able to write to scratch. So a stored page is signed with a key
that only the job has, and is ignored if its signature is wrong.
"""

import hmac
import os
import pickle
import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import cloudpickle

from mrtool.atomic import is_temporary
from mrtool.engine.events import Phase
from mrtool.engine.runners.tasks import TaskMessage
from mrtool.engine.storage.files import FileSystem

_KEY_BYTES = 32
_SIGNATURE_BYTES = 32


class SparkAttempt(NamedTuple):
    """An attempt at one of Spark's tasks, which runs one or more of the engine's."""

    attempt_id: int
    """It is unique in the application, and higher for later attempts."""
    phase: Phase
    partition: int
    retries: int
    """The number of earlier attempts at this partition."""
    worker: str
    """The host and process."""


class JournalEntry(NamedTuple):
    """A message about one of the engine's tasks. None means that the task has started."""

    task_index: int
    message: TaskMessage | None


class JournalPage(NamedTuple):
    """Consecutive entries of one attempt. Its pages are numbered from 0."""

    attempt: SparkAttempt
    number: int
    entries: list[JournalEntry]


class _PageAccumulatorParam:
    """Tells Spark how to gather pages. It has the interface of `pyspark.AccumulatorParam`."""

    def zero(self, value: deque[JournalPage]) -> deque[JournalPage]:
        return deque()

    def addInPlace(self, pages: deque[JournalPage], more: deque[JournalPage]) -> deque[JournalPage]:  # noqa: N802
        pages.extend(more)
        return pages


@dataclass(frozen=True)
class Journal:
    """What the two ends of one job's journal share. It is sent to the executors."""

    files: FileSystem
    folder: str
    interval_seconds: float
    key: bytes
    accumulator: Any

    @classmethod
    def create(
        cls, context: Any, files: FileSystem, folder: str, interval_seconds: float
    ) -> "Journal":
        """Start a journal whose writers store a page every `interval_seconds`."""
        files.make_folder(folder)
        accumulator = context.accumulator(deque(), _PageAccumulatorParam())
        return cls(files, folder, interval_seconds, os.urandom(_KEY_BYTES), accumulator)

    def signature(self, content: bytes) -> bytes:
        """Return the HMAC of a pickled page."""
        return hmac.digest(self.key, content, "sha256")


class JournalWriter:
    """An attempt's end of the journal. Its methods may be called from any thread."""

    def __init__(self, journal: Journal, attempt: SparkAttempt) -> None:
        self._journal = journal
        self._page = JournalPage(attempt, number=0, entries=[])
        self._lock = threading.Lock()

    def add_start(self, task_index: int) -> None:
        """Note that a task has started."""
        self.add(task_index, None)

    def add(self, task_index: int, message: TaskMessage | None) -> None:
        """Add an entry to the current page."""
        with self._lock:
            self._page.entries.append(JournalEntry(task_index, message))

    def flush(self) -> None:
        """Store the current page in scratch, unless it is empty, and begin the next."""
        with self._lock:
            page = self._page
            if not page.entries:
                return
            content = cloudpickle.dumps(page)
            path = f"{self._journal.folder}/{page.attempt.attempt_id}.{page.number}"
            with self._journal.files.create_atomically(path) as file:
                file.write(self._journal.signature(content) + content)
            self._page = JournalPage(page.attempt, page.number + 1, entries=[])

    @contextmanager
    def flushing_periodically(self) -> Iterator[None]:
        """Flush on a thread during the block, and if it succeeds accumulate the last page."""
        has_ended = threading.Event()

        def flush_until_ended() -> None:
            while not has_ended.wait(self._journal.interval_seconds):
                with suppress(OSError):  # the entries are kept for the next try
                    self.flush()

        thread = threading.Thread(target=flush_until_ended, daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()
        self._journal.accumulator.add(deque([self._page]))


class JournalReader:
    """The driver's end of the journal."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._unread: dict[tuple[int, int], JournalPage] = {}  # by attempt id and number
        self._next_number: Counter[int] = Counter()  # by attempt id

    def new_pages(self, *, list_folder: bool) -> Iterator[JournalPage]:
        """Yield the pages that have arrived: each attempt's in order, and earlier attempts first.

        The folder is listed if `list_folder` is set, or if an accumulated page follows stored ones.
        """
        accumulated = self._journal.accumulator.value
        while accumulated:  # Spark's thread may be adding to the other end
            page = accumulated.popleft()
            self._unread[page.attempt.attempt_id, page.number] = page
            if page.number > self._next_number[page.attempt.attempt_id]:
                list_folder = True
        if list_folder:
            for page in self._take_stored_pages():
                self._unread[page.attempt.attempt_id, page.number] = page
        for attempt_id, number in sorted(self._unread):
            if number == self._next_number[attempt_id]:
                self._next_number[attempt_id] += 1
                yield self._unread.pop((attempt_id, number))

    def _take_stored_pages(self) -> Iterator[JournalPage]:
        """Yield the genuine pages in the folder, and delete every file that has been read."""
        journal = self._journal
        for name in journal.files.names(journal.folder):
            if is_temporary(name):
                continue
            path = f"{journal.folder}/{name}"
            signed = b"".join(journal.files.chunks(path))
            journal.files.delete(path)
            signature = signed[:_SIGNATURE_BYTES]
            content = signed[_SIGNATURE_BYTES:]
            if hmac.compare_digest(signature, journal.signature(content)):
                yield pickle.loads(content)
