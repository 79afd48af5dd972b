import pytest

from mrtool.sizes import format_size, parse_size


@pytest.mark.parametrize(("text", "size"), [("256M", 2**28), ("1.5gb", 3 * 2**29), ("2 KiB", 2048)])
def test_sizes(text, size):
    assert parse_size(text, "--memory") == size == parse_size(format_size(size), "--memory")
