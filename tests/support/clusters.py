"""A standalone Spark cluster and an S3 server, both on loopback, for the tests to share."""

import os
import socket
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

ON_SPARK = pytest.mark.xdist_group("spark")  # one process has the cluster
HOST = "127.0.0.1"


def free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(command, port, log, **options):
    with open(log, "ab") as file:
        process = psutil.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        for _ in range(1200):
            assert process.poll() is None, log.read_text()
            with suppress(OSError), socket.create_connection((HOST, port)):
                break
            time.sleep(0.05)
        yield process
    finally:
        for one in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                one.kill()
        process.wait()


@pytest.fixture(scope="session")
def s3_environment(tmp_path_factory):
    """What a process needs to reach the server, and nothing but it."""
    port, log = free_port(), tmp_path_factory.mktemp("s3") / "log"
    environment = {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", port]
    with serving(command, port, log), pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield environment


class Bucket:
    """Reached through another client than the one that is being tested."""

    def __init__(self):
        import boto3

        self.client, self.name = boto3.client("s3"), f"b{os.urandom(4).hex()}"
        self.client.create_bucket(Bucket=self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return self / key

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def files(self):
        listed = self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        return [one["Key"] for one in listed if not one["Key"].endswith("/")]


@pytest.fixture
def bucket(s3_environment):
    bucket = Bucket()
    yield bucket
    bucket.client.close()


@pytest.fixture(scope="session")
def standalone(tmp_path_factory, s3_environment):
    """The master's URL, and the process of a worker with two cores."""
    import pyspark

    folder, home = tmp_path_factory.mktemp("cluster"), Path(pyspark.__file__).parent
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1",
        "PYTHONPATH": str(Path(__file__).parents[2]),  # for the tests' own jobs
    }
    with ExitStack() as stack:

        def start(name, *arguments):
            port, program = free_port(), f"org.apache.spark.deploy.{name.lower()}.{name}"
            command = [home / "bin/spark-class", program, "-h", HOST, "-p", port, "--webui-port", 0]
            server = serving([*command, *arguments], port, folder / "log", env=environment)
            return port, stack.enter_context(server)

        master = f"spark://{HOST}:{start('Master')[0]}"
        yield master, start("Worker", "-c", 2, "-m", "4G", "-d", folder / "work", master)[1]


@pytest.fixture(scope="session")
def spark(standalone):
    """A session with two executor processes."""
    from mrtool.engine.runners.spark.session import Request, session_for

    quick_start = "-XX:TieredStopAtLevel=1"
    conf = {
        "spark.driver.host": HOST,
        "spark.driver.extraJavaOptions": quick_start,
        "spark.executor.extraJavaOptions": quick_start,
        "spark.executor.cores": "1",
        "spark.locality.wait": "0",
        "spark.shuffle.io.maxRetries": "0",
        "spark.shuffle.readHostLocalDisk": "false",  # as if the executors were machines apart
        "spark.task.maxFailures": "3",
        "spark.ui.enabled": "false",
    }
    with session_for(Request(standalone[0], conf, timeout_seconds=120)) as session:
        wait_for_executors(session)
        yield session


def wait_for_executors(session):
    deadline = time.monotonic() + 120
    while session.sparkContext._jsc.sc().getExecutorIds().size() < 2:
        assert time.monotonic() < deadline
        time.sleep(0.1)
