import random

import mrtool
from tests.support.classifier_tables import table_file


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
