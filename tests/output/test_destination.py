"""Replacing a file with new output."""

import mrtool


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    real, link = tmp_path / "real.tsv", tmp_path / "link.tsv"
    real.touch(mode=0o600)
    link.symlink_to(real)
    mrtool.mine([["a", "b"]], min_count=1, output=link)
    assert link.is_symlink()
    assert (real.stat().st_mode & 0o777, real.read_text().count("\n")) == (0o600, 3)
