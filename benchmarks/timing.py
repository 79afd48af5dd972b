"""Running and timing whole processes."""

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from mrtool.engine.settings import available_memory_bytes

MRTOOL = Path(sys.executable).with_name("mrtool")


def cap_memory():
    limit = available_memory_bytes() * 3 // 4
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def timed(command, **options):
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, check=True, **options)
    return time.perf_counter() - started, done


def median_seconds(command, repeats):
    return statistics.median(timed(command)[0] for _ in range(repeats))
