import random
from bisect import bisect_left

import numpy as np
import pytest

from mrtool.dataset.discretize import flip_negative_bits
from tests.support.inputs import as_csv, read, save_file


def plain_intervals(numbers, bins):
    """Return the name of each number's interval, where there are more distinct ones than bins."""
    ordered = sorted(numbers)
    second_greatest = sorted(set(numbers))[-2]
    quantiles = [ordered[(len(ordered) - 1) * k // bins] for k in range(1, bins)]
    ends = [*sorted({min(quantile, second_greatest) for quantile in quantiles}), ordered[-1]]
    names = [f"{ends[0]}" if ends[0] == ordered[0] else f"[{ordered[0]},{ends[0]}]"]
    names += [f"({ends[at - 1]},{ends[at]}]" for at in range(1, len(ends))]
    return [names[bisect_left(ends, number)] for number in numbers]


@pytest.mark.oracle
@pytest.mark.parametrize("bins", [2, 3, 7])
def test_equal_frequency_intervals_are_those_of_sorting(tmp_path, bins):
    rng = random.Random(bins)
    even = [rng.randint(-500, 500) for _ in range(300)]
    tied = [max(-9, min(number, 9)) for number in even]
    path = save_file(tmp_path, as_csv([("even", "tied"), *zip(even, tied, strict=True)]))
    expected = zip(plain_intervals(even, bins), plain_intervals(tied, bins), strict=True)
    assert read(path, layout="table", bins=bins) == [
        [f"even={first}", f"tied={second}"] for first, second in expected
    ]


def test_flipped_bits_sort_as_the_floats_do_and_flip_back():
    floats = np.array([-np.inf, -2.5, -1e-300, 0, 1e-300, 3, np.inf])
    keys = flip_negative_bits(floats.view(np.int64))
    assert keys.tolist() == sorted(set(keys.tolist()))
    assert flip_negative_bits(keys).view(np.float64).tolist() == floats.tolist()
