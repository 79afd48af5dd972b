"""--tui, as real processes on a real terminal."""

import re
import signal
import subprocess
import sys

import pytest

import mrtool
from tests.conftest import GROCERIES
from tests.support.processes import have_ended
from tests.support.terminals import LEAVE_SCREEN, terminal

OPTIONS = ["--support", "1%"]


def test_between_two_pipes_and_without_colour(cli, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with terminal(tmp_path, "mine", "-", *OPTIONS, "--tui", env={"NO_COLOR": "1"}, **pipes) as run:
        run.process.stdin.write(GROCERIES.read_bytes())
        run.process.stdin.close()
        run.wait_for("Press e to explore")
        run.press("e")
        run.wait_for("Press / to search")
        run.press("q")
        status, left = run.finish()
        assert run.process.stdout.read() == cli("mine", GROCERIES, *OPTIONS).stdout
    assert (status, "Found 488 rules" in left) == (0, True)
    assert not re.search(rb"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7])[;m]", run.raw)
    assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize("options", [[], ["--support", "0.5%", "--sort", "confidence"]])
def test_a_terminal_is_left_as_it_would_be_without_the_screen(tmp_path_factory, options):
    with terminal(tmp_path_factory.mktemp("with"), "mine", GROCERIES, *options, "--tui") as run:
        run.wait_for("Finished")
        run.press("q")
        status, left = run.finish()
    with terminal(tmp_path_factory.mktemp("without"), "mine", GROCERIES, *options) as run:
        _, expected = run.finish()
    assert (status, "Found" in left) == (0, True)
    assert lines_from_heading(left) == lines_from_heading(expected)


def lines_from_heading(text):
    lines = re.sub(r"\x1b\[[\d;?]*\w", "", text).splitlines()
    heading = next(
        number for number, line in enumerate(lines) if re.search(r" count |^ +1\. ", line)
    )
    return [line for line in lines[heading:] if line.strip()]


def test_a_finding_has_its_rules_even_if_the_output_cannot_hold_them(cli, tmp_path):
    rules = next(iter(mrtool.mine(GROCERIES, workers=1)))["rules"]
    with terminal(tmp_path, "mine", GROCERIES, "-o", "findings.csv", "--tui") as run:
        run.wait_for("Press e to explore")
        run.press("e")
        run.wait_for("Family of")
        run.press("\r")
        run.wait_for(f" {len(rules)} rule")
        assert "only the leading rule" not in "".join(run.screen.display)
        run.press("q")
        assert run.finish()[0] == 0
    expected = cli("mine", GROCERIES, "--format", "csv").stdout
    assert (tmp_path / "findings.csv").read_bytes() == expected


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
        if len(how) == 1:
            run.press(how)
        else:
            run.process.send_signal(signal.Signals[f"SIG{how}"])
        run.until(lambda: LEAVE_SCREEN in run.raw)
        assert have_ended(others)
        assert run.finish()[0] == status
    assert not (tmp_path / "out.csv").exists()
    assert how == "KILL" or not list((tmp_path / "tmp").iterdir())


def test_with_no_terminal_it_says_so(cli):
    done = cli("mine", GROCERIES, "--tui", status=2, start_new_session=True)
    assert "--tui needs a terminal" in done.stderr


def test_a_run_never_loads_textual():
    code = "import sys, mrtool.cli.tui, mrtool.api.mine; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
