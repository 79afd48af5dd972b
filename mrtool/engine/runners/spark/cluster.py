"""What a Spark session's settings mean to the engine: cores, memory and storage."""

import re
from dataclasses import replace
from typing import Any

from mrtool.engine.runners.spark.session import PYTHON_MEMORY_KEYS, is_local
from mrtool.engine.settings import Settings
from mrtool.engine.storage.files import FileSystem
from mrtool.sizes import MIB, parse_size

_MIN_OVERHEAD_BYTES = 384 * MIB  # that Spark gives an executor beside Java's heap
_MAX_SPLIT_BYTES = 64 * MIB  # large, as the driver makes a few requests to storage for each split
_UNLIMITED_EXECUTORS = 2**31 - 1
_LOCAL_CLUSTER = re.compile(r"local-cluster\[\s*(?P<executors>\d+)\s*,\s*(?P<cores>\d+)")
_S3A_PREFIX = "spark.hadoop.fs.s3a."
_ARROW_OPTION_BY_S3A_KEY = {
    "endpoint": "endpoint_override",
    "endpoint.region": "region",
    "access.key": "access_key",
    "secret.key": "secret_key",
    "session.token": "session_token",
}


class SparkCluster:
    """The cluster behind a SparkContext, as its settings describe it."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._conf: dict[str, str] = dict(context.getConf().getAll())

    def files(self) -> FileSystem:
        """Return a file system that reaches S3 as Spark's own reader would, if the session says."""
        options = {}
        for key, option in _ARROW_OPTION_BY_S3A_KEY.items():
            if value := self._conf.get(_S3A_PREFIX + key):
                options[option] = value
        if options and self._conf.get(_S3A_PREFIX + "connection.ssl.enabled") == "false":
            options["scheme"] = "http"
        return FileSystem(s3=tuple(options.items()))

    def total_cores(self) -> int:
        """Return the cores that have joined, or those asked for if more, since most join late."""
        master = self._context.master
        if shape := _LOCAL_CLUSTER.match(master):
            return int(shape["executors"]) * int(shape["cores"])
        joined_cores = int(self._context.defaultParallelism)
        if is_local(master):
            return joined_cores
        return max(joined_cores, self._requested_cores())

    def engine_settings(self, options: dict[str, Any], machine_cores: int) -> Settings:
        """Return the settings of one executor, or with a local master those of this machine.

        `options` are the user's, and `machine_cores` are the cores of an executor's machine.
        """
        total_cores = self.total_cores()
        if is_local(self._context.master):
            options = options | {"workers": total_cores}
        else:
            options = options | self._executor_options(options, machine_cores)
        settings = Settings.from_options(**options)
        return replace(settings, width=max(settings.width, 2 * total_cores))

    def _requested_cores(self) -> int:
        executors = 0
        for key in ("spark.executor.instances", "spark.dynamicAllocation.maxExecutors"):
            count = int(self._conf.get(key, 0))
            if count != _UNLIMITED_EXECUTORS:
                executors = max(executors, count)
        cores_per_executor = int(self._conf.get("spark.executor.cores", 1))
        return max(executors * cores_per_executor, int(self._conf.get("spark.cores.max", 0)))

    def _executor_options(self, options: dict[str, Any], machine_cores: int) -> dict[str, Any]:
        # By default a standalone executor takes its whole machine, and any other takes one core.
        is_standalone = self._context.master.startswith("spark:")
        default_cores = machine_cores if is_standalone else 1
        cores = int(self._conf.get("spark.executor.cores", default_cores))

        memory = options.get("memory")
        if memory is None:
            memory = self._python_memory_bytes() // 2
        split_size = options.get("split_size")
        if split_size is None:
            split_size = min(_MAX_SPLIT_BYTES, max(MIB, parse_size(memory, "--memory") // 16))
        return {"workers": cores, "memory": memory, "split_size": split_size}

    def _python_memory_bytes(self) -> int:
        """Return the memory that an executor has outside Java's heap."""
        for key in PYTHON_MEMORY_KEYS:
            if size := self._conf.get(key):
                # To Spark, a number with no unit is mebibytes.
                return parse_size(f"{size}M" if size.isdigit() else size, key)
        return _MIN_OVERHEAD_BYTES
