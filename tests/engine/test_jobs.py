import gzip
import os
import random
import signal
import time
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from mrtool import LimitError, RunError, UsageError
from mrtool.engine import BatchSplit, Job, LocalRunner, Settings, SideData, SparkRunner, text_splits
from mrtool.engine.events import JobFinished, JobStarted, JobStopped, Merged, Spilled
from mrtool.engine.keys import sorted_order
from mrtool.sizes import format_size, parse_size
from tests.support.clusters import ON_SPARK

TINY = {"memory": 1 << 20, "sort_factor": 3}


class WordCount(Job):
    key = ("word",)

    def map(self, batches, task):
        for batch in batches:
            words = pc.ascii_split_whitespace(batch["line"]).flatten()
            yield pa.record_batch({"word": words, "count": np.ones(len(words), np.int64)})

    def combine(self, groups):
        return pa.record_batch({"word": groups.first("word"), "count": groups.sum("count")})

    def reduce(self, groups, task):
        return map(self.combine, groups)


class Collect(Job):
    key = ("name", "number")

    def reduce(self, groups, task):
        for some in groups:
            keys = {name: some.first(name) for name in self.key}
            yield pa.record_batch(keys | {"values": some.collect("value")})


def records(seed, count, keys):
    generator = np.random.default_rng(seed)
    return pa.record_batch(
        {
            "name": generator.choice(["", "a", "ab", "é", "z"], count).tolist(),
            "number": generator.integers(-keys, keys, count),
            "value": np.arange(count),
        }
    )


def splits_of(batch, count):
    step = -(-batch.num_rows // count)
    return [BatchSplit(batch.slice(start, step)) for start in range(0, batch.num_rows, step)]


@pytest.fixture(params=["local", pytest.param("spark", marks=ON_SPARK)])
def runner_of(request):
    """Makes a runner of each kind from options."""
    if request.param == "spark":
        session = request.getfixturevalue("spark")
        return lambda listeners=(), **options: SparkRunner(session, listeners, **options)
    return lambda listeners=(), **options: LocalRunner(Settings.from_options(**options), listeners)


@pytest.fixture
def run(runner_of):
    def run(job, splits, **options):
        events = []
        with runner_of([events.append], **{"workers": 1} | options) as runner:
            events.clear()
            result = runner.run(job, splits)
            return result.table().to_pylist(), result.counters, events

    return run


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    generator = random.Random(0)
    lines = [
        " ".join(f"w{int(generator.paretovariate(0.3))}" for _ in range(generator.randint(1, 12)))
        for _ in range(8000)
    ]
    path = tmp_path_factory.mktemp("corpus") / "words.txt"
    path.write_text("\n".join(lines))
    return path, Counter(" ".join(lines).split())


def test_word_count_spills_merges_and_counts(run, corpus):
    path, expected = corpus
    rows, counters, events = run(WordCount(), text_splits(path, split_bytes=60_000), **TINY)
    assert {row["word"]: row["count"] for row in rows} == expected
    assert counters["MAP_INPUT_RECORDS"] == 8000
    assert counters["MAP_OUTPUT_RECORDS"] == expected.total()
    assert counters["REDUCE_INPUT_GROUPS"] == counters["REDUCE_OUTPUT_RECORDS"] == len(rows)
    assert counters["REDUCE_SHUFFLE_BYTES"] == counters["MAP_OUTPUT_MATERIALIZED_BYTES"]
    combined_away = counters["COMBINE_INPUT_RECORDS"] - counters["COMBINE_OUTPUT_RECORDS"]
    assert counters["REDUCE_INPUT_RECORDS"] == expected.total() - combined_away
    writes = [event for event in events if isinstance(event, Spilled | Merged)]
    assert counters["SPILLED_RECORDS"] == sum(event.records for event in writes)
    assert sum(isinstance(event, Spilled) for event in writes) > 2 * counters["TOTAL_LAUNCHED_MAPS"]
    assert counters["INTERMEDIATE_MERGES"] > 3 * counters["TOTAL_LAUNCHED_REDUCES"]
    assert (type(events[0]), type(events[-1])) == (JobStarted, JobFinished)


def test_the_output_is_the_same_for_any_workers_and_budget(run, corpus):
    splits = text_splits(corpus[0], split_bytes=60_000)
    assert run(WordCount(), splits)[0] == run(WordCount(), splits, workers=2, **TINY)[0]


@pytest.mark.parametrize("seed", range(12))
def test_groups_are_whole_sorted_and_in_input_order(run, seed):
    generator = random.Random(seed)
    batch = records(seed, generator.choice([1, 50, 9000]), generator.choice([2, 30, 5000]))
    settings = TINY | {"sort_factor": generator.choice([2, 3, 20]), "reducers": 1}
    expected = defaultdict(list)
    for row in batch.to_pylist():
        expected[row["name"], row["number"]].append(row["value"])
    rows = run(Collect(), splits_of(batch, generator.randint(1, 9)), **settings)[0]
    assert [((row["name"], row["number"]), row["values"]) for row in rows] == sorted(
        expected.items()
    )


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["binary", "int8", "int64", "uint64", "float64"])
def test_the_sort_is_stable_and_by_value(seed, kind):
    generator = random.Random(seed)
    draw = {
        "binary": lambda: b"prefix!" * (seed % 3) + bytes(generator.choices(b"\0a\xff", k=size())),
        "int8": lambda: generator.randint(-128, 127),
        "int64": lambda: generator.randint(-(2**63), 2**63 - 1) >> 4 * size(),
        "uint64": lambda: generator.getrandbits(64) >> 4 * size(),
        "float64": lambda: generator.choice([0.0, -0.0, -np.inf, generator.gauss()]),
    }[kind]

    def size():
        return generator.randint(0, 16)

    values = [draw() for _ in range(generator.choice([1, 30, 4000]))]
    batch = pa.record_batch({"key": pa.array([values[0], *values], kind)}).slice(1)
    expected = sorted(range(len(values)), key=values.__getitem__)
    assert sorted_order(batch, ["key"]).tolist() == expected


