import random
import re

import pytest

from mrtool.dataset.items import Names
from mrtool.readers.kernels.shapes import blur_digits

pytestmark = pytest.mark.oracle


def plain_blur(cell):
    if not re.fullmatch(r"[\d,.-]*", cell) or not re.search("[2-9]", cell):
        return cell
    leading_zero = re.match(r"\D*0", cell)
    kept = leading_zero.end() if leading_zero else 0
    return cell[:kept] + re.sub(r"\d", "2", cell[kept:])


@pytest.mark.parametrize("seed", range(5))
def test_shapes_match_a_plain_version(seed):
    generator = random.Random(seed)
    alphabet = "0001112579,.-/e+:"
    cells = ["".join(generator.choices(alphabet, k=generator.randint(0, 5))) for _ in range(500)]
    text = Names.from_iterable(cell.encode() for cell in cells)
    blurred = Names(text.offsets, text.data.copy())
    blur_digits(blurred.offsets, blurred.data)
    assert [shape.decode() for shape in blurred] == list(map(plain_blur, cells))
