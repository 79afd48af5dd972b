"""Starting and ending the Java process behind a session that mrtool starts.

Only this module uses parts of PySpark that are not documented: the function `launch_gateway`, and
`SparkContext._gateway` and `_jvm`, which hold the connection to Java. Left to itself, the public
builder starts Java too, but it cannot do three things:

- Keep Java's log off this process's stdout and stderr.
- Show what spark-submit and spark-defaults.conf have set before the session starts, which decides
  mrtool's own defaults.
- End Java. It would keep its files until Python had exited, and pass the first session's settings,
  keys included, on to every later session.

If a release of PySpark lacks those parts, `Jvm` does nothing, and runs work without the three.
"""

import inspect
import subprocess
import sys
from collections.abc import Mapping
from typing import IO, Any

_EXIT_SECONDS = 5


def can_manage_jvm() -> bool:
    """Tell whether this PySpark has the undocumented parts that `Jvm` needs."""
    from pyspark import SparkContext

    try:
        from pyspark.java_gateway import launch_gateway
    except ImportError:
        return False
    parameters = inspect.signature(launch_gateway).parameters
    return (
        "conf" in parameters
        and "popen_kwargs" in parameters
        and hasattr(SparkContext, "_gateway")
        and hasattr(SparkContext, "_jvm")
    )


def is_jvm_connected() -> bool:
    """Tell whether PySpark is known to have a Java, after which `SparkConf()` has its settings."""
    from pyspark import SparkContext

    return can_manage_jvm() and SparkContext._gateway is not None


class Jvm:
    """A Java process for PySpark. One that was already running is used, and never ended."""

    def __init__(self) -> None:
        self._gateway: Any = None

    def start(self, settings: Mapping[str, str], log: IO[bytes] | None) -> None:
        """Start Java, with its output in `log` or else on stderr, or connect to spark-submit's."""
        if not can_manage_jvm() or is_jvm_connected():
            return
        from pyspark import SparkConf, SparkContext
        from pyspark.java_gateway import launch_gateway

        self._gateway = launch_gateway(
            conf=SparkConf().setAll(list(settings.items())),
            popen_kwargs={"stdout": log or sys.__stderr__, "stderr": log},
        )
        SparkContext._gateway = self._gateway
        SparkContext._jvm = self._gateway.jvm

    def stop(self) -> None:
        """End a Java that `start` launched, and wait for it to remove its files."""
        process = getattr(self._gateway, "proc", None)  # None under spark-submit too
        if process is None:
            return
        from pyspark import SparkContext

        # Py4J frees Java's objects from a thread of its own, which logs a traceback if Java has
        # gone. It sends nothing once its client is marked as disconnected.
        getattr(self._gateway, "_gateway_client", self._gateway).is_connected = False
        process.stdin.close()  # at which Java exits
        try:
            process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
        self._gateway.close()
        self._gateway = None
        SparkContext._gateway = None
        SparkContext._jvm = None