def test_a_custom_partition_and_a_secondary_sort(run):
    class Sort(Job):
        key, order, reducers = ("number",), ("name",), 3

        def partition(self, batch, reducers):
            return np.digitize(batch["number"], [-5, 5])

    batch = records(0, 9000, 15)
    expected = sorted(batch.to_pylist(), key=lambda row: (row["number"], row["name"]))
    assert run(Sort(), splits_of(batch, 5), **TINY)[0] == expected


def test_values_may_be_lists_vectors_and_dictionaries(run):
    class Shuffle(Job):
        key = ("key",)

    batch = pa.record_batch(
        {
            "key": [n % 7 for n in range(50)],
            "lines": [list(range(n)) for n in range(50)],
            "counts": pa.array([[n, 1] for n in range(50)], pa.list_(pa.int32(), 2)),
            "label": pa.array([str(n % 3) for n in range(50)]).dictionary_encode(),
        }
    )
    rows = run(Shuffle(), splits_of(batch, 4))[0]
    assert sorted(rows, key=lambda row: row["counts"]) == batch.to_pylist()


class Total(Job):
    key, streams_groups = ("key",), True

    def reduce(self, groups, task):
        total = 0
        for some in groups:
            assert some.records.nbytes < task.memory_bytes
            total += some.sum("value")[0].as_py()
            if not some.continues:
                yield pa.record_batch({"total": [total]})


HUGE_GROUP = pa.record_batch({"key": np.zeros(200_000, np.int64), "value": np.arange(200_000)})


def test_one_huge_group_streams(run):
    rows, counters, _ = run(Total(), splits_of(HUGE_GROUP, 3), **TINY)
    assert (rows, counters["REDUCE_INPUT_GROUPS"]) == ([{"total": sum(range(200_000))}], 1)


def test_a_huge_group_is_never_cut_unless_the_job_allows_it(run):
    job = Total()
    job.streams_groups = False
    with pytest.raises(LimitError, match="streams_groups"):
        run(job, splits_of(HUGE_GROUP, 3), **TINY)


