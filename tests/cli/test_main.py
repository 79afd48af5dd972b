import fcntl
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from contextlib import suppress

import pytest

from mrtool.jit.cache import object_path
from tests.conftest import COMMAND, GROCERIES

MINE = ["mine", GROCERIES, "--support", "1%"]


def imported(cli, *arguments):
    log = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return set(re.findall(r"\| +(\w+)$", log, re.MULTILINE))


@pytest.mark.parametrize("command", [[], ["mine"], ["init"], ["generate"]])
def test_help_imports_nothing_heavy(cli, command):
    modules = imported(cli, *command, "--help")
    assert "click" in modules
    assert not modules & {"numpy", "numba", "pyarrow", "textual"}


@pytest.mark.parametrize("more", [[], ["--top", 5], ["-o", "out.parquet"]])
def test_a_warm_run_imports_neither_numba_nor_pandas(cli, more):
    modules = imported(cli, *MINE, *more)
    assert "pyarrow" in modules
    assert not modules & {"numba", "pandas", "pydantic"}


def test_notes_go_to_stderr_unless_quiet(cli):
    done = cli(*MINE)
    read, found = done.stderr.splitlines()
    assert re.fullmatch(
        r"Read .* \(baskets, comma-separated, utf-8\): 2,500 baskets, \d+ items", read
    )
    assert found.startswith(f"Found {len(done.stdout.splitlines()) - 1:,} rules")
    assert cli(*MINE, "--quiet").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["mine", "missing.csv", "--support", "1%"], 2, "cannot read missing.csv"),
        (["mine", "-", "--support", "1%"], 2, "standard input is empty"),
        (["mine", GROCERIES, "--support", "10"], 2, "write 10% or 0.1, .* --min-count 10"),
        (["mine", GROCERIES, "--support", "0,5"], 2, "like 0.01 or 1%"),
        (["mine", GROCERIES, "--support", "0"], 2, "above 0"),
        ([*MINE, "--min-count", "3"], 2, "only one"),
        ([*MINE, "--confidence", "50"], 2, "write 50% or 0.5"),
        ([*MINE, "--workers", "0"], 2, "--workers must be"),
        ([*MINE, "--workers", "x"], 2, "--workers"),
        ([*MINE, "--memory", "lots"], 2, "not a size"),
        ([*MINE, "--memory", "1K"], 2, "give at least"),
        ([*MINE, "--target", "all"], 2, "choose from findings, rules"),
        ([*MINE, "--suport", "1%"], 2, "--support"),
        ([*MINE, "-o", "nowhere/out.csv"], 2, "its folder does not exist"),
        ([*MINE, "-o", "out.xyz"], 2, "add --format"),
        ([*MINE, "-o", GROCERIES], 2, "would overwrite"),
        ([*MINE, "--events", GROCERIES], 2, "would overwrite"),
        ([*MINE, "--scratch", GROCERIES], 2, "for scratch files"),
        ([*MINE, "-q", "-o", "/dev/full"], 1, "No space left"),
        ([*MINE, "-q", "--max-results", "5"], 1, "more than 5 rules"),
        (["mnie"], 2, "'mine'.* See mrtool --help"),
        (["classify", "show"], 2, "MODEL.* See mrtool classify show --help"),
        (["init", GROCERIES], 2, "--output"),
        (["generate", "--items", "5"], 2, "--basket-length must be"),
        (["mine", "\x1b[2J", "--support", "1%"], 2, r"\\u001b"),
    ],
)
def test_an_error_is_one_line(cli, arguments, status, message):
    done = cli(*arguments, status=status)
    assert re.fullmatch(f"mrtool: .*{message}.*\n", done.stderr)
    assert done.stdout == b""


def test_an_existing_output_survives_a_failed_run(cli, tmp_path):
    (tmp_path / "out.csv").write_text("precious")
    cli("mine", GROCERIES, "--min-count", 2, "--max-results", 100_000, "-o", "out.csv", status=1)
    assert {path.name for path in tmp_path.iterdir()} == {"out.csv", ".scratch"}
    assert (tmp_path / "out.csv").read_text() == "precious"


def test_a_closed_pipe_ends_the_run_in_silence(tmp_path):
    command = [*COMMAND, "mine", GROCERIES, "--min-count", "2", "-q", "--scratch", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")
    assert not list(tmp_path.iterdir())


def test_the_event_log(cli, tmp_path):
    rules = len(cli(*MINE, "--events", "log.jsonl").stdout.splitlines()) - 1
    events = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    jobs = {event["name"]: event for event in events if event["event"] == "job_finished"}
    assert list(jobs) == ["parse", "rank", "itemsets", "rules"]
    assert jobs["rules"]["runner"] == "local"
    assert jobs["rules"]["counters"].items() >= {"RULES": rules, "SPILLED_RECORDS": 0}.items()


def test_a_terminal_gets_the_best_screenful_and_the_total():
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    environment = {k: v for k, v in os.environ.items() if k not in ("LINES", "COLUMNS")}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen([*COMMAND, *MINE], **streams, env=environment | {"TERM": "xterm"}):
        os.close(theirs)
        written = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                written += chunk
    os.close(ours)
    lines = re.sub(r"\x1b\[[\d;?]*\w", "", written.decode()).splitlines()
    (heading,) = (n for n, line in enumerate(lines) if line.split()[:2] == ["if", "then"])
    assert 10 < len(lines[heading:]) < 24
    assert max(map(len, lines[heading:])) <= 80
    assert re.fullmatch(r"Found [\d,]+ rules .*; these are the best \d+", lines[-1])


def test_kernels_are_compiled_once_and_again_if_damaged(cli, tmp_path):
    (tmp_path / "cache").mkdir(mode=0o700)
    for package in ("dataset", "mining", "output", "readers"):  # These would only take long.
        shutil.copy(object_path(f"mrtool.{package}.kernels"), tmp_path / "cache")
    cache = {"MRTOOL_CACHE_DIR": str(tmp_path / "cache")}
    cold, warm = cli(*MINE, env=cache), cli(*MINE, env=cache)
    next((tmp_path / "cache").glob("*engine*")).write_bytes(b"rubbish")
    mended = cli(*MINE, env=cache)
    assert [run.stderr.count("Compiling") for run in (cold, warm, mended)] == [1, 0, 1]
    assert cold.stdout == warm.stdout == mended.stdout
    assert not list((tmp_path / "cache").glob("*classifier*"))


@pytest.mark.parametrize(("words", "listed"), [([], b"recommend"), (["classify"], b"predict")])
def test_a_group_alone_lists_its_commands(cli, words, listed):
    assert listed in cli(*words).stdout
