"""The caps of reports, learners, estimates and traces, and what must fit in `--memory`.

Each is tried at the value that the docs state and just past it, by the public functions.
"""

import html
import itertools
import json
import random
import re

import pytest

import mrtool
from mrtool import LimitError, UsageError
from mrtool.classifier.learners.mrmcar import trace as ruleitem_trace
from mrtool.mining import estimate
from mrtool.mining.mrapriori import trace
from tests.support.inputs import as_csv, save_file

MIB = 1 << 20
BOTH = {"support": "1/100000", "confidence": "50%"}


def table(tmp_path, rows):
    """The last column is the label."""
    rows = list(rows)
    header = [*(f"c{n}" for n in range(len(rows[0]) - 1)), "kind"]
    return save_file(tmp_path, as_csv([header, *rows]))


def train(path, **options):
    return mrtool.train(path, layout="table", header=True, workers=1, **options)


def heard(name, call, *arguments, **options):
    """The events of one class that a call gives."""
    events = []
    call(*arguments, listeners=[events.append], **options)
    return [one for one in events if type(one).__name__ == name]


def advised(said):
    return re.search(r"(?:at least (?:--memory )?|; --memory )([\d.]+[KMG])", str(said))[1]


class Report:
    """The text and the data of the report that a call writes."""

    def __init__(self, tmp_path, call, *arguments, **options):
        self.result = call(*arguments, output=tmp_path / "report.html", **options)
        self._text = (tmp_path / "report.html").read_text("utf-8").partition("</main>")[0]
        self.lead = html.unescape(re.search(r'class="lead">(.*)</p>', self._text)[1])

    def _section(self, key):
        return self._text.partition(f'<section id="{key}"')[2].partition("</section>")[0]

    def _data(self, key, member):
        found = re.findall(r'application/json">(.*)</script>', self._section(key))
        return next((one[member] for one in map(json.loads, found) if member in one), None)

    def caption(self, key):
        return html.unescape(re.search(r'class="caption">(.*)</p>', self._section(key))[1])

    def traces(self, key):
        return self._data(key, "traces")

    def ticks(self, key):
        return self._data(key, "layout")["yaxis"]["ticktext"]

    def cells(self, key):
        """Those of a table's first column."""
        return self._data(key, "columns")[0]["cells"]

    def menu(self, key):
        return re.findall("<option>(.*)</option>", self._section(key))


# Reports


@pytest.mark.parametrize(
    ("found", "top", "shown"),
    [(5000, None, 5000), (5001, None, 5000), (20_000, 20_000, 20_000), (20_001, 20_001, 20_000)],
)
def test_a_report_has_the_best_5000_or_up_to_20_000(tmp_path, found, top, shown):
    baskets = [range(found), range(1, found)]
    asked = {"target": "itemsets", "min_count": 1, "max_length": 1, "top": top, "workers": 1}
    report = Report(tmp_path, mrtool.mine, baskets, **asked)
    assert len(report.cells("results")) == shown
    assert (f"best {shown:,} of {found:,}" in report.lead) == (shown < found)
    assert ("everything" in report.lead) == (shown == found)


@pytest.mark.parametrize("rules", [5000, 5001])
def test_a_model_shows_5000_rules_and_its_default(tmp_path, rules):
    path = table(tmp_path, ([f"v{n}", "ab"[n % 2]] for n in range(rules)))
    model = train(path, keep_column="c0", **BOTH)
    report = Report(tmp_path, mrtool.show, model)
    assert model.size == rules
    assert report.cells("results") == [*map(str, range(1, 5001)), str(rules + 1)]
    assert ("first 5,000 of 5,001 rules" in report.lead) == (rules > 5000)


def classes_table(tmp_path, classes):
    """The first class by name is the rarest."""
    return table(
        tmp_path, ([f"v{n}", f"k{n:02}"] for n in range(classes) for _ in range(3 + (n > 0)))
    )


@pytest.mark.parametrize("classes", [15, 16])
def test_a_model_draws_its_15_commonest_classes(tmp_path, classes):
    report = Report(tmp_path, mrtool.show, train(classes_table(tmp_path, classes), **BOTH))
    assert sorted(report.ticks("classes")) == [f"k{n:02}" for n in range(classes)][-15:]
    assert ("commonest 15" in report.caption("classes")) == (classes > 15)


