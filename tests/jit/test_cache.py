from importlib.metadata import version

import pytest

from mrtool.jit import cache

PACKAGE = "mrtool.engine.kernels"


def test_the_key_covers_the_version_of_numba(monkeypatch):
    assert any(f"numba-{version('numba')}" in name for name in cache._numba_distributions())
    uncached_object_path = cache.object_path.__wrapped__
    before = uncached_object_path(PACKAGE)
    assert uncached_object_path(PACKAGE) == before
    monkeypatch.setattr(cache, "_numba_distributions", lambda: ["numba-99.0.dist-info"])
    assert uncached_object_path(PACKAGE) != before


@pytest.mark.parametrize("length", [0, 4, 7])
def test_a_file_that_was_cut_short_counts_as_missing(object_file, length):
    cache.write_object(object_file, b"code")
    assert cache.read_object(PACKAGE) == b"code"
    object_file.write_bytes(object_file.read_bytes()[:length])
    assert cache.read_object(PACKAGE) is None
