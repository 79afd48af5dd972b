"""A run's private folder for temporary files.

The run holds a lock on it. A folder that is no longer locked belongs to a run that was killed
outright, and the next run removes it.
"""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress

from mrtool.atomic import StagedPath
from mrtool.errors import UsageError


class ScratchFolder:
    """Creates `folder` in `parent`, or in the system's temporary folder if `parent` is empty."""

    def __init__(self, parent: str) -> None:
        parent = os.path.abspath(parent or tempfile.gettempdir())
        self.folder = os.path.join(parent, _name_prefix() + os.urandom(6).hex())
        try:
            os.makedirs(parent, exist_ok=True)
            # It takes its name only once it is locked, so no other run can take it for abandoned.
            with StagedPath(self.folder) as staged:
                os.mkdir(staged.path, 0o700)
                self._lock = os.open(staged.path, os.O_RDONLY)
                with suppress(OSError):  # where locks do not work, nothing is removed either
                    fcntl.flock(self._lock, fcntl.LOCK_EX)
                staged.commit()
        except OSError as error:
            raise UsageError(
                f"cannot use {parent} for scratch files: {error.strerror}; "
                "give --scratch a folder that you can write to"
            ) from error
        _remove_abandoned_folders(parent)

    def close(self, *, keep: bool = False) -> None:
        """Remove the folder and unlock it. With `keep`, it is left for the next run to remove."""
        if not keep:
            shutil.rmtree(self.folder, ignore_errors=True)
        os.close(self._lock)


def _name_prefix() -> str:
    """Return how the names of this user's scratch folders on this machine start.

    Locks may not reach across machines that share a disk, so each removes only its own folders.
    """
    machine = os.uname().nodename.replace(os.sep, "_")
    return f"mrtool-scratch-{machine}-{os.getuid()}-"


def _remove_abandoned_folders(parent: str) -> None:
    prefix = _name_prefix()
    with suppress(OSError):
        for name in os.listdir(parent):
            if name.startswith(prefix):
                _remove_if_unlocked(os.path.join(parent, name))


def _remove_if_unlocked(folder: str) -> None:
    with suppress(OSError):
        lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
        finally:
            os.close(lock)
