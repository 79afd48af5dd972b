import ctypes
import subprocess
import sys

import numpy as np
import pytest

from mrtool.engine.kernels.records import split_lines
from mrtool.jit import cache
from tests.conftest import GROCERIES

TEXT = np.frombuffer(b"ab\ncd\n", np.uint8)
RACE = """
import threading, time
from concurrent.futures import ThreadPoolExecutor
from mrtool.jit import cache

read, start = cache._read, threading.Barrier(4)
cache._read = lambda package: time.sleep(0.05) or read(package)

def find(_):
    start.wait()
    return cache.address("mrtool.engine.kernels", "mrtool_engine_kernels_records_split_lines")

assert len(set(ThreadPoolExecutor(4).map(find, range(4)))) == 1
"""


def test_the_tests_run_with_bounds_checks():
    with pytest.raises(IndexError, match="split_lines"):
        split_lines(TEXT, np.empty(3, np.uint8), np.empty(3, np.int64))


@pytest.mark.parametrize("offsets", [np.empty(3, np.int32), np.empty(6, np.int64)[::2]])
def test_an_array_of_the_wrong_kind_never_reaches_a_kernel(offsets):
    with pytest.raises(TypeError, match="contiguous int64"):
        split_lines(TEXT, np.empty(4, np.uint8), offsets)


def test_threads_that_start_together_share_one_copy_of_the_code():
    subprocess.run([sys.executable, "-c", RACE], check=True)


def test_a_users_debugging_of_numba_does_not_reach_the_cache(tmp_path, monkeypatch):
    package = "mrtool.engine.kernels"
    monkeypatch.setenv("NUMBA_ENABLE_PROFILING", "1")
    monkeypatch.setattr(cache, "_object_path", lambda package: tmp_path / "code.o")
    cache._compile([package])
    assert b".debug_info" not in cache._read(package)


def test_a_system_that_forbids_executable_memory_gets_one_line(cli):
    set_mdwe, refuse_exec_gain = 65, 1
    prctl = ctypes.CDLL(None).prctl

    def forbid():
        assert prctl(set_mdwe, refuse_exec_gain, 0, 0, 0) == 0

    try:
        done = cli("mine", GROCERIES, status=1, preexec_fn=forbid)
    except subprocess.SubprocessError:
        pytest.skip("it takes Linux 6.3 to forbid that")
    (line,) = done.stderr.splitlines()
    assert "allow executable memory" in line
