import numpy as np
import pytest

from mrtool.engine.kernels.records import split_lines

TEXT = np.frombuffer(b"ab\ncd\n", np.uint8)


def test_the_tests_run_with_bounds_checks():
    with pytest.raises(IndexError, match="split_lines"):
        split_lines(TEXT, np.empty(3, np.uint8), np.empty(3, np.int64))


@pytest.mark.parametrize("offsets", [np.empty(3, np.int32), np.empty(6, np.int64)[::2]])
def test_an_array_of_the_wrong_kind_never_reaches_a_kernel(offsets):
    with pytest.raises(TypeError, match="contiguous int64"):
        split_lines(TEXT, np.empty(4, np.uint8), offsets)