@dataclass
class Scale(Job):
    side: SideData

    def map(self, batches, task):
        factor = self.side.load(task)["factors"][task.index]
        task.write("pids", pa.record_batch({"pid": [os.getpid()]}))
        for batch in batches:
            task.counters["SCALED"] += batch.num_rows
            yield pa.record_batch({"value": pc.multiply(batch["value"], int(factor))})


def test_map_only_jobs_with_side_data_chain_on_workers(runner_of, tmp_path):
    with runner_of(workers=2, scratch=tmp_path) as runner:
        job = Scale(runner.share(factors=np.array([1, 10, 100])))
        first = runner.run(job, splits_of(pa.record_batch({"value": [1, 2, 3]}), 3))
        assert first.counters["SCALED"] == 3
        assert len(set(first.table("pids")["pid"].to_pylist()) - {os.getpid()}) == 2
        streamed = [batch["value"][0].as_py() for batch in runner.stream(job, first.parts())]
        assert streamed == [1, 200, 30_000]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("split_bytes", [1, 5000, 10**6])
def test_splits_give_every_line_once(run, tmp_path, ending, split_bytes):
    lines = ["", "é" * 4095, "x" * 8191, "", "", *map(str, range(40)), "y" * 20_000, "last"]
    (tmp_path / "a.txt").write_bytes(ending.join(lines).encode())
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(ending.join([*lines, ""]).encode()))
    splits = text_splits(tmp_path / "a.txt", tmp_path / "b.txt.gz", split_bytes=split_bytes)
    assert [row["line"] for row in run(Job(), splits, **TINY)[0]] == lines * 2


def test_no_input_gives_no_output(run):
    assert run(WordCount(), [])[0] == []


@pytest.mark.parametrize("name", [[None, "a"], [1.5, 2.5]])
def test_keys_without_a_total_order_are_refused(run, name):
    with pytest.raises(UsageError, match="cannot sort by 'name'"):
        run(Collect(), [BatchSplit(pa.record_batch({"name": name, "number": [1, 2]}))])


@pytest.mark.parametrize(("text", "size"), [("256M", 2**28), ("1.5gb", 3 * 2**29), ("2 KiB", 2048)])
def test_sizes(text, size):
    assert parse_size(text, "--memory") == size == parse_size(format_size(size), "--memory")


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


def test_counters_reach_the_driver_while_a_task_runs(runner_of, tmp_path):
    events = []
    with runner_of([events.append], workers=2, scratch=tmp_path) as runner:
        with pytest.raises(LimitError, match="enough"):
            runner.run(Endless(), splits_of(HUGE_GROUP, 1))
        assert isinstance(events[-1], JobStopped)
        assert (events[-2].fraction, events[-2].worker) == (0.5, 1)
        assert runner.run(Job(), splits_of(HUGE_GROUP, 2)).table().num_rows == len(HUGE_GROUP)
    assert not list(tmp_path.iterdir())


@dataclass
class Doomed(Job):
    phase: str
    dies: bool
    key, reducers = ("n",), 3

    def map(self, batches, task):
        self.fail(task)
        return batches

    def reduce(self, groups, task):
        self.fail(task)
        return super().reduce(groups, task)

    def fail(self, task):
        if (task.phase, task.index) == (self.phase, 2):
            os.kill(os.getpid(), signal.SIGKILL) if self.dies else 1 / 0


@pytest.mark.parametrize(("dies", "cause"), [(True, "worker"), (False, "ZeroDivisionError")])
@pytest.mark.parametrize(("phase", "split"), [("map", "a batch of 2"), ("reduce", "partition 2")])
def test_a_task_that_keeps_failing_is_named(runner_of, tmp_path, phase, split, dies, cause):
    message = f"{phase} task 2 of job Doomed failed 3 times, on {split}.*{cause}"
    with pytest.raises(RunError, match=message), runner_of(workers=2, scratch=tmp_path) as runner:
        runner.run(Doomed(phase, dies), splits_of(pa.record_batch({"n": range(8)}), 4))
    assert not list(tmp_path.iterdir())
