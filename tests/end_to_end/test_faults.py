"""Real processes are killed, and disks really fill."""

import fcntl
import json
import os
import resource
import signal
import stat
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import mrtool
from mrtool.engine.events import JobRestored, TaskFinished, TaskStarted
from mrtool.options.query import ALGORITHMS
from tests.conftest import COMMAND, GROCERIES
from tests.support.processes import have_ended

ASK = ["--support", "0.2%", "--workers", 2, "--memory", "8M", "--split-size", "100K"]
SHORT = ["--support", "1%", "--max-length", 3]


@pytest.fixture(scope="module")
def baskets(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "baskets.dat"
    mrtool.generate(path, baskets=80_000, items=400, patterns=300)
    return path


class Run:
    """A command that cannot get ahead of the test, because it logs its events to a small pipe."""

    def __init__(self, folder, *arguments):
        self.scratch = folder / "scratch"
        log, theirs = os.pipe()
        if hasattr(fcntl, "F_SETPIPE_SZ"):
            fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, 4096)
        more = ["--scratch", self.scratch, "--events", f"/dev/fd/{theirs}"]
        self.process = psutil.Popen(
            [*COMMAND, *map(str, [*arguments, *more])],
            cwd=folder,
            stderr=subprocess.PIPE,
            pass_fds=[theirs],
            start_new_session=True,
        )
        os.close(theirs)
        self.log = open(log, "rb", buffering=0)  # noqa: SIM115

    def wait_for(self, **fields):
        while not json.loads(self.log.readline()).items() >= fields.items():
            pass

    def wait_for_workers(self):
        self.wait_for(event="task_started", worker=2)
        self.wait_for(event="task_finished")
        return self.process.children()

    def finish(self):
        events = list(map(json.loads, self.log.read().splitlines()))
        return self.process.wait(), self.process.stderr.read().decode(), events


@contextmanager
def started(folder, *arguments):
    run = Run(folder, *arguments)
    with run.process, run.log:
        try:
            yield run
        finally:
            if run.process.poll() is None:
                run.process.kill()


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")} - {"scratch"}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_killed_workers_change_no_byte(cli, tmp_path, baskets, algorithm):
    command = ["mine", baskets, *ASK, "--algorithm", algorithm, *SHORT]
    with started(tmp_path, *command, "-o", "out.tsv") as run:
        for worker in run.wait_for_workers():
            worker.kill()
        run.wait_for(event="task_started", phase="reduce")
        run.process.children()[0].kill()
        status, _, events = run.finish()
    assert status == 0
    assert any("signal 9" in event.get("cause", "") for event in events)
    assert (tmp_path / "out.tsv").read_bytes() == cli(*command).stdout


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_stops_everything(tmp_path, baskets, send, number, status):
    (tmp_path / "out.csv").write_text("precious")
    with started(tmp_path, "mine", baskets, *ASK, "-q", "-o", "out.csv") as run:
        workers = run.wait_for_workers()
        (private,) = run.scratch.iterdir()
        assert stat.S_IMODE(private.stat().st_mode) == 0o700
        send(run.process.pid, number)
        assert run.finish()[:2] == (status, "")
    assert have_ended(workers)
    assert files_in(tmp_path) == {"out.csv"}
    assert (tmp_path / "out.csv").read_text() == "precious"


def test_a_killed_parent_leaves_no_worker_and_no_file(tmp_path, baskets):
    with started(tmp_path, "mine", baskets, *ASK, "-o", "out.csv") as run:
        workers = run.wait_for_workers()
        run.process.kill()
        assert have_ended(workers)
    assert not files_in(tmp_path)


def test_the_next_run_sweeps_up_after_one_that_was_killed_outright(cli, tmp_path, baskets):
    with started(tmp_path, "mine", baskets, *ASK, "-o", "out.csv") as run:
        workers = run.wait_for_workers()
        cli("mine", GROCERIES, "--support", "5%", "--scratch", run.scratch)
        for process in [*workers, run.process]:
            process.suspend()
        os.killpg(run.process.pid, signal.SIGKILL)
        assert have_ended([*workers, run.process])
    assert files_in(tmp_path / "scratch")
    cli("mine", GROCERIES, "--support", "5%", "--scratch", run.scratch)
    assert not files_in(tmp_path / "scratch")


