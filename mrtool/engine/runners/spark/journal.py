"""How executors tell the driver of their tasks.

An accumulator reaches the driver only when a Spark task has succeeded. So one that takes long, or
fails, also leaves pages in a folder in scratch, which needs no port to be opened. Others may be
able to write there, so a page is signed with a key that only the job has.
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

from mrtool.engine.events import Phase
from mrtool.engine.runners.tasks import Message
from mrtool.engine.storage.files import FileSystem

_SIGNATURE_BYTES = 32


class SparkAttempt(NamedTuple):
    """One of Spark's tasks, which runs one or more of ours."""

    serial: int
    """Rises through the application."""
    phase: Phase
    partition: int
    retries: int
    worker: str


class JournalPage(NamedTuple):
    attempt: SparkAttempt
    number: int
    entries: list[tuple[int, Message | None]]
    """Each is about the task of that index. None is its start."""


class _Pages:
    """What Spark needs to know of an accumulator."""

    def zero(self, value: deque[JournalPage]) -> deque[JournalPage]:
        return deque()

    def addInPlace(self, pages: deque[JournalPage], more: deque[JournalPage]) -> deque[JournalPage]:  # noqa: N802
        pages.extend(more)
        return pages


@dataclass(frozen=True)
class Journal:
    files: FileSystem
    folder: str
    interval_seconds: float
    key: bytes
    accumulator: Any

    @classmethod
    def new(
        cls, context: Any, files: FileSystem, folder: str, interval_seconds: float
    ) -> "Journal":
        files.make_folder(folder)
        accumulator = context.accumulator(deque(), _Pages())
        return cls(files, folder, interval_seconds, os.urandom(32), accumulator)

    def signature(self, content: bytes) -> bytes:
        return hmac.digest(self.key, content, "sha256")


class JournalWriter:
    """An attempt's end of the journal."""

    def __init__(self, journal: Journal, attempt: SparkAttempt) -> None:
        self._journal, self._page = journal, JournalPage(attempt, 0, [])
        self._lock = threading.Lock()

    def add(self, index: int, message: Message | None) -> None:
        with self._lock:
            self._page.entries.append((index, message))

    def flush(self) -> None:
        journal = self._journal
        with self._lock:
            attempt, number, entries = self._page
            if entries:
                content = cloudpickle.dumps(self._page)
                with journal.files.whole(f"{journal.folder}/{attempt.serial}.{number}") as file:
                    file.write(journal.signature(content) + content)
                self._page = JournalPage(attempt, number + 1, [])

    @contextmanager
    def kept_up(self) -> Iterator[None]:
        has_ended = threading.Event()

        def keep_up() -> None:
            while not has_ended.wait(self._journal.interval_seconds):
                with suppress(OSError):  # the entries are kept for the next page
                    self.flush()

        thread = threading.Thread(target=keep_up, daemon=True)
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()
        self._journal.accumulator.add(deque([self._page]))


class JournalReader:
    """The driver's end. It gives each attempt's pages in order, and earlier attempts first."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._held: dict[tuple[int, int], JournalPage] = {}
        self._next: Counter[int] = Counter()

    def pages(self, *, lists_folder: bool) -> Iterator[JournalPage]:
        arrived = self._journal.accumulator.value
        for page in [arrived.popleft() for _ in range(len(arrived))]:
            self._held[page.attempt.serial, page.number] = page
            lists_folder |= page.number > self._next[page.attempt.serial]
        for page in self._stored() if lists_folder else ():
            self._held[page.attempt.serial, page.number] = page
        for serial, number in sorted(self._held):
            if number == self._next[serial]:
                self._next[serial] += 1
                yield self._held.pop((serial, number))

    def _stored(self) -> Iterator[JournalPage]:
        journal = self._journal
        for name in journal.files.names(journal.folder):
            if not name.endswith(".partial"):
                path = f"{journal.folder}/{name}"
                signed = b"".join(journal.files.chunks(path))
                journal.files.delete(path)
                signature, content = signed[:_SIGNATURE_BYTES], signed[_SIGNATURE_BYTES:]
                if hmac.compare_digest(signature, journal.signature(content)):
                    yield pickle.loads(content)
