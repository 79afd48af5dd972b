"""The limits that the docs state, each at its value and just past it.

Where reaching one would take long, its constant is compared with the docs, and then lowered.
"""

import gzip
import json
import os
import re

import pytest

import mrtool
import mrtool_sim
from mrtool import InputError, LimitError, UsageError
from mrtool.classifier.learners.mrmcar import discovery
from mrtool.evaluation import grid
from mrtool.readers import prepare
from mrtool.readers.sources import MAX_LINE_BYTES
from mrtool_sim import SpecError, sweeps
from mrtool_sim.config import load, rumen
from mrtool_sim.config.load import cluster_document, job_documents, validate_documents
from mrtool_sim.dataflow.maps import _spill_sizes, records_per_spill
from tests.fuzzing.samples import TABLES, TRACE
from tests.support.inputs import read, save_file

KIB, MIB = 1 << 10, 1 << 20
JOB = {"data": {"size": 1e6, "records": 1e4}}


@pytest.mark.parametrize("form", ["{}", '"{}"'])
def test_a_name_in_basket_text_may_have_64_kib(tmp_path, form):
    def baskets(size):
        text = f"tea,jam\ntea,{form.format('x' * size)}\n"
        return read(save_file(tmp_path, text), layout="baskets", delimiter=",")

    assert len(baskets(64 * KIB)[1][1]) == 64 * KIB
    with pytest.raises(InputError, match="line 2: a name is longer than 64 KiB"):
        baskets(64 * KIB + 1)


@pytest.mark.parametrize("form", ["{}", '"{}"'])
def test_a_cell_under_a_header_may_have_4_mib(tmp_path, form):
    def baskets(size):
        lines = "1,tea\n" * 20_000  # so that the long cell is past the sample
        return read(save_file(tmp_path, f"order_id,item\n{lines}2,{form.format('x' * size)}\n"))

    assert len(baskets(4 * MIB)[1][0]) == 4 * MIB
    with pytest.raises(InputError, match="line 20002: a cell is longer than 4 MiB"):
        baskets(4 * MIB + 1)


def test_a_line_may_have_64_mib(tmp_path):
    def baskets(more):
        line = ("x" * 1023 + ",") * (64 * KIB) + more
        return read(save_file(tmp_path, "tea,jam\n" * 20_000 + f"{line}\ntea\n"), layout="baskets")

    assert MAX_LINE_BYTES == 64 * MIB
    assert baskets("")[-2:] == [["x" * 1023], ["tea"]]
    with pytest.raises(InputError, match="line 20001: the line is longer than 64 MiB"):
        baskets("x")


@pytest.mark.parametrize("text", ["a,b\na\nb,c,d\n", "order_id,item\n1,a\n2,a\n1,b\n"])
def test_baskets_and_order_lines_are_limited(tmp_path, monkeypatch, text):
    assert prepare.MAX_BASKETS == 2_147_483_647
    for module in ("prepare", "orders.group"):
        monkeypatch.setattr(f"mrtool.readers.{module}.MAX_BASKETS", 3)
    assert read(save_file(tmp_path, text))[0] == ["a", "b"]
    with pytest.raises(LimitError, match=r"over 3 (baskets|order lines)"):
        read(save_file(tmp_path, text + "2,b\n"))


def test_a_name_may_have_any_character_but_nul(tmp_path):
    names = [f"a{chr(code)}b" for code in range(1, 256) if chr(code) not in '"\r']
    text = "".join(f'tea,"{name}"\n' for name in names)
    baskets = read(save_file(tmp_path, text), layout="baskets", delimiter=",")
    assert [basket[1] for basket in baskets] == names
    with pytest.raises(InputError, match="line 20001: a NUL byte"):
        read(save_file(tmp_path, "tea,jam\n" * 20_000 + "a\0b\n"), layout="baskets")
    assert read(save_file(tmp_path, '["tea", "a\\u001fb"]\n')) == [["tea", "a\x1fb"]]
    with pytest.raises(InputError, match=r"U\+001F"):
        read([{"age": 1, "likes": ["a\x1fb"]}], layout="table")


def test_bins_may_be_10_000(tmp_path):
    path = save_file(tmp_path, "age,town\n" + "".join(f"{n}.5,Ely\n" for n in range(20_000)))
    assert len({basket[0] for basket in read(path, bins=10_000)}) == 10_000
    with pytest.raises(UsageError, match="10,000 at most"):
        read(path, bins=10_001)


def test_memory_may_be_1m():
    assert read([["tea"]], memory=MIB) == [["tea"]]
    with pytest.raises(UsageError, match="1M"):
        read([["tea"]], memory=MIB - 1)


def test_a_json_array_needs_16_times_its_size_past_2_mib(tmp_path):
    def array(size):
        return save_file(tmp_path, '[["tea"],\n["jam"]' + " " * (size - 18) + "]", "in.json")

    assert len(read(array(3 * MIB), memory="16M")) == 2
    with pytest.raises(LimitError, match="must be read whole") as refusal:
        read(array(3 * MIB + 1), memory="16M")
    advised = re.search(r"at least (\w+)", str(refusal.value))[1]
    assert len(read(array(3 * MIB + 1), memory=advised)) == 2


def test_an_item_may_have_1000_ancestors(tmp_path):
    def itemsets(parents):
        taxonomy = save_file(
            tmp_path, "item,parent\n" + "".join(f"tea,p{n}\n" for n in range(parents))
        )
        asked = {"min_count": 1, "target": "itemsets", "max_length": 1, "workers": 1}
        return len(mrtool.mine([["tea"]], taxonomy=taxonomy, **asked))

    assert itemsets(1000) == 1001
    with pytest.raises(LimitError, match="over 1,000 ancestors"):
        itemsets(1001)


