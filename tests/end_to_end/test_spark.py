"""A real cluster of two executor processes gives what the local runner gives."""

import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.csv
import pytest

import mrtool
from mrtool.engine import BatchSplit, Job, SparkRunner
from mrtool.engine.events import JobFinished, TaskFailed, TaskFinished, TaskStarted
from mrtool.engine.runners.spark import executor
from mrtool.engine.storage import remote
from mrtool.options.query import ALGORITHMS
from tests.conftest import GROCERIES, ROOT
from tests.support.clusters import HOST, ON_SPARK, free_port, spark_home, wait_for_executors

pytestmark = ON_SPARK
CUSTOMERS = ROOT / "fixtures/customers.csv"
ORDERS = ROOT / "fixtures/orders.csv"


@pytest.fixture(scope="module")
def baskets(tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "baskets.dat"
    mrtool.generate(path, baskets=60_000, items=400, patterns=300)
    return path


@pytest.fixture
def remote_calls_on_executors(monkeypatch):
    """Send even the smallest remote calls to an executor."""
    monkeypatch.setattr("mrtool.engine.runners.spark.runner._MAX_DRIVER_CALL_BYTES", 0)


def local_output(tmp_path, command, *arguments, **options):
    command(*arguments, output=tmp_path / "local.tsv", **options)
    return (tmp_path / "local.tsv").read_bytes()


@pytest.mark.usefixtures("remote_calls_on_executors")
@pytest.mark.parametrize(
    "options",
    [
        *({"algorithm": name} for name in ALGORITHMS),
        {"memory": "2M", "top": 50, "significant": "5%", "holdout": "20%"},
        {"support": None, "max_length": None},  # findings
        {"support": None, "target": "negative", "memory": "2M"},
    ],
    ids=str,
)
def test_mining_gives_the_same_bytes(spark, tmp_path, baskets, options):
    options = {"support": "1%", "max_length": 3, "split_size": "700K"} | options
    events = []
    mrtool.mine(baskets, **options, runner=spark, output=tmp_path / "a", listeners=[events.append])
    assert (tmp_path / "a").read_bytes() == local_output(tmp_path, mrtool.mine, baskets, **options)
    assert {one.runner for one in events if isinstance(one, JobFinished)} == {"spark"}


def test_the_events_and_counters_are_those_of_the_local_runner(spark, baskets):
    def events_and_counters(**options):
        events = []
        query = {"support": "2%", "algorithm": "mrapriori", "max_length": 2, "target": "itemsets"}
        mrtool.mine(baskets, **query, split_size="1M", listeners=[events.append], **options)
        kinds = Counter(type(one).__name__ for one in events)
        del kinds["TaskProgressed"], kinds["ClusterJoined"]
        return kinds, [(one.name, one.counters) for one in events if isinstance(one, JobFinished)]

    assert events_and_counters(runner="spark", memory="1G") == events_and_counters(
        memory="1G", workers=1
    )


def test_neither_data_nor_results_pass_through_the_driver(spark, bucket, tmp_path, monkeypatch):
    mrtool.generate(tmp_path / "in.dat", baskets=300_000, items=400, patterns=300)
    source = bucket.put("in.dat", (tmp_path / "in.dat").read_bytes())
    moved = Counter()
    read = remote._ReadAheadFile.read
    commit = remote._S3Upload.commit

    def counted_read(file, size=-1):
        data = read(file, size)
        moved["read"] += len(data)
        return data

    def counted_commit(upload):
        moved["written"] += upload.file.tell()
        commit(upload)

    monkeypatch.setattr(remote._ReadAheadFile, "read", counted_read)
    monkeypatch.setattr(remote._S3Upload, "commit", counted_commit)
    mrtool.init(source, bucket / "shop.mrt", runner=spark)
    mrtool.mine(bucket / "shop.mrt", support="0.2%", output=bucket / "rules.tsv", runner=spark)
    expected = local_output(tmp_path, mrtool.mine, tmp_path / "in.dat", support="0.2%")
    assert bucket.get("rules.tsv") == expected
    assert min(len(expected), len(bucket.get("in.dat"))) > 10_000_000
    assert 0 < moved.total() < 2_000_000
    assert {name.partition("/")[0] for name in bucket.files()} == {
        "in.dat",
        "shop.mrt",
        "rules.tsv",
    }


@pytest.mark.usefixtures("remote_calls_on_executors")
def test_a_classifier_trains_and_predicts_on_shared_storage(spark, bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("mrtool.classifier.learners.mrmcar.learner.MAX_SEARCH_ROWS", 300)
    source = bucket.put("in.csv", CUSTOMERS.read_bytes())
    query = {"label": "left", "max_length": 2}
    mrtool.train(source, bucket / "model.json", **query, runner=spark)
    model = mrtool.train(CUSTOMERS, tmp_path / "model.json", **query)
    expected = json.loads((tmp_path / "model.json").read_bytes())
    assert json.loads(bucket.get("model.json")) | {"source": CUSTOMERS.name} == expected
    mrtool.predict(bucket / "model.json", source, output=bucket / "out.tsv/", runner=spark)
    assert bucket.files()[2:] == ["out.tsv/_SUCCESS", "out.tsv/part-00000.tsv"]
    expected = local_output(tmp_path, mrtool.predict, model, CUSTOMERS)
    assert bucket.get("out.tsv/part-00000.tsv") == expected


def test_a_dataset_on_the_drivers_disk_goes_to_scratch_and_back(spark, bucket, tmp_path):
    mrtool.init(GROCERIES, tmp_path / "d")
    mrtool.init(GROCERIES, tmp_path / "d", append=True, runner=spark, scratch=bucket / "tmp")
    twice = mrtool.mine([GROCERIES, GROCERIES], support="2%")
    assert list(mrtool.mine(tmp_path / "d", support="2%")) == list(twice)
    assert not bucket.files()


def test_a_dataframe_of_order_lines_or_of_lists(spark):
    rows = [(number // 3, f"item {number * number % 7}") for number in range(90)]
    lines = spark.createDataFrame(rows, "order_id long, product string").repartition(3)
    grouped = [[item for _, item in rows[at : at + 3]] for at in range(0, 90, 3)]
    expected = list(mrtool.mine(grouped, min_count=2))
    assert list(mrtool.mine(lines, min_count=2)) == expected
    lists = spark.createDataFrame([(one,) for one in grouped], "items array<string>")
    assert list(mrtool.mine(lists, min_count=2)) == expected
    odd = lines.toDF("order.id", "a`b")
    assert (
        list(mrtool.mine(odd, basket_column="order.id", item_column="a`b", min_count=2)) == expected
    )
    with pytest.raises(mrtool.RunError, match="CAST_INVALID_INPUT"):
        mrtool.mine(lines.selectExpr("order_id", "cast(product as int) as product"))
    with pytest.raises(mrtool.InputError, match="is empty"):
        mrtool.mine(lists.limit(0), min_count=2)
    with pytest.raises(mrtool.UsageError, match='needs runner="spark"'):
        mrtool.mine(lists, runner="local")


def test_a_fault_in_the_input_names_its_line(spark, bucket):
    source = bucket.put("in.csv", b"tea,jam\n" * 5000 + b'tea,"jam\n')
    with pytest.raises(mrtool.InputError, match=f"{source}, line 5001: the file ends inside"):
        mrtool.mine(source, runner=spark, split_size="16K", layout="baskets")


def test_executors_that_lack_something_say_what(spark, monkeypatch):
    splits = [BatchSplit(pa.record_batch({"n": [1]}))]
    lacks = {
        "has another mrtool": executor.ExecutorRequirements("other"),
        "cannot see /nowhere; give --scratch": executor.ExecutorRequirements(
            executor.source_digest(), "/nowhere/a"
        ),
    }
    for message, requirements in lacks.items():
        with SparkRunner(spark) as runner:
            runner._requirements = requirements
            with pytest.raises(mrtool.UsageError, match=message):
                runner.run(Job(), splits)
    monkeypatch.setattr(spark.sparkContext, "pythonExec", "/nowhere/python")
    with pytest.raises(mrtool.UsageError, match=r"spark.pyspark.python=PATH"):
        mrtool.mine(GROCERIES, runner=spark)
    with pytest.raises(mrtool.UsageError, match=r"session has another spark.master"):
        mrtool.mine(GROCERIES, master="local[1]")


@dataclass
class Gated(Job):
    """Its reducers wait until a file exists."""

    gate: str
    key = ("n",)
    reducers = 4

    def reduce(self, groups, task):
        while not os.path.exists(self.gate):
            time.sleep(0.02)
        return super().reduce(groups, task)


class ReportSchedulerPool(Job):
    def map(self, batches, task):
        from pyspark import TaskContext

        pool = TaskContext.get().getLocalProperty("spark.scheduler.pool")
        yield pa.record_batch({"pool": [str(pool)]})


def test_jobs_have_the_local_properties_of_their_caller(spark):
    context = spark.sparkContext
    splits = [BatchSplit(pa.record_batch({"n": [1]}))]
    context.setLocalProperty("spark.scheduler.pool", "night")
    try:
        with SparkRunner(spark) as runner:
            assert runner.run(ReportSchedulerPool(), splits).table()["pool"].to_pylist() == [
                "night"
            ]
        assert context.getLocalProperty("spark.jobGroup.id") is None
    finally:
        context.setLocalProperty("spark.scheduler.pool", None)


def executors_of(worker):
    return [one for one in worker.children() if one.name() == "java" and one.status() != "zombie"]


def test_an_executor_that_is_killed_with_its_map_output_changes_nothing(
    spark, standalone, tmp_path
):
    wait_for_executors(spark)
    victim = executors_of(standalone.worker)[0]
    gate = tmp_path / "gate"
    events = []

    def kill(event):
        events.append(event)
        waiting = [one for one in events if isinstance(one, TaskStarted) and one.phase == "reduce"]
        if len(waiting) == 2 and not gate.exists():
            for process in [victim, *victim.children(recursive=True)]:
                process.kill()
            gate.touch()

    splits = [BatchSplit(pa.record_batch({"n": range(at, 4000, 8)})) for at in range(8)]
    with SparkRunner(spark, [kill]) as runner:
        result = runner.run(Gated(str(gate)), splits)
        assert sorted(result.table()["n"].to_pylist()) == list(range(4000))
    assert any(isinstance(one, TaskFailed) and "was lost" in one.cause for one in events)
    assert result.counters["MAP_INPUT_RECORDS"] == result.counters["REDUCE_OUTPUT_RECORDS"] == 4000
    assert result.counters["TOTAL_LAUNCHED_MAPS"] > 8


def test_mining_survives_a_killed_executor(spark, standalone, tmp_path, baskets):
    wait_for_executors(spark)
    victims = executors_of(standalone.worker)[:1]

    def kill(event):
        if isinstance(event, TaskFinished) and event.job == "to_items_2" and victims:
            victims.pop().kill()

    query = {"support": "1%", "algorithm": "mrapriori", "max_length": 2, "split_size": "300K"}
    mrtool.mine(baskets, **query, runner=spark, output=tmp_path / "out.tsv", listeners=[kill])
    assert not victims
    assert (tmp_path / "out.tsv").read_bytes() == local_output(
        tmp_path, mrtool.mine, baskets, **query
    )
    wait_for_executors(spark)


def test_the_command_starts_and_stops_a_session_of_its_own(cli, tmp_path):
    command = ["mine", ORDERS, "--support", "2%"]
    done = cli(
        *command, "--runner", "spark", "--spark-conf", "spark.app.name=a=b", "--events", "log"
    )
    local = cli(*command)
    assert done.stdout == local.stdout
    assert done.stderr.splitlines()[1:] == local.stderr.splitlines()
    events = list(map(json.loads, (tmp_path / "log").read_text().splitlines()))
    assert {one["runner"] for one in events if one["event"] == "job_finished"} == {"spark"}


def test_it_runs_under_spark_submit(cli, tmp_path):
    (tmp_path / "submit.py").write_text("from mrtool.cli.main import main; main()")
    command = ["mine", GROCERIES, "--support", "2%"]
    submit = [spark_home() / "bin/spark-submit", "--master", "local[1]", "submit.py"]
    done = subprocess.run(
        [*submit, *command, "--runner", "spark", "-o", "out.tsv"],
        cwd=tmp_path,
        env=os.environ | {"PYSPARK_PYTHON": sys.executable},
        capture_output=True,
        check=True,
    )
    assert b"Running on Spark at local[1]" in done.stdout
    assert (tmp_path / "out.tsv").read_bytes() == cli(*command).stdout


def test_what_is_missing_gets_one_line(cli, tmp_path):
    def line(*arguments, status=2, **options):
        done = cli("mine", GROCERIES, "--runner", "spark", *arguments, status=status, **options)
        (only,) = done.stderr.splitlines()
        return only

    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pyspark'] = None")
    assert 'pip install ".[spark]"' in line(env={"PYTHONPATH": f"{tmp_path}:{ROOT}"})
    assert "install Java 17" in line(env={"JAVA_HOME": "", "PATH": str(tmp_path)})
    assert "no Spark master answers" in line("--master", f"spark://{HOST}:{free_port()}", status=1)
    assert "is not a master" in line("--master", "cluster:7077")
    assert "is not a setting" in line("--spark-conf", "cores")
    cramped = ["--master", "local[1]", "--spark-conf", "spark.executor.pyspark.memory=256m"]
    assert "if spark.executor.pyspark.memory is set" in line(*cramped)
    assert "for the local runner" in line("--checkpoint", "kept")
    assert "is for Spark" in line("--runner", "local", "--master", "yarn")
    with socket.create_server((HOST, 0)) as silent:
        master = f"spark://{HOST}:{silent.getsockname()[1]}"
        quiet = ["--spark-conf", f"spark.driver.host={HOST}", "--spark-timeout", 6]
        assert "did not start" in line("--master", master, *quiet, status=1)
