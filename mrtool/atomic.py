"""Writing a file or a folder so that it appears whole or not at all.

The content is written under a temporary name beside the target, and then renamed. Everything in
mrtool that replaces a file or a folder goes through `StagedPath`.
"""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import Self

_TEMPORARY_NAME = re.compile(r".*\.partial")


def temporary_sibling(path: str) -> str:
    """Return an unused, hidden name in the folder of a path or a URI."""
    return os.path.join(os.path.dirname(path), f".mrtool-{os.urandom(6).hex()}.partial")


def is_temporary(name: str) -> bool:
    """Tell whether a name is that of an unfinished file, such as a killed run leaves behind."""
    return bool(_TEMPORARY_NAME.fullmatch(name))


def _replace(source: str, target: str) -> None:
    """Rename a file or a folder. A folder that is replaced passes its permissions on."""
    if not (os.path.isdir(source) and os.path.isdir(target)):
        os.replace(source, target)
        return
    # The system cannot rename a folder over one that has files, so the old one is set aside.
    shutil.copymode(target, source)
    old = temporary_sibling(target)
    try:
        os.rename(target, old)
        os.rename(source, target)
    finally:
        if not os.path.exists(target):
            os.rename(old, target)
        shutil.rmtree(old, ignore_errors=True)


def _remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)
    else:
        os.remove(path)


class StagedPath:
    """A temporary path that replaces `target` when it is committed.

    The caller creates a file or a folder at `path`. In a `with` block, whatever has not been
    committed by the end is removed. Remote storage passes its own `rename` and `remove`.
    """

    def __init__(
        self,
        target: str,
        rename: Callable[[str, str], None] = _replace,
        remove: Callable[[str], None] = _remove,
    ) -> None:
        self.target = target
        self.path = temporary_sibling(target)
        self._rename = rename
        self._remove = remove
        self._is_committed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.discard()

    def commit(self) -> None:
        """Give the finished file or folder the target's name."""
        self._rename(self.path, self.target)
        self._is_committed = True

    def discard(self) -> None:
        """Remove what was written, unless it has been committed."""
        if not self._is_committed:
            with suppress(OSError):
                self._remove(self.path)


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a small file on this machine's disk."""
    with StagedPath(os.fspath(path)) as staged:
        with open(staged.path, "xb") as file:
            file.write(content)
        staged.commit()
