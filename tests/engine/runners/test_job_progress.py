import os
import signal
import time
from dataclasses import dataclass

import pyarrow as pa
import pytest

from mrtool import LimitError, RunError
from mrtool.engine import Job
from mrtool.engine.events import JobStopped
from tests.support.jobs import (
    HUGE_GROUP,
    splits_of,
)


class Endless(Job):
    """Stops only because the driver sees its counter."""

    def map(self, batches, task):
        while True:
            task.counters["TURNS"] += 1
            task.progress(0.5)
            time.sleep(0.01)

    def check(self, counters):
        if counters.get("TURNS", 0) > 20:
            raise LimitError("enough")


def test_counters_reach_the_driver_while_a_task_runs(make_runner, tmp_path):
    events = []
    with make_runner([events.append], workers=2, scratch=tmp_path) as runner:
        with pytest.raises(LimitError, match="enough"):
            runner.run(Endless(), splits_of(HUGE_GROUP, 1))
        assert isinstance(events[-1], JobStopped)
        assert (events[-2].fraction, events[-2].worker) == (0.5, 1)
        assert runner.run(Job(), splits_of(HUGE_GROUP, 2)).table().num_rows == len(HUGE_GROUP)
    assert not list(tmp_path.iterdir())


@dataclass
class Doomed(Job):
    """Task 2 of one phase always raises, or kills its worker."""

    phase: str
    dies: bool
    key = ("n",)
    reducers = 3

    def map(self, batches, task):
        self.fail(task)
        return batches

    def reduce(self, groups, task):
        self.fail(task)
        return super().reduce(groups, task)

    def fail(self, task):
        if (task.phase, task.index) == (self.phase, 2):
            if self.dies:
                os.kill(os.getpid(), signal.SIGKILL)
            raise ZeroDivisionError("as planned")


@pytest.mark.parametrize(("dies", "cause"), [(True, "worker"), (False, "ZeroDivisionError")])
@pytest.mark.parametrize(("phase", "split"), [("map", "a batch of 2"), ("reduce", "partition 2")])
def test_a_task_that_keeps_failing_is_named(make_runner, tmp_path, phase, split, dies, cause):
    message = f"{phase} task 2 of job Doomed failed 3 times, on {split}.*{cause}"
    with pytest.raises(RunError, match=message), make_runner(workers=2, scratch=tmp_path) as runner:
        runner.run(Doomed(phase, dies), splits_of(pa.record_batch({"n": range(8)}), 4))
    assert not list(tmp_path.iterdir())
