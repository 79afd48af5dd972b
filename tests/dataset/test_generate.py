import statistics
import zlib

import pytest

import mrtool


def generate(path, **options):
    mrtool.generate(path, **options)
    return [list(map(int, line.split())) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("length", [5, 20, 50])
def test_baskets_have_the_shape_asked_for(tmp_path, length):
    baskets = generate(tmp_path / "a.dat", baskets=4000, basket_length=length, items=500)
    assert len(baskets) == 4000
    assert statistics.mean(map(len, baskets)) == pytest.approx(length, abs=0.8)
    assert all(
        basket == sorted(set(basket)) and 0 <= basket[0] <= basket[-1] < 500 for basket in baskets
    )


def test_longer_patterns_give_longer_itemsets(tmp_path):
    def longest(pattern_length):
        options = {"baskets": 5000, "items": 5000, "patterns": 500}
        mrtool.generate(tmp_path / "a.dat", **options, pattern_length=pattern_length)
        result = mrtool.mine(tmp_path / "a.dat", support="0.5%", target="itemsets")
        return max(len(row["items"]) for row in result)

    assert longest(1) + 3 < longest(6)


def test_a_seed_fixes_the_file(cli):
    def checksum(*more):
        return zlib.crc32(cli("generate", "--baskets", 250_000, *more).stdout)

    assert checksum("--workers", 1) == checksum("--workers", 3) != checksum("--seed", 1)


def test_it_ends_when_the_patterns_cannot_fill_a_basket(tmp_path):
    options = {"baskets": 50, "basket_length": 30, "patterns": 1, "pattern_length": 1}
    assert {len(basket) for basket in generate(tmp_path / "a.dat", **options)} == {1}


def test_a_csv_name_means_commas(tmp_path):
    mrtool.generate(tmp_path / "a.csv", baskets=100)
    expected = generate(tmp_path / "a.dat", baskets=100)
    assert (tmp_path / "a.csv").read_text().split() == [",".join(map(str, b)) for b in expected]
