"""Starting a runner on Spark from a command's options."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from mrtool.engine import Listener, Runner
from mrtool.engine.runners.spark.runner import SparkRunner
from mrtool.engine.runners.spark.session import (
    TIMEOUT_SECONDS,
    TIMEOUT_WITH_ARCHIVES_SECONDS,
    SessionRequest,
    is_local,
    session_for,
)
from mrtool.engine.storage.locations import absolute, is_uri
from mrtool.options.run import EngineOptions, RunOptions


@contextmanager
def start_spark_runner(
    options: RunOptions, output: str | None, listeners: Sequence[Listener]
) -> Iterator[Runner]:
    """Run in the user's session, or else in one that ends with the block."""
    conf = dict(options.spark_conf)
    timeout = options.spark_timeout
    if timeout is None:
        timeout = TIMEOUT_WITH_ARCHIVES_SECONDS if "spark.archives" in conf else TIMEOUT_SECONDS
    request = SessionRequest(
        options.master, conf, timeout, options.workers, options.memory, options.scratch
    )
    users_session = None if isinstance(options.runner, str) else options.runner
    with session_for(request, users_session) as session:
        engine_keywords = EngineOptions.select(vars(options))
        if not options.scratch and not is_local(session.sparkContext.master):
            engine_keywords["scratch"] = _scratch_beside(output)
        with SparkRunner(session, listeners, timeout_seconds=timeout, **engine_keywords) as runner:
            yield runner


def _scratch_beside(output: str | None) -> str | None:
    """Return the folder of an output on shared storage, which the executors can reach."""
    if not output or not is_uri(output):
        return None
    parent = os.path.dirname(absolute(output))
    return parent if is_uri(parent) else output
