"""Finding a SparkSession or starting one, with an error of one line for each way to fail."""

import os
import re
import shutil
import socket
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from mrtool.engine.runners.spark.errors import root_cause
from mrtool.engine.runners.spark.jvm import Jvm, is_jvm_connected
from mrtool.engine.settings import available_cores
from mrtool.engine.storage.locations import is_remote, local_path
from mrtool.errors import RunError, UsageError
from mrtool.sizes import GIB, MIB, parse_size

TIMEOUT_SECONDS = 60
TIMEOUT_WITH_ARCHIVES_SECONDS = 600
_OVERHEAD_KEY = "spark.executor.memoryOverhead"
PYTHON_MEMORY_KEYS = ("spark.executor.pyspark.memory", _OVERHEAD_KEY)
"""The settings that give an executor memory outside Java's heap. The first that is set counts."""

_CONNECT_SECONDS = 5
_MASTER = re.compile(
    r"local(\[(\d+|\*)(\s*,\s*\d+)?\])?|local-cluster\[.*\]|yarn|k8s://.+|spark://.+:\d+"
)
_CONNECT_REMEDY = "check --master, and that the cluster is running"
# What Spark falls back on if nobody has chosen.
_UNCHOSEN_MASTER = "local[*]"
_UNCHOSEN_APP_NAME = "pyspark-shell"
_LOCAL_ATTEMPTS = 3


def is_local(master: str) -> bool:
    """Tell whether a master, such as local[4] or local-cluster[...], runs on this machine alone."""
    return master.startswith("local")


@dataclass(frozen=True)
class SessionRequest:
    """The user's options that bear on a session. None means the default."""

    master: str | None = None
    conf: Mapping[str, str] = field(default_factory=dict, repr=False)  # it may hold secrets
    timeout_seconds: float = TIMEOUT_SECONDS
    workers: int | None = None
    memory: int | str | None = None
    scratch: str | None = None

    @property
    def settings(self) -> dict[str, str]:
        """The Spark settings that the user gave, with the master among them."""
        settings = dict(self.conf)
        if self.master:
            settings["spark.master"] = self.master
        return settings


@contextmanager
def session_for(request: SessionRequest, session: Any = None) -> Iterator[Any]:
    """Yield the given session, or else the active one, or else one that ends with the block."""
    try:
        import pyspark.sql  # noqa: F401
    except ImportError as error:
        raise UsageError(
            '--runner spark needs PySpark; run pip install ".[spark]" in the clone'
        ) from error
    if session is None:
        session = _active_session()
    if session is None:
        with _new_session(request) as started:
            yield started
        return
    _refuse_spark_connect(session)
    if not _is_running(session):
        raise UsageError("this Spark session has been stopped; pass one that is running")
    _check_settings_match(request, session.conf)
    yield session


def default_settings(request: SessionRequest, chosen: Mapping[str, str]) -> dict[str, str]:
    """Return the settings that mrtool adds to a session that it starts.

    `chosen` has those from --spark-conf, spark-submit and spark-defaults.conf, which prevail.
    """
    master = chosen.get("spark.master", _UNCHOSEN_MASTER)
    defaults = _local_defaults(request) if is_local(master) else _cluster_defaults(request, chosen)
    defaults = {key: value for key, value in defaults.items() if key not in chosen}
    if master == _UNCHOSEN_MASTER and "spark.master" not in request.settings:
        cores = request.workers or available_cores()
        defaults["spark.master"] = f"local[{cores},{_LOCAL_ATTEMPTS}]"
    if chosen.get("spark.app.name", _UNCHOSEN_APP_NAME) == _UNCHOSEN_APP_NAME:
        defaults["spark.app.name"] = "mrtool"
    return defaults


def _local_defaults(request: SessionRequest) -> dict[str, str]:
    folder = tempfile.gettempdir()
    if request.scratch and not is_remote(request.scratch):
        folder = local_path(request.scratch)
    return {
        "spark.local.dir": folder,
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
    }