def files_of_at_most(size_bytes):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, size_bytes))


@pytest.mark.parametrize(
    ("size_bytes", "message"), [(50_000, "cannot write scratch files in"), (2**21, "out.json")]
)
def test_a_full_disk_is_a_clear_error(cli, tmp_path, baskets, size_bytes, message):
    (tmp_path / "out.json").write_text("precious")
    limit = files_of_at_most(size_bytes)
    done = cli(
        "mine", baskets, *ASK, "--memory", "1G", "-o", "out.json", status=1, preexec_fn=limit
    )
    assert message in done.stderr.splitlines()[-1]
    assert files_in(tmp_path) == {"out.json", ".scratch"}
    assert (tmp_path / "out.json").read_text() == "precious"


def test_a_full_disk_leaves_a_dataset_as_it_was(cli, tmp_path, baskets):
    cli("init", GROCERIES, "-o", "shop.mrt")
    cli("init", baskets, "-o", "large.mrt")
    before = files_in(tmp_path), cli("mine", "shop.mrt", "--support", "2%").stdout
    done = cli("init", "large.mrt", "-o", "shop.mrt", status=1, preexec_fn=files_of_at_most(10**6))
    assert "cannot write shop.mrt" in done.stderr
    assert (files_in(tmp_path), cli("mine", "shop.mrt", "--support", "2%").stdout) == before


def kill_part_way(folder, *command):
    with started(folder, *command) as run:
        run.wait_for(event="task_finished", phase="reduce")
        os.killpg(run.process.pid, signal.SIGKILL)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_killed_run_carries_on_from_its_checkpoint(cli, tmp_path, baskets, algorithm):
    command = ["mine", baskets, *ASK, "--algorithm", algorithm, *SHORT]
    kill_part_way(tmp_path, *command, "--checkpoint", "kept", "-o", "out.tsv")
    assert not (tmp_path / "out.tsv").exists()
    done = cli(*command, "--checkpoint", "kept", "-o", "out.tsv", "--events", "log")
    assert "of the job parse from the checkpoint" in done.stderr
    assert '"job":"parse"' not in (tmp_path / "log").read_text()
    assert (tmp_path / "out.tsv").read_bytes() == cli(*command).stdout
    assert not files_in(tmp_path / "kept")


def test_a_checkpoint_is_refused_if_anything_changed(cli, tmp_path, baskets):
    text = baskets.read_bytes()
    Path(tmp_path, "in.dat").write_bytes(text)
    command = ["mine", "in.dat", *ASK, "--checkpoint", "kept", "-o", "out.tsv"]
    kill_part_way(tmp_path, *command)
    changes = {"--support": "1%", "--algorithm": "apriori", "--format": "csv", "--memory": "9M"}
    for option, value in changes.items():
        assert f"{option} has changed" in cli(*command, option, value, status=2).stderr
    Path(tmp_path, "in.dat").write_bytes(text.replace(b"1", b"2", 1))
    assert "the input in.dat has changed" in cli(*command, status=2).stderr
    Path(tmp_path, "in.dat").write_bytes(text)
    assert "from the checkpoint" in cli(*command).stderr


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_run_can_be_cut_at_every_few_tasks(tmp_path, algorithm):
    options = {"support": "2%", "algorithm": algorithm, "memory": "1M", "workers": 1}
    events, rules = [], None

    def interrupt(event):
        events.append(event)
        if isinstance(event, TaskFinished) and len(finished()) % 3 == 0:
            raise KeyboardInterrupt

    def finished():
        return [event for event in events if isinstance(event, TaskFinished)]

    while rules is None:
        with suppress(KeyboardInterrupt):
            rules = mrtool.mine(GROCERIES, **options, checkpoint=tmp_path, listeners=[interrupt])
    assert any(isinstance(event, JobRestored) for event in events)
    once = []
    assert list(rules) == list(mrtool.mine(GROCERIES, **options, listeners=[once.append]))
    assert len(finished()) == sum(isinstance(event, TaskStarted) for event in once)
