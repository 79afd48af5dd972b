"""Worker processes for the local runner.

Each worker has a pipe of its own and runs one task at a time, so when it dies the driver knows
which task was lost. `multiprocessing.Pool` cannot tell that.
"""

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
from typing import NamedTuple

import cloudpickle
import pyarrow as pa

from mrtool.engine.runners.tasks import JobSpec, TaskFailure, TaskMessage, TaskRunner, TaskSpec

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_MAIN_MODULE_LOCK = threading.Lock()  # or a second thread would put back the first one's stand-in


class _Request(NamedTuple):
    """What the driver sends to a worker."""

    new_job: JobSpec | None
    """None if the task belongs to the same job as the last."""
    task: TaskSpec | None
    """None asks the worker to free what it kept for the last job."""


@dataclass
class _Worker:
    process: BaseProcess
    connection: Connection
    job: JobSpec | None = None


def can_fork() -> bool:
    """Tell whether this process has only one thread, and so can safely fork its workers.

    Forking starts a worker at once, whereas a spawned one must import everything again.
    """
    return os.path.isdir("/proc/self/task") and len(os.listdir("/proc/self/task")) == 1


class WorkerPool:
    """Worker processes, known by number. Each starts when it is first given a task.

    If the driver is killed, they remove the `scratch` folder and exit.
    """

    def __init__(self, scratch: str | None) -> None:
        self._scratch = scratch
        self._workers: dict[int, _Worker] = {}

    @property
    def has_workers(self) -> bool:
        """Whether any worker has been started, and not stopped."""
        return bool(self._workers)

    def submit(self, number: int, job: JobSpec, task: TaskSpec) -> None:
        """Give an idle worker a task."""
        if number not in self._workers:
            self._start(number)
        worker = self._workers[number]
        request = cloudpickle.dumps(_Request(None if worker.job is job else job, task))
        worker.job = job
        with suppress(ConnectionError):  # `receive` reports the death
            worker.connection.send_bytes(request)

    def receive(
        self, busy: list[int], timeout_seconds: float | None
    ) -> list[tuple[int, TaskMessage]]:
        """Wait for some workers, and return the number and next message of each that has one.

        A worker that has died gives a `TaskFailure`.
        """
        connections = {number: self._workers[number].connection for number in busy}
        ready = wait(list(connections.values()), timeout_seconds)
        return [(number, self._read(number)) for number in busy if connections[number] in ready]

    def release(self) -> None:
        """Have the workers, which must be idle, free what they kept for the last job."""
        for worker in self._workers.values():
            if worker.job is not None:
                worker.job = None
                with suppress(ConnectionError):
                    worker.connection.send(_Request(new_job=None, task=None))

    def stop(self, numbers: list[int] | None = None) -> None:
        """Kill some workers, or all. That is safe, as they write nothing but scratch files."""
        if numbers is None:
            numbers = list(self._workers)
        workers = [self._workers.pop(number) for number in numbers if number in self._workers]
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.process.join()
            worker.connection.close()

    def _read(self, number: int) -> TaskMessage:
        worker = self._workers[number]
        try:
            message: TaskMessage = worker.connection.recv()
        except (EOFError, OSError):
            worker.process.join(timeout=1)  # to learn how it ended, before it is killed
            self.stop([number])
            code = worker.process.exitcode or 0
            ending = f"signal {-code}" if code < 0 else f"exit status {code}"
            return TaskFailure(f"its worker died with {ending}")
        return message

    def _start(self, number: int) -> None:
        # mypy knows the type of a context only from a literal name.
        context = (
            multiprocessing.get_context("fork")
            if can_fork()
            else multiprocessing.get_context("spawn")
        )
        driver_end, worker_end = context.Pipe()
        process = context.Process(
            target=_worker_main, args=(worker_end, number, self._scratch), daemon=True
        )
        with _stop_signals_blocked(), _main_module_hidden():
            process.start()
            self._workers[number] = _Worker(process, driver_end)
        worker_end.close()


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep a spawned worker from running the user's script again. Jobs travel by cloudpickle."""
    with _MAIN_MODULE_LOCK:
        main = sys.modules["__main__"]
        sys.modules["__main__"] = types.ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


@contextmanager
def _stop_signals_blocked() -> Iterator[None]:
    """Keep Ctrl-C from a new worker, which inherits the mask, until it has set its own handlers."""
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _worker_main(connection: Connection, number: int, scratch: str | None) -> None:
    """Run tasks until the driver kills this process or dies."""
    # A terminal sends these two to every process of the run. The driver stops the workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own holds on to what is freed
    watcher = threading.Thread(target=_exit_with_driver, args=(scratch,), daemon=True)
    watcher.start()
    with suppress(EOFError, ConnectionError):
        while True:
            request: _Request = connection.recv()
            if request.new_job is not None:
                runner = TaskRunner(request.new_job, number, connection.send)
            if request.task is None:
                runner.release()
            else:
                connection.send(runner.attempt(request.task))
    watcher.join()


def _exit_with_driver(scratch: str | None) -> None:
    """Wait for the driver to die, and then remove its scratch folder and end this process."""
    driver = multiprocessing.parent_process()
    assert driver is not None
    driver.join()
    if scratch:
        # Moving the folder first keeps tasks that are still running from adding to it.
        orphan = f"{scratch}.orphan"
        with suppress(OSError):
            os.rename(scratch, orphan)
        shutil.rmtree(orphan, ignore_errors=True)
    os._exit(1)
