"""From a command's options to a runner on Spark."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from mrtool.engine import Listener, Runner
from mrtool.engine.runners.spark.runner import SparkRunner
from mrtool.engine.runners.spark.session import (
    TIMEOUT_SECONDS,
    TIMEOUT_WITH_ARCHIVES_SECONDS,
    Request,
    is_local,
    session_for,
)
from mrtool.engine.storage.locations import absolute, is_uri
from mrtool.errors import UsageError
from mrtool.options.values import Texts, listed


@contextmanager
def spark_runner(
    output: str | None,
    listeners: Sequence[Listener],
    options: dict[str, Any],
    *,
    runner: Any,
    master: str | None,
    spark_conf: Mapping[str, object] | Texts,
    spark_timeout: float | None,
) -> Iterator[Runner]:
    """On a cluster, scratch is by default beside an output that is on shared storage."""
    conf = _conf(spark_conf)
    usual = TIMEOUT_WITH_ARCHIVES_SECONDS if "spark.archives" in conf else TIMEOUT_SECONDS
    seconds = usual if spark_timeout is None else spark_timeout
    if not 0 < seconds < 10**6:
        raise UsageError(f"--spark-timeout must be some seconds, not {seconds!r}")
    if options.get("checkpoint"):
        raise UsageError("--checkpoint is for the local runner, as Spark retries; leave it out")
    scratch = None if options.get("scratch") is None else os.fspath(options["scratch"])
    request = Request(master, conf, seconds, options.get("workers"), options.get("memory"), scratch)
    with session_for(request, None if isinstance(runner, str) else runner) as session:
        if not scratch and output and is_uri(output) and not is_local(session.sparkContext.master):
            parent = os.path.dirname(absolute(output))
            scratch = parent if is_uri(parent) else output
        options = options | {"scratch": scratch}
        with SparkRunner(session, listeners, timeout_seconds=seconds, **options) as started:
            yield started


def _conf(given: Mapping[str, object] | Texts) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in given.items()
        }
    conf = {}
    for key, mark, value in (text.partition("=") for text in listed(given)):
        if not mark or not key.startswith("spark."):
            raise UsageError(
                f"--spark-conf {key} is not a setting; write it like spark.executor.memory=4g"
            )
        conf[key] = value
    return conf
