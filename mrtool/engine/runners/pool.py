"""Worker processes, each on its own pipe, so that a death is pinned on one task."""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

import cloudpickle
import pyarrow as pa

from mrtool.engine.runners.tasks import JobSpec, Message, TaskFailure, TaskRunner, TaskSpec

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_HIDING = threading.Lock()  # or a second thread would put back the first one's stand-in


@dataclass
class _Worker:
    process: BaseProcess
    connection: Connection
    job: JobSpec | None = None


def can_fork() -> bool:
    """Forking starts a worker at once, but is safe only while this process has one thread."""
    return os.path.isdir("/proc/self/task") and len(os.listdir("/proc/self/task")) == 1


class Pool:
    """Workers by number. Each starts when it is first given a task.

    If the driver is killed, they remove the `scratch` folder and exit.
    """

    def __init__(self, scratch: str | None) -> None:
        self._scratch = scratch
        self._workers: dict[int, _Worker] = {}

    def __len__(self) -> int:
        return len(self._workers)

    def submit(self, number: int, job: JobSpec, task: TaskSpec) -> None:
        """Give an idle worker a task."""
        if number not in self._workers:
            self._start(number)
        worker = self._workers[number]
        request = cloudpickle.dumps((None if worker.job is job else job, task))
        worker.job = job
        with suppress(ConnectionError):  # `receive` reports the death
            worker.connection.send_bytes(request)

    def receive(self, busy: list[int], timeout_seconds: float | None) -> list[tuple[int, Message]]:
        """A message from each busy worker that has one. A dead worker's is a failure."""
        numbers = {self._workers[number].connection: number for number in busy}
        ready = wait(list(numbers), timeout_seconds)
        return [(numbers[one], self._read(numbers[one])) for one in numbers if one in ready]

    def release(self) -> None:
        """Have the workers, all idle, free what they kept for the last job."""
        for worker in self._workers.values():
            if worker.job is not None:
                worker.job = None
                with suppress(ConnectionError):
                    worker.connection.send((None, None))

    def stop(self, numbers: list[int] | None = None) -> None:
        """Kill some workers, or all. They hold nothing but scratch files."""
        chosen = list(self._workers) if numbers is None else numbers
        workers = [self._workers.pop(number) for number in chosen if number in self._workers]
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.process.join()
            worker.connection.close()

    def _read(self, number: int) -> Message:
        worker = self._workers[number]
        try:
            message: Message = worker.connection.recv()
        except (EOFError, OSError):
            worker.process.join(1)
            self.stop([number])
            code = worker.process.exitcode or 0
            ending = f"signal {-code}" if code < 0 else f"exit status {code}"
            return TaskFailure(f"its worker died with {ending}")
        return message

    def _start(self, number: int) -> None:
        context = (
            multiprocessing.get_context("fork")
            if can_fork()
            else multiprocessing.get_context("spawn")
        )
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, number, self._scratch), daemon=True)
        with _stop_signals_held(), _main_module_hidden():
            process.start()
            self._workers[number] = _Worker(process, ours)
        theirs.close()


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep a spawned worker from running the user's script again. Jobs travel by cloudpickle."""
    with _HIDING:
        main = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


@contextmanager
def _stop_signals_held() -> Iterator[None]:
    """A worker inherits the mask, so Ctrl-C cannot reach it before it has set its own actions."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(connection: Connection, number: int, scratch: str | None) -> None:
    """A worker's life: run tasks until the driver kills it or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own holds on to what is freed
    watcher = threading.Thread(target=_exit_with_driver, args=(scratch,), daemon=True)
    watcher.start()
    with suppress(EOFError, ConnectionError):
        while True:
            job, task = connection.recv()
            if job is not None:
                runner = TaskRunner(job, number, connection.send)
            if task is None:
                runner.release()
            else:
                connection.send(runner.attempt(task))
    watcher.join()


def _exit_with_driver(scratch: str | None) -> None:
    driver = multiprocessing.parent_process()
    assert driver is not None
    driver.join()
    if scratch:
        # Moving the folder first keeps tasks that are still running from adding to it.
        with suppress(OSError):
            os.rename(scratch, f"{scratch}.orphan")
        shutil.rmtree(f"{scratch}.orphan", ignore_errors=True)
    os._exit(1)
