import random

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from tests.support import classifier_oracle
from tests.support.classifier_tables import table_file


@pytest.mark.oracle
@pytest.mark.parametrize("seed", range(16))
def test_cuts_are_fayyad_and_irani_s(tmp_path, seed):
    generator, rows = random.Random(seed), []
    for _ in range(generator.choice([12, 300])):
        label = generator.randrange(4)
        cells = [
            round(generator.gauss(label * gap, 1), generator.choice([0, 1])) for gap in (0, 1, -3)
        ]
        rows.append([*(cell if generator.random() > 0.1 else "" for cell in cells), f"k{label}"])
    options = {"memory": "1M", "split_size": 400, "reducers": 2} if seed % 2 else {}
    model = mrtool.train(table_file(tmp_path, rows), support="20%", confidence="50%", **options)
    for at, feature in enumerate(model.schema.features):
        expected = classifier_oracle.mdl_cuts([(row[at], row[-1]) for row in rows if row[at] != ""])
        assert list(feature.cuts) == pytest.approx(expected)


def test_a_column_larger_than_memory_gets_the_same_cuts(tmp_path):
    generator, events = random.Random(0), []
    values = [generator.random() for _ in range(60_000)]
    rows = [[x, -x, "abc"[int(3 * x + generator.random() / 2) % 3]] for x in values]
    path = table_file(tmp_path, rows)
    small = mrtool.train(path, learner="boosted", rules=1, memory="1M", listeners=[events.append])
    assert small.schema == mrtool.train(path, learner="boosted", rules=1).schema
    assert "sample of" in small.notes[0]
    assert sum(small.rules[-1].counts) == len(rows)
    (cut,) = (one for one in events if isinstance(one, JobFinished) and one.name == "cut")
    assert cut.counters["SPILLED_RECORDS"] >= 2 * len(rows)
