"""A run's private folder for temporary files.

The run holds a lock on it. A folder that is no longer locked belongs to a run that was killed
outright, and the next run removes it.
"""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress

from mrtool.errors import UsageError

_PREFIX = "mrtool-scratch-"


class Scratch:
    def __init__(self, parent: str) -> None:
        parent = os.path.abspath(parent or tempfile.gettempdir())
        try:
            os.makedirs(parent, exist_ok=True)
            # It takes its name only once it is locked, so no other run can sweep it away.
            unnamed = tempfile.mkdtemp(prefix=".mrtool-", dir=parent)
            self._lock = os.open(unnamed, os.O_RDONLY)
            with suppress(OSError):  # where locks do not work, nothing is swept either
                fcntl.flock(self._lock, fcntl.LOCK_EX)
            self.folder = os.path.join(parent, _PREFIX + _machine() + os.urandom(6).hex())
            os.rename(unnamed, self.folder)
        except OSError as error:
            raise UsageError(
                f"cannot use {parent} for scratch files: {error.strerror}; "
                "give --scratch a folder that you can write to"
            ) from error
        _sweep(parent)

    def close(self, *, keep: bool) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        os.close(self._lock)


def _machine() -> str:
    """Locks may not reach across machines that share a disk, so each sweeps only its own."""
    return f"{os.uname().nodename}-{os.getuid()}-".replace(os.sep, "_")


def _sweep(parent: str) -> None:
    with suppress(OSError):
        for name in os.listdir(parent):
            if name.startswith(_PREFIX + _machine()):
                _remove_if_unlocked(os.path.join(parent, name))


def _remove_if_unlocked(folder: str) -> None:
    with suppress(OSError):
        lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
        finally:
            os.close(lock)
