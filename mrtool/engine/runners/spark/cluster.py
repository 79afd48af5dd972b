"""What Spark's settings mean to the engine: cores, memory and storage."""

import re
from typing import Any

from mrtool.engine.runners.spark.session import MEMORY_KEYS, is_local
from mrtool.engine.storage.files import FileSystem
from mrtool.sizes import MIB, parse_size

_LEAST_OVERHEAD = "384M"  # that Spark gives an executor beside Java's heap
_SPLIT_BYTES = 64 * MIB  # the driver makes a few requests to storage for each split
_S3A_OPTIONS = {
    "endpoint": "endpoint_override",
    "endpoint.region": "region",
    "access.key": "access_key",
    "secret.key": "secret_key",
    "session.token": "session_token",
}


class SparkCluster:
    def __init__(self, context: Any) -> None:
        self._context, self._conf = context, dict(context.getConf().getAll())

    def files(self) -> FileSystem:
        """S3 is reached as Spark's own reader would, if the session says how."""
        keys = {ours: f"spark.hadoop.fs.s3a.{theirs}" for theirs, ours in _S3A_OPTIONS.items()}
        given = {ours: self._conf[key] for ours, key in keys.items() if self._conf.get(key)}
        if given and self._conf.get("spark.hadoop.fs.s3a.connection.ssl.enabled") == "false":
            given["scheme"] = "http"
        return FileSystem(tuple(given.items()))

    def cores(self) -> int:
        """Those that have joined, or that have been asked for, since most join late."""
        if shape := re.match(r"local-cluster\[\s*(\d+)\s*,\s*(\d+)", self._context.master):
            return int(shape[1]) * int(shape[2])
        executors = max(
            int(self._conf.get(f"spark.{key}", 0)) % (2**31 - 1)  # which stands for no limit
            for key in ("executor.instances", "dynamicAllocation.maxExecutors")
        )
        asked = executors * int(self._conf.get("spark.executor.cores", 1))
        asked = max(asked, int(self._conf.get("spark.cores.max", 0)))
        return max(int(self._context.defaultParallelism), 0 if self._is_local else asked)

    def options(self, given: dict[str, Any], machine_cores: int) -> dict[str, Any]:
        """The engine's options for one executor, or with a local master for this machine."""
        if self._is_local:
            return given | {"workers": self.cores()}
        is_standalone = self._context.master.startswith("spark:")
        cores = int(self._conf.get("spark.executor.cores", machine_cores if is_standalone else 1))
        room = next(filter(None, map(self._conf.get, MEMORY_KEYS)), _LEAST_OVERHEAD)
        memory = given.get("memory") or parse_size(room + "M" * room.isdigit(), MEMORY_KEYS[1]) // 2
        split_bytes = min(_SPLIT_BYTES, max(MIB, parse_size(memory, "--memory") // 16))
        split_size = given.get("split_size") or split_bytes
        return given | {"workers": cores, "memory": memory, "split_size": split_size}

    @property
    def _is_local(self) -> bool:
        return is_local(self._context.master)
