import itertools
import random
from fractions import Fraction

import pytest

import mrtool
from mrtool.engine.events import JobFinished
from tests.support import classifier_oracle
from tests.support.classifier_oracle import mixed_rows, nominal_rows, rules_of, table_file

RANKS = [
    "-".join(order)
    for length in ("att", "ratt")
    for order in itertools.permutations(["conf", "supp", length])
]
TABLE_5_1 = ["ABCM", "CBCM", "CDCP", "CDCR", "ABAP", "ADAR", "CDAR", "CBDR", "ABAR"]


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


def test_tables_5_1_to_5_3(tmp_path, cli):
    path = table_file(tmp_path, list(map(list, TABLE_5_1)))
    asked = ["--support", "2/9", "--confidence", "0", "--trace"]
    shown = " ".join(cli("classify", "train", path, *asked).stderr.split())
    lines = "0:0 (0)0 (1)0 (2)0 1:0 (0)1 (1)0 (2)0 2:2 (0)1 (1)2 (2)0 3:3 (0)1 (1)2 (2)0 4:2 (0)0"
    assert f"Line space {lines} (1)0 (2)4 5:3 (0)0 (1)2 (2)4 6:3 (0)1 (1)2 (2)4 7:3 (0)1" in shown
    assert "Item space (0)0 0:0, 4:2, 5:3, 8:3 (0)1 1:0, 2:2, 3:3, 6:3, 7:3 (1)0 0:0, 1:0," in shown
    assert (
        "(1)2 2:2, 3:3, 5:3, 6:3 (2)0 0:0, 1:0, 2:2, 3:3 (2)4 4:2, 5:3, 6:3, 8:3 (2)7 7:3" in shown
    )
    assert "(0)0 sup=2, conf=0.500, 0:[0] 2:[4] 3:[5, 8] (0)1 sup=3, conf=0.600," in shown
    assert "(2)4 sup=3, conf=0.750, 2:[4] 3:[5, 6, 8] Level 1" in shown
    assert "(0,1)2 sup=2, conf=0.667, 2:[2] 3:[3, 6]" in shown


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
    model = mrtool.train(table_file(tmp_path, rows), **options)
    for at, feature in enumerate(model.heading.features):
        expected = classifier_oracle.cuts_of([(row[at], row[-1]) for row in rows if row[at] != ""])
        assert list(feature.cuts) == pytest.approx(expected)


def test_a_column_larger_than_memory_gets_the_same_cuts(tmp_path):
    generator, events = random.Random(0), []
    values = [generator.random() for _ in range(60_000)]
    rows = [[x, -x, "abc"[int(3 * x + generator.random() / 2) % 3]] for x in values]
    path = table_file(tmp_path, rows)
    small = mrtool.train(path, learner="boosted", rules=1, memory="1M", listeners=[events.append])
    assert small.heading == mrtool.train(path, learner="boosted", rules=1).heading
    assert "sample of" in small.notes[0]
    assert sum(small.rules[-1].counts) == len(rows)
    (cut,) = (one for one in events if isinstance(one, JobFinished) and one.name == "cut")
    assert cut.counters["SPILLED_RECORDS"] >= 2 * len(rows)


@pytest.mark.parametrize("learner", ["mrmcar", "boosted", "compact"])
def test_the_model_has_the_same_bytes_however_it_is_run(tmp_path, learner):
    path, texts = table_file(tmp_path, mixed_rows(0, 3000)), set()
    for options in ({"workers": 1}, {"workers": 2, "split_size": "5K", "memory": "8M"}):
        mrtool.train(path, tmp_path / "model.json", learner=learner, **options)
        texts.add((tmp_path / "model.json").read_bytes())
    assert len(texts) == 1


def test_left_to_itself_it_keeps_a_rare_class_and_finishes_on_many_columns(tmp_path):
    generator = random.Random(1)
    rows = [[*generator.choices("ab", k=60), f"name {n}", "usual"] for n in range(2000)]
    for row in rows[::200]:
        row[3], row[-1] = "z", "rare"
    path = table_file(tmp_path, rows)
    model = mrtool.train(path, tmp_path / "model.json")
    assert mrtool.predict(model, path)["label"].to_pylist() == [row[-1] for row in rows]
    assert "Chose a support of 2.2% of each class" in model.notes[0]
    assert "name 7" not in (tmp_path / "model.json").read_text()


def test_a_complete_search_that_is_too_large_is_refused(tmp_path):
    generator = random.Random(1)
    path = table_file(tmp_path, [generator.choices("ab", k=50) for _ in range(2000)])
    with pytest.raises(mrtool.LimitError, match="--max-length"):
        mrtool.train(path, support="0.5%", confidence="50%", memory="16M")


@pytest.mark.parametrize("learner", ["mrmcar", "compact"])
@pytest.mark.parametrize("wanted", [1, 4])
def test_a_number_of_rules(learner, wanted):
    assert mrtool.train(mixed_rows(2, 800), learner=learner, rules=wanted).size == wanted


def test_columns_of_0_and_1_are_values_even_if_they_say_nothing_alone(tmp_path, cli):
    rows = [[a, b, 7 + n % 2, a ^ b] for n in range(10) for a in (0, 1) for b in (0, 1)]
    path = table_file(tmp_path, [*rows, [0, 0, 7, "NA"]])
    said = cli("classify", "train", path, "-o", "model.json").stderr
    assert "Did not use c2: no cut" in said
    assert "Left out 1 row with no c3" in said
    assert "IF c0 = 0 AND c1 = 1 THEN c3 = 1" in mrtool.show(tmp_path / "model.json")
