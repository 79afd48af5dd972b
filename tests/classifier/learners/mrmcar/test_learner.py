import itertools
import random
from fractions import Fraction

import pytest

import mrtool
from tests.support import classifier_oracle
from tests.support.classifier_oracle import rules_of
from tests.support.classifier_tables import nominal_rows, table_file

RANKS = [
    "-".join(order)
    for length in ("att", "ratt")
    for order in itertools.permutations(["conf", "supp", length])
]


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(96))
def test_it_is_the_thesis_s_algorithm(tmp_path, seed):
    generator, rows = random.Random(seed), nominal_rows(seed)
    settings = {
        "support": Fraction(generator.choice([0, 1, 3, 10, 25]), 100),
        "confidence": Fraction(generator.choice([0, 40, 50, 75, 100]), 100),
        "rank": RANKS[seed % len(RANKS)],
        "match": generator.choice(["exact", "any"]),
        "max_length": generator.choice([None, None, 2]),
    }
    engine = {"split_size": generator.choice([None, 300]), "memory": generator.choice([None, "2M"])}
    model = mrtool.train(table_file(tmp_path, rows), header=True, **settings, **engine)
    assert rules_of(model) == classifier_oracle.mrmcar(rows, **settings)
