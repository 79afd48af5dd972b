from importlib.metadata import version

import pytest

from mrtool import RunError
from mrtool.jit import abi, cache, self_test

# Importing one of these packages spoils the compiler's process, as a new Numba might.
WRONG_ANSWER = """
from llvmlite import ir

ir.IRBuilder.ctpop = lambda builder, word: word  # so popcount compiles to the wrong code
"""
CRASH = """
import os, resource, signal
from mrtool.jit import abi

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
abi._ENTRY_POINT = lambda address: os.kill(os.getpid(), signal.SIGSEGV)
"""


@pytest.fixture
def code():
    return cache.read_object("mrtool.engine.kernels")


@pytest.mark.oracle
def test_every_package_carries_the_test_and_passes_it():
    folders = list(cache.IMPORT_ROOT.glob("mrtool/*/kernels"))
    assert folders
    for folder in folders:
        assert self_test.passes_self_test(cache.read_object(f"mrtool.{folder.parent.name}.kernels"))


@pytest.mark.parametrize("source", [WRONG_ANSWER, CRASH], ids=["wrong answer", "crash"])
def test_bad_code_gets_one_line_and_is_not_stored(compile_source, object_file, source):
    with pytest.raises(RunError, match="self-test") as raised:
        compile_source(source)
    message = str(raised.value)
    assert f"Numba {version('numba')} and llvmlite {version('llvmlite')}" in message
    assert "pip install" in message
    assert not list(object_file.parent.iterdir())


@pytest.mark.parametrize("fault", ["no result", "no error status", "always an error status"])
def test_a_wrong_result_or_status_is_noticed(code, monkeypatch, fault):
    entry_point = abi._ENTRY_POINT

    def faulty_entry_point(address):
        def call(reply, exception, block):
            status = entry_point(address)(reply, exception, block)
            if fault == "no result":
                reply[0] = 0
                return status
            return 0 if fault == "no error status" else 1

        return call

    monkeypatch.setattr(abi, "_ENTRY_POINT", faulty_entry_point)
    assert not self_test.passes_self_test(code)
