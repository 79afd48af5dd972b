import ctypes
import subprocess
import sys

import pytest

from tests.conftest import GROCERIES

RACE = """
import threading, time
from concurrent.futures import ThreadPoolExecutor
from mrtool.jit import cache, loader

read_object = cache.read_object
start = threading.Barrier(4)

def read_slowly(package):
    time.sleep(0.05)
    return read_object(package)

def find(_):
    start.wait()
    symbol = "mrtool_engine_kernels_records_split_lines"
    return loader.kernel_address("mrtool.engine.kernels", symbol)

cache.read_object = read_slowly
assert len(set(ThreadPoolExecutor(4).map(find, range(4)))) == 1
"""
WARM_START = """
import sys
from mrtool.jit import compile_missing, loader

compile_missing()
loader.kernel_address("mrtool.engine.kernels", "mrtool_engine_kernels_records_split_lines")
assert not {"numba", "mrtool.jit.self_test"} & set(sys.modules)
"""


def test_threads_that_start_together_share_one_copy_of_the_code():
    subprocess.run([sys.executable, "-c", RACE], check=True)


def test_a_warm_start_imports_neither_numba_nor_the_self_test():
    subprocess.run([sys.executable, "-c", WARM_START], check=True)


def test_a_users_debugging_of_numba_does_not_reach_the_cache(
    compile_source, object_file, monkeypatch
):
    monkeypatch.setenv("NUMBA_ENABLE_PROFILING", "1")
    compile_source("")  # the object file still has the self-test's kernel
    assert b"self_test_kernel" in object_file.read_bytes()
    assert b".debug_info" not in object_file.read_bytes()


def test_a_system_that_forbids_executable_memory_gets_one_line(cli):
    set_mdwe = 65
    refuse_exec_gain = 1
    prctl = ctypes.CDLL(None).prctl

    def forbid():
        assert prctl(set_mdwe, refuse_exec_gain, 0, 0, 0) == 0

    try:
        done = cli("mine", GROCERIES, status=1, preexec_fn=forbid)
    except subprocess.SubprocessError:
        pytest.skip("it takes Linux 6.3 to forbid that")
    (line,) = done.stderr.splitlines()
    assert "allow executable memory" in line