@pytest.mark.parametrize("classes", [6, 7, 60, 61])
def test_an_evaluation_draws_60_classes_with_a_menu_past_6(tmp_path, classes):
    path = classes_table(tmp_path, classes)
    report = Report(tmp_path, mrtool.evaluate, path, model=train(path, **BOTH), workers=1)
    commonest = [f"k{n:02}" for n in range(classes)][-60:]
    assert report.ticks("confusion") == commonest
    assert [one.split()[0] for one in report.menu("roc")] == commonest * (classes > 6)
    assert len(report.cells("classes")) >= classes
    for key in ("confusion", "roc"):
        assert ("commonest 60 of 61" in report.caption(key)) == (classes > 60)


@pytest.mark.parametrize(("rows", "columns"), [(60, 1), (61, 1), (2, 61)])
def test_a_grid_draws_60_rows_and_60_columns(tmp_path, rows, columns):
    path = classes_table(tmp_path, 2)
    support, confidence = ([f"{n + 1}%" for n in range(count)] for count in (rows, columns))
    asked = {"support": support, "confidence": confidence, "test": path, "workers": 1}
    report = Report(tmp_path, mrtool.evaluate, path, **asked)
    drawn = report.traces("grid")[0]["z"]
    assert (len(drawn), len(drawn[0])) == (min(rows, 60), min(columns, 60))
    assert len(report.cells("grid")) == rows * columns
    assert ("Only the best" in report.caption("grid")) == (max(rows, columns) > 60)


def simulated(tmp_path, cluster, maps=1, **options):
    job = {"data": {"size": 1e6, "records": 1e4}, "speculation": False}
    job |= {"numberOfMappers": maps, "numberOfReducers": 0}
    return Report(tmp_path, mrtool.simulate, job, cluster=cluster, **options)


@pytest.mark.parametrize("attempts", [3000, 3001])
def test_a_timeline_has_3000_attempts(tmp_path, attempts):
    report = simulated(tmp_path, {"nodes": 40}, attempts)
    assert len(report.result.fastest.timeline) == attempts
    (drawn,) = report.traces("timeline")
    if attempts == 3000:
        assert len(drawn["base"]) == 3000
    else:
        assert len(drawn["z"]) == 40
        assert "too many attempts to draw (3,001)" in report.caption("timeline")


@pytest.mark.parametrize("nodes", [160, 161])
def test_a_timeline_has_160_rows(tmp_path, nodes):
    report = simulated(tmp_path, {"nodes": nodes})
    assert len(report.ticks("timeline")) == (160 if nodes == 160 else 33)
    assert ("would take 161 rows" in report.caption("timeline")) == (nodes > 160)
    assert "too many attempts" not in report.caption("timeline")


@pytest.mark.parametrize("choices", [6, 7])
def test_time_against_nodes_has_6_lines(tmp_path, choices):
    starts = ",".join(str(10 * n) for n in range(choices, 0, -1))
    report = simulated(tmp_path, {"nodes": 1}, 8, nodes=[1, 2], set=f"taskStartSeconds={starts}")
    lines = [one for one in report.traces("nodes") if one["mode"] == "lines+markers"]
    assert len(lines) == (6 if choices == 6 else 1)
    assert ("fastest" in lines[0]["name"]) == (choices > 6)
    fastest = [min(x.seconds for x in report.result.runs if x.nodes == n) for n in (1, 2)]
    assert lines[-1]["y"] == pytest.approx(fastest, rel=1e-5)


@pytest.mark.parametrize("runs", [30, 31])
def test_a_sweep_has_bars_for_its_30_fastest(tmp_path, runs):
    starts = ",".join(map(str, range(runs, 0, -1)))
    report = simulated(tmp_path, {"nodes": 1}, set=f"taskStartSeconds={starts}")
    seconds = sorted(run.seconds for run in report.result.runs)
    assert report.traces("runs")[0]["x"] == pytest.approx(seconds[:30], rel=1e-5)
    assert len(report.cells("runs")) == runs
    assert ("fastest 30" in report.caption("runs")) == (runs > 30)


