"""--tui and view, as real processes on a real terminal."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import psutil
import pyte
import pytest

import mrtool
from tests.conftest import COMMAND, GROCERIES
from tests.support.processes import have_ended

ASK = ["--support", "1%"]
LEAVE_SCREEN = b"\x1b[?1049l"


class Terminal:
    def __init__(self, folder, arguments, env, streams):
        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, (24, 80))
        self.modes, self.raw = termios.tcgetattr(self.slave), b""
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        (folder / "tmp").mkdir()
        usual = {name: x for name, x in os.environ.items() if name not in ("LINES", "COLUMNS")}
        self.process = psutil.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=folder,
            env=usual | {"TERM": "xterm-256color", "TMPDIR": str(folder / "tmp")} | env,
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.slave) | streams,
        )

    def read(self):
        while select.select([self.master], [], [], 0.05)[0]:
            self.raw += (data := os.read(self.master, 1 << 16))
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
        """The exit status, and what is left on the terminal, which is as it was found."""
        self.until(lambda: self.process.poll() is not None)
        self.read()
        assert termios.tcgetattr(self.slave) == self.modes
        assert b"Traceback" not in self.raw
        return self.process.returncode, self.raw.rpartition(LEAVE_SCREEN)[2].decode()


@contextmanager
def terminal(folder, *arguments, env=None, **streams):
    own = Terminal(folder, arguments, env or {}, streams)
    with own.process:
        try:
            yield own
        finally:
            own.process.poll() is None and own.process.kill()
            os.close(own.master)
            os.close(own.slave)


def test_between_two_pipes_and_without_colour(cli, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with terminal(tmp_path, "mine", "-", *ASK, "--tui", env={"NO_COLOR": "1"}, **pipes) as run:
        run.process.stdin.write(GROCERIES.read_bytes())
        run.process.stdin.close()
        run.wait_for("Press e to explore")
        run.press("e")
        run.wait_for("Press / to search")
        run.press("q")
        status, left = run.finish()
        assert run.process.stdout.read() == cli("mine", GROCERIES, *ASK).stdout
    assert (status, "Found 488 rules" in left) == (0, True)
    assert not re.search(rb"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])[;m]", run.raw)
    assert not list((tmp_path / "tmp").iterdir())


def test_a_terminal_is_left_with_the_best_screenful(tmp_path):
    with terminal(tmp_path, "mine", GROCERIES, *ASK, "--tui") as run:
        run.wait_for("Finished")
        run.press("q")
        status, left = run.finish()
    assert (status, "tonic water" in left) == (0, True)


def test_an_error_is_shown_and_is_still_there_afterwards(tmp_path):
    with terminal(tmp_path, "classify", "train", "none.csv", "--tui") as run:
        run.wait_for("Error: cannot read none.csv")
        run.press("q")
        status, left = run.finish()
    assert (status, "mrtool: cannot read none.csv" in left) == (2, True)


def test_a_missed_gate_still_gives_the_report(tmp_path):
    arguments = "simulate", "--example", "wordcount", "--max-seconds", 1, "--tui"
    with terminal(tmp_path, *arguments) as run:
        run.wait_for("Error: the jobs take")
        run.press("q")
        status, left = run.finish()
    assert (status, "Bottleneck" in left) == (3, True)


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("watching") / "baskets.dat"
    mrtool.generate(path, baskets=100_000, basket_length=40)
    return ["mine", path, "--min-count", 60, "--algorithm", "mrapriori", "--workers", 2, "--tui"]


@pytest.mark.parametrize(
    ("how", "status"), [("q", 130), ("\x03", 130), ("TERM", 143), ("KILL", -9)]
)
def test_stopping_leaves_no_process_no_file_and_a_sound_terminal(tmp_path, long_run, how, status):
    with terminal(tmp_path, *long_run, "-o", "out.csv") as run:
        run.wait_for("worker 2")
        others = run.process.children()
        run.press(how) if len(how) == 1 else run.process.send_signal(signal.Signals[f"SIG{how}"])
        run.until(lambda: LEAVE_SCREEN in run.raw)
        assert have_ended(others)
        assert run.finish()[0] == status
    assert not (tmp_path / "out.csv").exists()
    assert how == "KILL" or not list((tmp_path / "tmp").iterdir())


def test_view_takes_a_pipe(cli, tmp_path):
    with terminal(tmp_path, "view", "-", stdin=subprocess.PIPE) as run:
        run.process.stdin.write(cli("mine", GROCERIES, *ASK).stdout)
        run.process.stdin.close()
        run.wait_for("488 rules")
        run.press("q")
        assert run.finish()[0] == 0


@pytest.mark.parametrize("how", ["SIGTERM", "closed"])
def test_view_ends_with_a_signal_or_with_its_terminal(cli, tmp_path, how):
    cli("mine", GROCERIES, *ASK, "-o", "rules.csv")
    with terminal(tmp_path, "view", "rules.csv") as run:
        run.wait_for("488 rules")
        if how == "closed":
            with open(os.devnull) as nothing:
                os.dup2(nothing.fileno(), run.master)
            assert have_ended([run.process])
        else:
            run.process.terminate()
            assert run.finish()[0] == 143


def test_with_no_terminal_it_says_so(cli):
    done = cli("mine", GROCERIES, "--tui", status=2, start_new_session=True)
    assert "--tui needs a terminal" in done.stderr


def test_a_run_never_loads_textual():
    code = "import sys, mrtool.cli.watched, mrtool.api; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
