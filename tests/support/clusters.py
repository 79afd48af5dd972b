"""A standalone Spark cluster and an S3 server, both on loopback, for the tests to share."""

import os
import socket
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

ON_SPARK = [pytest.mark.spark, pytest.mark.xdist_group("spark")]  # one process has the cluster
HOST = "127.0.0.1"


def free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(command, port, log, **options):
    """Start a server, wait until it listens, and kill it with its children after the block."""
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
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@pytest.fixture(scope="session")
def s3_environment(tmp_path_factory):
    """Start the S3 server, and set the variables with which a process reaches it and no other."""
    port = free_port()
    log = tmp_path_factory.mktemp("s3") / "log"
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
    """A new bucket, reached through boto3 so as not to rely on the client under test."""

    def __init__(self):
        import boto3

        self.client = boto3.client("s3")
        self.name = f"b{os.urandom(4).hex()}"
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
        return [entry["Key"] for entry in listed if not entry["Key"].endswith("/")]


@pytest.fixture
def bucket(s3_environment):
    bucket = Bucket()
    yield bucket
    bucket.client.close()


def spark_home():
    import pyspark

    return Path(pyspark.__file__).parent


class StandaloneCluster(NamedTuple):
    master_url: str
    worker: psutil.Popen


@pytest.fixture(scope="session")
def standalone(tmp_path_factory, s3_environment):
    """Start a master, and a worker with two cores."""
    folder = tmp_path_factory.mktemp("cluster")
    home = spark_home()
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
            port = free_port()
            program = f"org.apache.spark.deploy.{name.lower()}.{name}"
            command = [home / "bin/spark-class", program, "-h", HOST, "-p", port, "--webui-port", 0]
            server = serving([*command, *arguments], port, folder / "log", env=environment)
            return port, stack.enter_context(server)

        master_port, _ = start("Master")
        master_url = f"spark://{HOST}:{master_port}"
        _, worker = start("Worker", "-c", 2, "-m", "4G", "-d", folder / "work", master_url)
        yield StandaloneCluster(master_url, worker)


@pytest.fixture(scope="session")
def spark(standalone):
    """Start a session with two executor processes."""
    from mrtool.engine.runners.spark.session import SessionRequest, session_for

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
    with session_for(SessionRequest(standalone.master_url, conf, timeout_seconds=120)) as session:
        wait_for_executors(session)
        yield session


def wait_for_executors(session):
    """Wait until both executors have joined. PySpark 4.0 has no public way to count them."""
    deadline = time.monotonic() + 120
    while session.sparkContext._jsc.sc().getExecutorIds().size() < 2:
        assert time.monotonic() < deadline
        time.sleep(0.1)