# Learners


def noted(model, text):
    return any(text in note for note in model.notes)


def longest(model):
    return max(len(rule.antecedent) for rule in model.rules)


@pytest.mark.parametrize("values", [250, 251])
def test_a_column_gives_its_250_commonest_values(tmp_path, values):
    rows = [[f"v{n:03}", "ab"[n % 2]] for n in range(values) for _ in range(10 + (n > 0))]
    model = train(table(tmp_path, rows), predict="group", support="1/1000", rules=1000)
    used = re.findall(r"c0 = v(\d+)", mrtool.show(model))
    assert sorted(map(int, used)) == list(range(values))[-250:]
    assert noted(model, "only the 250 commonest values of c0") == (values > 250)


@pytest.mark.parametrize("cuts", [50, 51])
def test_a_column_gives_50_cuts(tmp_path, cuts):
    rows = [[n, f"k{n}"] for n in range(cuts + 1) for _ in range(20)]
    model = train(table(tmp_path, rows), predict="group")
    assert len(model.schema.features[0].cuts) == cuts
    used = set(re.findall(r'"(?:above|at_most)": ?(\d+)', mrtool.show(model, format="jsonl")))
    assert noted(model, f"Used only {len(used)} of the 51 cuts") == (cuts > 50)
    assert len(used) == 50 if cuts == 50 else 25 <= len(used) <= 50


@pytest.mark.parametrize(("learner", "most"), [("mrmcar", 6), ("boosted", 8), ("compact", 6)])
def test_rules_are_only_so_long_unless_max_length_allows_more(tmp_path, learner, most):
    generator = random.Random(0)
    cells = [generator.choices("yn", [6, 1], k=24) for _ in range(1000)]
    path = table(tmp_path, ([*row, "ab"["n" in row[:10] and "n" in row[10:20]]] for row in cells))
    assert longest(train(path, learner=learner)) == most
    assert longest(train(path, learner=learner, max_length=most + 1)) == most + 1


@pytest.mark.parametrize(("predict", "most"), [("single", 20_000), ("group", 200_000)])
def test_a_guided_level_has_about_so_many_candidates(tmp_path, predict, most):
    generator = random.Random(0)
    path = table(tmp_path, ([*generator.choices("abcd", k=400), "xy"[n % 2]] for n in range(600)))
    levels = heard("LevelFinished", train, path, max_length=3, predict=predict)
    assert 0.75 * most < max(one.candidates for one in levels) <= most + 1600


@pytest.mark.parametrize(
    ("classes", "values", "kept"), [(2, 100, 100), (2, 101, 100), (6, 120, 120), (6, 121, 120)]
)
def test_100_rules_vote_or_20_a_class(tmp_path, classes, values, kept):
    path = table(tmp_path, [[f"v{n}", f"k{n % classes}"] for n in range(values)] * 200)
    model = train(path, predict="group")
    assert model.size == kept
    assert noted(model, f"Kept the {kept} of {values} rules") == (values > kept)


@pytest.mark.parametrize(
    ("learner", "classes", "most"),
    [("mrmcar", 2, 100), ("mrmcar", 6, 120), ("compact", 6, 100), ("compact", 11, 110)],
)
def test_a_list_stops_at_100_rules_or_more_for_many_classes(tmp_path, learner, classes, most):
    generator = random.Random(0)
    cells = itertools.product(range(30), repeat=2)
    rows = [[f"a{one}", f"b{other}", f"k{generator.randrange(classes)}"] for one, other in cells]
    model = train(table(tmp_path, rows * 30), learner=learner)
    assert model.size == most
    assert noted(model, f"Stopped at the limit of {most} rules")


@pytest.mark.parametrize(
    ("learner", "most", "note"),
    [("mrmcar", 100_000, "Sought rules in"), ("compact", 48_000, "Chose the rules on")],
)
def test_rules_are_sought_in_a_sample_past_so_many_rows(tmp_path, learner, most, note):
    def trained(rows):
        path = table(tmp_path, ([f"v{n % 2}", f"k{n % 2}"] for n in range(rows)))
        return train(path, learner=learner, memory="256M")

    assert not noted(trained(most), note)
    model = trained(most + 100)
    size = re.search(rf"{note} \D*([\d,]+)", "\n".join(model.notes))[1]
    assert abs(int(size.replace(",", "")) - most) < 10
    assert sum(sum(rule.counts) for rule in model.rules if rule.antecedent) >= (most + 100) // 2


