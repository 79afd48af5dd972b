"""Finding a SparkSession, or starting one, with one line for each way in which that can fail."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO, Any

from mrtool.engine.runners.spark.action import cause_in
from mrtool.engine.settings import available_cores
from mrtool.engine.storage.locations import is_remote, local_path
from mrtool.errors import RunError, UsageError
from mrtool.sizes import GIB, MIB, parse_size

TIMEOUT_SECONDS, TIMEOUT_WITH_ARCHIVES_SECONDS = 60, 600
MEMORY_KEYS = ("spark.executor.pyspark.memory", "spark.executor.memoryOverhead")
_CONNECT_SECONDS = _EXIT_SECONDS = 5
_MASTERS = r"local(\[(\d+|\*)(\s*,\s*\d+)?\])?|local-cluster\[.*\]|yarn|k8s://.+|spark://.+:\d+"
_CONNECT_ADVICE = "check --master, and that the cluster is running"


def is_local(master: str) -> bool:
    return master.startswith("local")


@dataclass(frozen=True)
class Request:
    """The options that bear on a session. None means the default."""

    master: str | None = None
    conf: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout_seconds: float = TIMEOUT_SECONDS
    workers: int | None = None
    memory: int | str | None = None
    scratch: str | None = None

    @property
    def settings(self) -> dict[str, str]:
        return dict(self.conf) | ({"spark.master": self.master} if self.master else {})


@contextmanager
def session_for(request: Request, session: Any = None) -> Iterator[Any]:
    """The given session, or else the active one, or else one that ends with the block."""
    try:
        from pyspark import SparkContext
        from pyspark.sql import SparkSession
    except ImportError as error:
        raise UsageError(
            '--runner spark needs PySpark; run pip install ".[spark]" in the clone'
        ) from error
    if session is None and SparkContext._active_spark_context:
        session = SparkSession.builder.getOrCreate()
    if type(session).__module__.startswith("pyspark.sql.connect"):
        raise UsageError("Spark Connect has no RDDs for the shuffle; use a classic SparkSession")
    if session is not None:
        if not session.sparkContext._jsc:
            raise UsageError("this Spark session has been stopped; pass one that is running")
        for key, value in request.settings.items():
            if session.conf.get(key, None) != value:
                raise UsageError(
                    f"the running Spark session has another {key}; leave that out, or stop it"
                )
        yield session
        return
    _check_master(request.settings.get("spark.master"))
    with tempfile.TemporaryFile() as log:
        start = _Start(request, None if "spark.log.level" in request.conf else log)
        try:
            yield start.session()
        finally:
            start.undo()


def _check_master(master: str | None) -> None:
    """Spark tries a standalone master for a minute, though it may be refused at once."""
    if master is None:
        return
    if not re.fullmatch(_MASTERS, master):
        raise UsageError(
            f"--master {master} is not a master; write it like local[4], spark://host:7077, "
            "yarn or k8s://https://host:6443"
        )
    if master.startswith("spark://"):
        for address in master.removeprefix("spark://").split(","):
            host, _, port = address.rpartition(":")
            with (
                suppress(OSError, ValueError, OverflowError),
                socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS),
            ):
                return
        raise RunError(f"no Spark master answers at {master}; {_CONNECT_ADVICE}")


def _remove_executors_logs(application: str) -> None:
    """Those of a local cluster are in PySpark's own folder."""
    from pyspark.find_spark_home import _find_spark_home

    work = os.path.join(_find_spark_home(), "work")
    shutil.rmtree(os.path.join(work, application))
    os.rmdir(work)


