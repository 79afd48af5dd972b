import pyarrow as pa
import pytest

from mrtool import LimitError
from mrtool.engine import Job
from tests.support.jobs import HUGE_GROUP, TINY_BUDGET, splits_of


class Total(Job):
    key = ("key",)
    streams_groups = True

    def reduce(self, groups, task):
        total = 0
        for batch in groups:
            assert batch.records.nbytes < task.memory_bytes
            total += batch.sum("value")[0].as_py()
            if not batch.continues:
                yield pa.record_batch({"total": [total]})


def test_one_huge_group_streams(run):
    rows, counters, _ = run(Total(), splits_of(HUGE_GROUP, 3), **TINY_BUDGET)
    assert (rows, counters["REDUCE_INPUT_GROUPS"]) == ([{"total": sum(range(200_000))}], 1)


def test_a_huge_group_is_never_cut_unless_the_job_allows_it(run):
    job = Total()
    job.streams_groups = False
    with pytest.raises(LimitError, match="streams_groups"):
        run(job, splits_of(HUGE_GROUP, 3), **TINY_BUDGET)