@pytest.mark.parametrize(("most", "rows"), [(20, 21), (21, 43), (1000, 2002)])
def test_classes_are_limited(tmp_path, most, rows):
    def classes(count):
        text = "size,kind\n" + "".join(f"s{n % 2},k{n % count}\n" for n in range(rows))
        model = mrtool.train(save_file(tmp_path, text), support="50%", confidence="50%", workers=1)
        return len(model.schema.classes)

    assert classes(most) == most
    with pytest.raises(InputError, match=f"up to {most:,} classes"):
        classes(most + 1)


def test_rules_may_be_100_000(tmp_path):
    path = save_file(tmp_path, TABLES[0])
    assert mrtool.train(path, rules=100_000, workers=1).training.rules == 100_000
    with pytest.raises(UsageError, match="100,000 at most"):
        mrtool.train(path, rules=100_001)


def test_frequent_ruleitems_are_limited(tmp_path, monkeypatch):
    path, asked = (
        save_file(tmp_path, "a,b,c\nx,y,p\nx,y,p\n"),
        {"support": "50%", "confidence": "50%"},
    )
    assert discovery.MAX_RULEITEMS == 50_000_000
    monkeypatch.setattr(discovery, "MAX_RULEITEMS", 2)
    assert mrtool.train(path, **asked, workers=1).size
    monkeypatch.setattr(discovery, "MAX_RULEITEMS", 1)
    with pytest.raises(LimitError, match="--support"):
        mrtool.train(path, **asked, workers=1)


def test_a_grid_may_have_10_000_settings(tmp_path, monkeypatch):
    path, shares = save_file(tmp_path, TABLES[0]), [f"{n}/200" for n in range(1, 138)]
    with pytest.raises(UsageError, match="10,001 settings; give at most 10,000"):
        mrtool.evaluate(path, support=shares, confidence=shares[:73])
    monkeypatch.setattr(grid, "MAX_GRID_SIZE", 2)
    found = mrtool.evaluate(path, support=shares[:2], confidence="50%", folds=2, workers=1)
    assert 0 <= found.error_rate <= 1


def checked(cluster, *jobs):
    return validate_documents(cluster_document(cluster), job_documents(list(jobs)), chain=False)


def test_a_cluster_may_have_100_000_nodes():
    assert checked({"nodes": 100_000}, JOB)[0].nodes == 100_000
    for cluster in ({"nodes": 100_001}, {"racks": [{"count": 11, "machines": [{"count": 9091}]}]}):
        with pytest.raises(SpecError, match="over 100,000 nodes"):
            checked(cluster, JOB)


def test_jobs_may_have_2_million_tasks():
    half = JOB | {"numberOfMappers": 999_999}
    assert len(checked({"nodes": 1}, half, half)[1]) == 2
    for jobs in ([half, half | {"numberOfReducers": 2}], [JOB | {"numberOfMappers": 2_000_000}]):
        with pytest.raises(SpecError, match="over 2,000,000 tasks"):
            checked({"nodes": 1}, *jobs)


def test_a_map_may_spill_200_000_times():
    (job,) = checked({"nodes": 1}, JOB)[1].values()
    assert len(_spill_sizes(job, 200_000 * records_per_spill(job))) == 200_000
    with pytest.raises(SpecError, match="over 200,000 times"):
        _spill_sizes(job, 200_000 * records_per_spill(job) + 1)


def test_a_sweep_may_have_1000_runs(monkeypatch):
    with pytest.raises(SpecError, match="1,001 runs; give from 1 to 1,000"):
        mrtool_sim.sweep({"nodes": 1}, JOB, {"nodes": list(range(1, 1002))})
    monkeypatch.setattr(sweeps, "MAX_RUNS", 2)
    assert mrtool_sim.sweep({"nodes": 1}, JOB, {"nodes": [1, 2]}).fastest.seconds > 0


def test_a_simulator_file_may_have_256_mib(tmp_path):
    path = save_file(tmp_path, b"")
    os.truncate(path, 256 * MIB)
    assert len(load.read_bytes(str(path))) == 256 * MIB
    os.truncate(path, 256 * MIB + 1)
    with pytest.raises(SpecError, match="over 256 MiB"):
        mrtool_sim.simulate(path, JOB)


def test_a_simulator_file_may_be_nested_100_deep():
    rack = {"machines": [{"cpu": {}}]}
    for _ in range(47):
        rack = {"racks": [rack]}
    assert mrtool_sim.simulate({"racks": [rack]}, JOB).nodes == 1
    with pytest.raises(SpecError, match="nested over 100 deep"):
        mrtool_sim.simulate(
            {"racks": [json.loads(json.dumps(rack).replace("{}", '{"x": []}'))]}, JOB
        )


def test_a_history_may_have_1_gib_unzipped(tmp_path, monkeypatch):
    assert rumen.MAX_UNZIPPED_BYTES == 1024 * MIB
    monkeypatch.setattr(rumen, "MAX_UNZIPPED_BYTES", MIB)
    text = json.dumps(TRACE).encode()
    assert len(rumen.read_rumen(save_file(tmp_path, gzip.compress(text.rjust(MIB))))[1]) == 1
    with pytest.raises(SpecError, match="over 1 MiB unzipped"):
        rumen.read_rumen(save_file(tmp_path, gzip.compress(text.rjust(MIB + 1))))


def test_a_zipped_history_is_read_once_so_it_may_be_a_pipe():
    near, far = os.pipe()
    with open(near, "rb"):
        with open(far, "wb") as writer:
            writer.write(gzip.compress(json.dumps(TRACE).encode()))
        assert len(rumen.read_rumen(f"/dev/fd/{near}")[1]) == 1