def test_boosted_samples_rows_that_take_over_half_of_memory(tmp_path):
    def trained(rows, memory):
        path = table(tmp_path, ([f"v{n % 2}", f"k{n % 2}"] for n in range(rows)))
        return train(path, learner="boosted", rules=1, memory=memory)

    most = MIB // 2 // (48 + 8 * (1 + 2))
    assert not noted(trained(most, "1M"), "sample")
    (note,) = (one for one in trained(most + 10, "1M").notes if "Learnt from a sample" in one)
    assert not noted(trained(most + 10, advised(note)), "sample")


@pytest.mark.parametrize(
    ("values", "rows", "is_listed"),
    [(100, 303, True), (101, 303, False), (10, 30, True), (10, 29, False)],
)
def test_a_model_lists_100_values_or_a_third_of_its_rows(tmp_path, values, rows, is_listed):
    model = train(table(tmp_path, ([f"v{n % values}", "ab"[n % 2]] for n in range(rows))), **BOTH)
    (column,) = json.loads(mrtool.show(model, format="json"))["columns"]
    assert (column["values"] is not None) == is_listed


# Estimates and traces


def blocks_with(total, results_of):
    """Baskets with no item in common, whose results add up to `total` at a count of 2."""
    items, baskets = itertools.count(), []
    for size in range(21, 0, -1):
        while 0 < results_of(size) <= total:
            total -= results_of(size)
            baskets += [list(itertools.islice(items, size))] * 2
    assert not total
    return baskets


def last_rung(target, total, results_of):
    last = mrtool.estimate(blocks_with(total, results_of), target=target, workers=1)[-1]
    assert last.min_count == 2
    return last.results


def test_an_estimate_counts_2_million_itemsets():
    assert last_rung("itemsets", 2_000_000, lambda n: 2**n - 1) == 2_000_000
    assert last_rung("itemsets", 2_000_001, lambda n: 2**n - 1) is None


def test_an_estimate_counts_20_million_rules(monkeypatch):
    assert estimate.MAX_ESTIMATED_RULES == 20_000_000
    monkeypatch.setattr(estimate, "MAX_ESTIMATED_RULES", 2000)
    assert last_rung("rules", 2000, lambda n: 3**n - 2 ** (n + 1) + 1) == 2000
    assert last_rung("rules", 2002, lambda n: 3**n - 2 ** (n + 1) + 1) is None


@pytest.mark.parametrize(
    ("baskets", "length", "size"), [(400_000, 1, 400_000), (400_001, 1, 400_000), (1500, 300, 1111)]
)
def test_an_estimate_uses_400_000_baskets_or_fewer_long_ones(tmp_path, baskets, length, size):
    path, events = (
        save_file(tmp_path, (" ".join(map(str, range(length))) + "\n") * baskets, "in.dat"),
        [],
    )
    asked = {"layout": "baskets", "target": "itemsets", "max_length": 1, "workers": 1}
    rungs = mrtool.estimate(path, listeners=[events.append], **asked)
    assert estimate.SampleDrawn(size, baskets) in events
    assert {one.quality == "exact" for one in rungs} == {size == baskets}
    assert {one.results for one in rungs} == {length}


def traced(entries, memory):
    asked = {"algorithm": "mrapriori", "trace": True, "min_count": 1, "workers": 1}
    return heard("SpaceTraced", mrtool.mine, [["tea"]] * entries, memory=memory, **asked)


