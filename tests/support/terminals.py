"""Running the command on a real pseudo-terminal, and reading its screen."""

import os
import pty
import select
import termios
import time
from contextlib import contextmanager

import psutil
import pyte

from tests.conftest import COMMAND

LEAVE_SCREEN = b"\x1b[?1049l"


class Terminal:
    """The command on a pseudo-terminal of 80 by 24. `raw` is all that it has written there."""

    def __init__(self, folder, arguments, env, streams):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (24, 80))
        self.modes = termios.tcgetattr(self.slave)
        self.raw = b""
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        (folder / "tmp").mkdir()
        inherited = {name: x for name, x in os.environ.items() if name not in ("LINES", "COLUMNS")}
        self.process = psutil.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=folder,
            env=inherited | {"TERM": "xterm-256color", "TMPDIR": str(folder / "tmp")} | env,
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.slave) | streams,
        )

    def read(self):
        while select.select([self.master], [], [], 0.05)[0]:
            data = os.read(self.master, 1 << 16)
            self.raw += data
            self.stream.feed(data)

    def until(self, is_done):
        deadline = time.monotonic() + 90
        while not is_done():
            assert time.monotonic() < deadline, "\n".join(self.screen.display)
            self.read()

    def wait_for(self, text):
        self.until(lambda: any(text in line for line in self.screen.display))

    def press(self, keys):
        os.write(self.master, keys.encode())

    def finish(self):
        """Check that the terminal is as it was found, and return the exit status and its text."""
        self.until(lambda: self.process.poll() is not None)
        self.read()
        assert termios.tcgetattr(self.slave) == self.modes
        assert b"Traceback" not in self.raw
        return self.process.returncode, self.raw.rpartition(LEAVE_SCREEN)[2].decode()


@contextmanager
def terminal(folder, *arguments, env=None, **streams):
    """Start the command. Any of its `streams` that is not given is the terminal."""
    session = Terminal(folder, arguments, env or {}, streams)
    with session.process:
        try:
            yield session
        finally:
            if session.process.poll() is None:
                session.process.kill()
            os.close(session.master)
            os.close(session.slave)
