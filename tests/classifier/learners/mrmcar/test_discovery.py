import random

import pytest

import mrtool
from tests.support.classifier_tables import table_file


def test_a_complete_search_that_is_too_large_is_refused(tmp_path):
    generator = random.Random(1)
    path = table_file(tmp_path, [generator.choices("ab", k=50) for _ in range(2000)])
    with pytest.raises(mrtool.LimitError, match="--max-length"):
        mrtool.train(path, support="0.5%", confidence="50%", memory="16M")
