import gzip

import pytest

from mrtool.engine import Job, text_splits
from tests.support.jobs import (
    TINY_BUDGET,
)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("split_bytes", [1, 5000, 10**6])
def test_splits_give_every_line_once(run, tmp_path, ending, split_bytes):
    lines = ["", "é" * 4095, "x" * 8191, "", "", *map(str, range(40)), "y" * 20_000, "last"]
    (tmp_path / "a.txt").write_bytes(ending.join(lines).encode())
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(ending.join([*lines, ""]).encode()))
    splits = text_splits(tmp_path / "a.txt", tmp_path / "b.txt.gz", split_bytes=split_bytes)
    assert [row["line"] for row in run(Job(), splits, **TINY_BUDGET)[0]] == lines * 2


@pytest.mark.parametrize("length", [8190, 8191, 8192])
def test_a_split_never_ends_between_cr_and_lf(tmp_path, length):
    """The search for a line end reads 8K at a time, and the CR may be the last byte of that."""
    (tmp_path / "a.txt").write_bytes(b"x" * length + b"\r\nlast")
    splits = text_splits(tmp_path / "a.txt", split_bytes=1)
    assert [split.end for split in splits] == [length + 2, length + 6]
