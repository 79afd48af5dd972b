import os
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.engine import Job, SideData
from tests.support.jobs import WordCount, splits_of


@dataclass
class Scale(Job):
    side: SideData

    def map(self, batches, task):
        factor = self.side.load(task)["factors"][task.index]
        task.write("pids", pa.record_batch({"pid": [os.getpid()]}))
        for batch in batches:
            task.counters["SCALED"] += batch.num_rows
            yield pa.record_batch({"value": pc.multiply(batch["value"], int(factor))})


def test_map_only_jobs_with_side_data_chain_on_workers(make_runner, tmp_path):
    with make_runner(workers=2, scratch=tmp_path) as runner:
        job = Scale(runner.share(factors=np.array([1, 10, 100])))
        first = runner.run(job, splits_of(pa.record_batch({"value": [1, 2, 3]}), 3))
        assert first.counters["SCALED"] == 3
        assert len(set(first.table("pids")["pid"].to_pylist()) - {os.getpid()}) == 2
        streamed = [batch["value"][0].as_py() for batch in runner.stream(job, first.parts())]
        assert streamed == [1, 200, 30_000]
    assert not list(tmp_path.iterdir())


def test_no_input_gives_no_output(run):
    assert run(WordCount(), [])[0] == []