def _cluster_defaults(request: SessionRequest, chosen: Mapping[str, str]) -> dict[str, str]:
    defaults = {}
    budget_bytes = parse_size(request.memory or GIB, "--memory")
    if not any(key in chosen for key in PYTHON_MEMORY_KEYS):
        margin_bytes = max(GIB, budget_bytes // 4)
        defaults[_OVERHEAD_KEY] = str((budget_bytes + margin_bytes) // MIB)
    if request.workers:
        defaults["spark.executor.cores"] = str(request.workers)
    return defaults


def _active_session() -> Any:
    """Return the session that the program has running, or None."""
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        session = SparkSession.active()
    except PySparkRuntimeError:
        return None
    _refuse_spark_connect(session)
    return session if _is_running(session) else None


def _is_running(session: Any) -> bool:
    # PySpark has no public test for this, but a stopped context cannot answer any question.
    try:
        return bool(session.sparkContext.applicationId)
    except Exception:
        return False


def _is_spark_connect(session: Any) -> bool:
    return type(session).__module__.startswith("pyspark.sql.connect")


def _refuse_spark_connect(session: Any) -> None:
    if _is_spark_connect(session):
        raise UsageError("Spark Connect has no RDDs for the shuffle; use a classic SparkSession")


def _check_settings_match(request: SessionRequest, conf: Any) -> None:
    for key, value in request.settings.items():
        if conf.get(key, None) != value:
            raise UsageError(
                f"the running Spark session has another {key}; leave that out, or stop it"
            )


@contextmanager
def _new_session(request: SessionRequest) -> Iterator[Any]:
    master = request.settings.get("spark.master")
    if master is not None:
        _check_master(master)
    _check_java()
    with ExitStack() as stack:
        # Java's output is kept aside, so that stdout has only data, and stderr only our notes.
        log = None
        if "spark.log.level" not in request.conf:
            log = stack.enter_context(tempfile.TemporaryFile())
        if master is not None and master.startswith("local-cluster"):
            stack.enter_context(_temporary_spark_home())
        starter = _SessionStarter(request, log)
        stack.callback(starter.stop)
        yield starter.start()


def _check_master(master: str) -> None:
    """Refuse a master that is misspelt, or that does not answer, which Spark tries for a minute."""
    if not _MASTER.fullmatch(master):
        raise UsageError(
            f"--master {master} is not a master; write it like local[4], spark://host:7077, "
            "yarn or k8s://https://host:6443"
        )
    if master.startswith("spark://"):
        addresses = master.removeprefix("spark://").split(",")
        if not any(_accepts_connections(address) for address in addresses):
            raise RunError(f"no Spark master answers at {master}; {_CONNECT_REMEDY}")


def _accepts_connections(address: str) -> bool:
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, ValueError, OverflowError):
        return False
    return True


def _is_java_running() -> bool:
    is_under_spark_submit = "PYSPARK_GATEWAY_PORT" in os.environ
    return is_under_spark_submit or is_jvm_connected()


def _check_java() -> None:
    java_home = os.environ.get("JAVA_HOME")
    java = os.path.join(java_home, "bin/java") if java_home else "java"
    if _is_java_running() or shutil.which(java):
        return
    place = f"JAVA_HOME {java_home}" if java_home else "the PATH"
    raise UsageError(
        f"--runner spark needs Java, and {place} has none; "
        "install Java 17 or later, or point JAVA_HOME at it"
    )


@contextmanager
def _temporary_spark_home() -> Iterator[None]:
    """Point SPARK_HOME at a temporary folder of links to Spark's installation.

    A local-cluster master always puts its executors' files in $SPARK_HOME/work, and mrtool must not
    write in the installation.
    """
    import pyspark

    users_home = os.environ.get("SPARK_HOME")
    installation = Path(users_home or Path(pyspark.__file__).parent).absolute()
    with tempfile.TemporaryDirectory(prefix="mrtool-spark-", ignore_cleanup_errors=True) as home:
        for entry in installation.glob("*"):
            if entry.name != "work":
                Path(home, entry.name).symlink_to(entry)
        os.environ["SPARK_HOME"] = home
        try:
            yield
        finally:
            if users_home is None:
                del os.environ["SPARK_HOME"]
            else:
                os.environ["SPARK_HOME"] = users_home


class _SessionStarter:
    """Builds a session on a thread. There it can be given up, and PySpark leaves Ctrl-C alone."""

    def __init__(self, request: SessionRequest, log: IO[bytes] | None) -> None:
        self._request = request
        self._log = log
        self._jvm = Jvm()
        self._session: Any = None
        self._owns_context = False
        self._error: Exception | None = None

    def start(self) -> Any:
        """Return a running session, within the request's timeout."""
        master = self._request.settings.get("spark.master", "its default master")
        seconds = self._request.timeout_seconds
        thread = threading.Thread(target=self._build_or_keep_error, daemon=True)
        # Our tasks do not use pandas, and a thread that is given up may warn after the block.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        with warnings.catch_warnings(action="ignore"):
            thread.start()
            thread.join(seconds)
        if thread.is_alive():
            raise RunError(
                f"Spark did not start at {master} in {seconds:g} s; "
                f"{_CONNECT_REMEDY}, or raise --spark-timeout"
            )
        if self._error is not None:
            raise self._start_error(master, self._error) from self._error
        _refuse_spark_connect(self._session)
        if not self._owns_context:
            _check_settings_match(self._request, self._session.sparkContext.getConf())
        return self._session

    def stop(self) -> None:
        """Stop whatever `start` started, even if it failed or is still under way."""
        if self._owns_context:
            with suppress(Exception):  # as when Java has ended
                self._session.stop()
            # If that failed half-way, PySpark would count the context as active for ever.
            with suppress(Exception):
                self._session.sparkContext.stop()
        self._jvm.stop()

    def _build_or_keep_error(self) -> None:
        try:
            self._build()
        except Exception as error:
            self._error = error

    def _build(self) -> None:
        from pyspark import SparkConf
        from pyspark.sql import SparkSession

        began_at_milliseconds = int(time.time() * 1000)
        settings = self._request.settings
        self._jvm.start(settings, self._log)
        # Without a Java, a master that spark-submit or a file has chosen cannot be seen.
        if is_jvm_connected() or "spark.master" in settings:
            chosen = dict(SparkConf().getAll()) | settings
            settings |= default_settings(self._request, chosen)
        settings["spark.ui.showConsoleProgress"] = "false"
        self._session = SparkSession.builder.config(map=settings).getOrCreate()
        if _is_spark_connect(self._session):
            return

        # The builder adopts a SparkContext that the program made by itself, which must live on.
        context = self._session.sparkContext
        self._owns_context = context.startTime >= began_at_milliseconds
        if self._owns_context:
            _choose_executors_python(context)

    def _start_error(self, master: str, error: Exception) -> RunError:
        trace = str(error)
        if self._log is not None and not _is_java_running():
            # Java has failed to start, and only its log says why.
            self._log.seek(0)
            trace = self._log.read().decode(errors="replace") or trace
        is_java_too_old = "UnsupportedClassVersionError" in trace
        remedy = (
            "install Java 17 or later" if is_java_too_old else "check --master and --spark-conf"
        )
        return RunError(f"Spark could not start at {master}: {root_cause(trace)}; {remedy}")


def _choose_executors_python(context: Any) -> None:
    """Set the Python that executors run. By itself, PySpark reads only PYSPARK_PYTHON."""
    python = context.getConf().get("spark.pyspark.python", os.environ.get("PYSPARK_PYTHON"))
    if python:
        context.pythonExec = python
    elif context.master.startswith(("local", "spark:")):
        context.pythonExec = sys.executable