def test_a_traced_space_may_have_an_entry_for_128_bytes():
    assert max(len(one.rows) for one in traced(MIB // 128, "1M")) == 8192
    with pytest.raises(LimitError, match=r"over 8,192 entries.*--memory"):
        traced(MIB // 128 + 1, "1M")


def test_a_traced_space_may_have_5_million_entries(monkeypatch):
    assert trace.MAX_ENTRIES == 5_000_000
    monkeypatch.setattr(trace, "MAX_ENTRIES", 10)
    assert traced(10, "1M")
    with pytest.raises(LimitError, match="over 10 entries") as refusal:
        traced(11, "1M")
    assert "--memory" not in str(refusal.value)


def test_a_traced_table_may_have_20_000_cells(tmp_path):
    def lines(rows):
        path = table(tmp_path, ([f"v{n % 2}", f"k{n % 2}"] for n in range(rows)))
        return len(heard("SpaceTraced", train, path, trace=True, **BOTH)[0].rows)

    assert lines(20_000) == 20_000
    with pytest.raises(LimitError, match="over 20,000 cells"):
        lines(20_001)


def test_traced_ruleitems_may_list_a_million_lines(tmp_path, monkeypatch):
    path = classes_table(tmp_path, 2)
    assert ruleitem_trace.MAX_ENTRIES == 1_000_000
    monkeypatch.setattr(ruleitem_trace, "MAX_ENTRIES", 7)
    assert train(path, trace=True, **BOTH).size == 2
    monkeypatch.setattr(ruleitem_trace, "MAX_ENTRIES", 6)
    with pytest.raises(LimitError, match="over 6 entries; raise --support"):
        train(path, trace=True, **BOTH)


def test_a_result_may_be_asked_for_60_items():
    def mined(count):
        asked = {"target": "closed", "min_count": 1, "workers": 1}
        return mrtool.mine([range(61), range(59)], include=list(map(str, range(count))), **asked)

    assert [len(one["items"]) for one in mined(60)] == [61]
    with pytest.raises(UsageError, match="more than 60 items"):
        mined(61)


# Memory


def test_names_need_256_bytes_and_8_times_their_text_past_16_mib(tmp_path):
    def items(count, memory):
        path = save_file(tmp_path, "".join(f"n{n:07}\n" for n in range(count)))
        return mrtool.init(
            path, tmp_path / "shop", layout="baskets", memory=memory, workers=1
        ).items

    most = 20 * MIB // (256 + 8 * 8)
    past = most + most // 10  # they are counted from a sample
    assert items(most, "4M") == most
    with pytest.raises(LimitError, match="distinct items") as refusal:
        items(past, "4M")
    assert items(past, advised(refusal.value)) == past


@pytest.mark.parametrize("classes", [2, 100])
def test_a_ruleitem_needs_about_200_bytes_and_up_to_24_a_class(tmp_path, classes):
    generator = random.Random(0)
    rows = ([*generator.choices("ab", k=30), f"k{n % classes}"] for n in range(400))
    with pytest.raises(LimitError, match="more than --memory holds") as refusal:
        train(table(tmp_path, rows), memory="4M", **BOTH)
    held = int(re.search(r"over ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    # The run stops up to a slice of candidates past the limit, so the lower bound is loose.
    assert 100 + 6 * classes < 4 * MIB / held < 220 + 24 * classes


def test_non_redundant_needs_64_bytes_an_itemset():
    def rules(itemsets, memory):
        baskets = [[n] for n in range(itemsets - 3)] + [["tea", "jam"]]
        return len(mrtool.mine(baskets, min_count=1, non_redundant=True, memory=memory, workers=1))

    assert rules(MIB // 64, "1M") == 2
    with pytest.raises(LimitError, match="--non-redundant") as refusal:
        rules(MIB // 64 + 1, "1M")
    assert rules(MIB // 64 + 1, advised(refusal.value)) == 2


def test_recommend_needs_about_700_bytes_a_rule(tmp_path):
    def suggested(rules, memory):
        rows = ({"antecedent": list(f"abc{n % 9}"), "consequent": [f"i{n}"]} for n in range(rules))
        text = "".join(json.dumps(row | {"confidence": 1}) + "\n" for row in rows)
        path = save_file(tmp_path, text, "rules.jsonl")
        return len(mrtool.recommend(path, [list("abc0")], memory=memory, workers=1))

    assert suggested(MIB // 750, "1M") == 5
    with pytest.raises(LimitError, match="must fit in memory") as refusal:
        suggested(MIB // 650, "1M")
    assert suggested(MIB // 650, advised(refusal.value)) == 5