class _Start:
    """Java's output goes to `log`, so that stdout has only data, and stderr only our notes."""

    def __init__(self, request: Request, log: IO[bytes] | None) -> None:
        self._request, self._log = request, log
        self._session: Any = None
        self._gateway: Any = None
        self._error: Exception | None = None

    def session(self) -> Any:
        from pyspark import SparkContext

        home = os.environ.get("JAVA_HOME")
        is_running = SparkContext._gateway or "PYSPARK_GATEWAY_PORT" in os.environ
        if not is_running and not shutil.which(os.path.join(home, "bin/java") if home else "java"):
            raise UsageError(
                f"--runner spark needs Java, and {f'JAVA_HOME {home}' if home else 'the PATH'} "
                "has none; install Java 17 or later, or point JAVA_HOME at it"
            )
        # On a thread it can be given up, and PySpark leaves the handler of Ctrl-C alone.
        thread = threading.Thread(target=self._start, daemon=True)
        # Our tasks do not use pandas, and a thread that is given up may warn after the block.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        with warnings.catch_warnings(action="ignore"):
            thread.start()
            thread.join(seconds := self._request.timeout_seconds)
        master = self._request.settings.get("spark.master", "its default master")
        if thread.is_alive():
            raise RunError(
                f"Spark did not start at {master} in {seconds:g} s; "
                f"{_CONNECT_ADVICE}, or raise --spark-timeout"
            )
        if self._error:
            said = str(self._error) if self._gateway or is_running else self._logged()
            is_old = "UnsupportedClassVersionError" in said
            remedy = "install Java 17 or later" if is_old else "check --master and --spark-conf"
            raise RunError(
                f"Spark could not start at {master}: {cause_in(said or str(self._error))}; {remedy}"
            ) from self._error
        return self._session

    def undo(self) -> None:
        """Stop the session, and wait for a Java of our own to remove its files."""
        from pyspark import SparkContext

        if self._session:
            with suppress(Exception):  # as when Java has ended
                context = self._session.sparkContext
                application = context.applicationId
                self._session.stop()
                if context.master.startswith("local-cluster") and self._log:
                    _remove_executors_logs(application)
        if self._gateway and (java := self._gateway.proc):
            java.stdin.close()
            try:
                java.wait(_EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                java.kill()
            self._gateway.close()
            SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None

    def _start(self) -> None:
        from pyspark import SparkConf, SparkContext
        from pyspark.java_gateway import launch_gateway
        from pyspark.sql import SparkSession

        try:
            settings = list(self._request.settings.items())
            if not SparkContext._gateway:
                streams = {"stdout": self._log or sys.__stderr__, "stderr": self._log}
                self._gateway = launch_gateway(SparkConf().setAll(settings), streams)
                SparkContext._ensure_initialized(gateway=self._gateway)
            conf = self._with_defaults(SparkConf().setAll(settings))
            context = SparkContext(conf=conf)
            if python := conf.get("spark.pyspark.python", os.environ.get("PYSPARK_PYTHON")):
                context.pythonExec = python
            elif context.master.startswith(("local", "spark:")):
                context.pythonExec = sys.executable
            self._session = SparkSession(context)
        except Exception as error:
            self._error = error

    def _with_defaults(self, conf: Any) -> Any:
        """These give way to --spark-conf, spark-submit's options and spark-defaults.conf."""
        request, master = self._request, conf.get("spark.master", "local[*]")
        if master == "local[*]" and "spark.master" not in request.settings:
            conf.setMaster(f"local[{request.workers or available_cores()},3]")
        if conf.get("spark.app.name") == "pyspark-shell":
            conf.setAppName("mrtool")
        defaults: dict[str, object] = {"spark.app.name": "mrtool"}
        if is_local(master):
            is_here = request.scratch and not is_remote(request.scratch)
            folder = local_path(request.scratch or "") if is_here else tempfile.gettempdir()
            defaults |= {"spark.local.dir": folder, "spark.ui.enabled": "false"}
            defaults["spark.driver.host"] = "127.0.0.1"
        else:
            budget = parse_size(request.memory or GIB, "--memory")
            if not any(map(conf.contains, MEMORY_KEYS)):
                defaults[MEMORY_KEYS[1]] = (budget + max(GIB, budget // 4)) // MIB
            if request.workers:
                defaults["spark.executor.cores"] = request.workers
        for key, value in defaults.items():
            conf.setIfMissing(key, str(value))
        return conf.set("spark.ui.showConsoleProgress", "false")

    def _logged(self) -> str:
        if self._log is None:
            return ""
        self._log.seek(0)
        return self._log.read().decode(errors="replace")
