"""`view`, as a real process on a real terminal."""

import os
import subprocess

import pytest

from tests.conftest import GROCERIES
from tests.support.processes import have_ended
from tests.support.terminals import terminal

OPTIONS = ["--support", "1%"]


def test_view_takes_a_pipe(cli, tmp_path):
    with terminal(tmp_path, "view", "-", stdin=subprocess.PIPE) as run:
        run.process.stdin.write(cli("mine", GROCERIES, *OPTIONS).stdout)
        run.process.stdin.close()
        run.wait_for("488 rules")
        run.press("q")
        assert run.finish()[0] == 0


@pytest.mark.parametrize("how", ["SIGTERM", "closed"])
def test_view_ends_with_a_signal_or_with_its_terminal(cli, tmp_path, how):
    cli("mine", GROCERIES, *OPTIONS, "-o", "rules.csv")
    with terminal(tmp_path, "view", "rules.csv") as run:
        run.wait_for("488 rules")
        if how == "closed":
            with open(os.devnull) as nothing:
                os.dup2(nothing.fileno(), run.master)
            assert have_ended([run.process])
        else:
            run.process.terminate()
            assert run.finish()[0] == 143
