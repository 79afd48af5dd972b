"""A child process that tries cases under caps, and is replaced if one of them kills it."""

import multiprocessing
import os
import re
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

ADDRESS_SPACE_BYTES = 4 << 30
_ENVIRONMENT = {
    "NUMBA_BOUNDSCHECK": "1",
    # These two would otherwise reserve addresses by the gigabyte, and use up the cap.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "OPENBLAS_NUM_THREADS": "1",
}
_SILENCE_SECONDS = 300
"""For a hang in native code, which no signal handler can interrupt."""


class Outcome(NamedTuple):
    kind: str
    """result, refusal or defect."""
    message: str = ""
    place: str = ""


class _OverrunError(BaseException):
    """No handler of the product's may take it for a fault of the input."""


class Sandbox:
    """`seconds` is processor time, so a busy machine fails no case."""

    def __init__(self, seconds=10.0):
        self._seconds, self._child = seconds, None
        self._folder = tempfile.TemporaryDirectory(prefix="mrtool-fuzzing-")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._stop()
        self._folder.cleanup()

    def attempt(self, target, files):
        if self._child is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._child = context.Process(target=_serve, args=(far_end, self._folder.name))
            before = dict(os.environ)
            os.environ.update(_ENVIRONMENT)
            self._child.start()
            os.environ.clear()
            os.environ.update(before)
            far_end.close()
        self._pipe.send((target, files, self._seconds))
        try:
            if self._pipe.poll(_SILENCE_SECONDS):
                return self._pipe.recv()
        except EOFError:
            return Outcome("defect", f"the process died with status {self._stop()}", "a crash")
        self._stop()
        return Outcome("defect", "the process stopped answering", "a hang")

    def _stop(self):
        child, self._child = self._child, None
        if child is None:
            return None
        self._pipe.close()
        child.join(1)
        child.kill()
        child.join()
        return child.exitcode


def _serve(pipe, folder):
    from mrtool.jit import compile_missing
    from tests.fuzzing.targets import TARGETS

    compile_missing(everything=True)
    tempfile.tempdir = folder
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_BYTES, ADDRESS_SPACE_BYTES))
    signal.signal(signal.SIGPROF, _overrun)
    warnings.simplefilter("error", RuntimeWarning)
    while True:
        try:
            target, files, seconds = pipe.recv()
        except EOFError:
            return
        with tempfile.TemporaryDirectory() as own, chdir(own):
            for name, data in files.items():
                Path(name).write_bytes(data)
            outcome = _judged(TARGETS[target].use, seconds)
        pipe.send(outcome)


def _overrun(number, frame):
    raise _OverrunError


def _judged(use, seconds):
    """A plain RunError says that the input was sound, so it is a defect unless simulated."""
    from mrtool import InputError, LimitError, RunError, UsageError

    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            use()
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (Exception, _OverrunError) as error:
        message = str(error)
        is_clear = isinstance(error, InputError | LimitError | UsageError)
        is_clear |= isinstance(error, RunError) and message.startswith("in the simulation, ")
        if is_clear and message.splitlines() == [message]:
            return Outcome("refusal", message)
        return Outcome("defect", f"{type(error).__name__}: {message!r:.300}", _place(error))
    return Outcome("result")


def _place(error):
    """The last two of the product's own lines that it came through."""
    if match := re.search(r"of job (\w+) failed.*?: (\w+): (.{,20})", str(error)):
        return f"the job {match[1]}, {match[2]}: {match[3]}"  # a task's traceback is not kept
    frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
    root = Path(__file__).parents[2]
    own = [one for one in frames if one.filename.startswith(f"{root}/mrtool")] or frames
    return " < ".join(f"{os.path.relpath(x.filename, root)}:{x.lineno}" for x in own[:-3:-1])
