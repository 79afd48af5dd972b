"""The commands read and write URIs on the local runner."""

import gzip

import pytest

import mrtool
from tests.conftest import GROCERIES, ROOT
from tests.support.clusters import ON_SPARK

pytestmark = ON_SPARK  # to share the server
OPTIONS = {"support": "2%", "workers": 1}


def test_the_command_reads_and_writes_uris(cli, bucket):
    lines = GROCERIES.read_bytes().splitlines(keepends=True)
    bucket.put("in/part-0.csv.gz", gzip.compress(b"".join(lines[:900])))
    bucket.put("in/part-1.csv", b"".join(lines[900:]))
    bucket.put("in/_SUCCESS", b"")
    source = (bucket / "in").replace("s3:", "s3a:")
    cli("mine", source, "--support", "1%", "--workers", 2, "-o", bucket / "rules.tsv.gz")
    expected = cli("mine", GROCERIES, "--support", "1%").stdout
    assert gzip.decompress(bucket.get("rules.tsv.gz")) == expected
    suggested = mrtool.recommend(bucket / "rules.tsv.gz", GROCERIES, workers=1)
    assert suggested.equals(mrtool.recommend(mrtool.mine(GROCERIES, support="1%"), GROCERIES))


def test_a_dataset_is_replaced_and_grows_and_leaves_nothing_stale(bucket):
    mrtool.init([["old"]], bucket / "shop.mrt")
    mrtool.init(GROCERIES, bucket / "shop.mrt")
    mrtool.init(GROCERIES, bucket / "shop.mrt/", append=True)
    twice = mrtool.mine([GROCERIES, GROCERIES], **OPTIONS)
    assert list(mrtool.mine(bucket / "shop.mrt", **OPTIONS)) == list(twice)
    manifest = bucket.get("shop.mrt/mrtool-dataset.json").decode()
    assert len(bucket.files()) == 1 + manifest.count('"file"')


def test_a_dataset_may_fill_a_whole_bucket(bucket):
    mrtool.init([["tea"]], bucket / "")
    assert len(mrtool.mine(bucket / "", min_count=1, target="itemsets")) == 1
    assert not [name for name in bucket.files() if name.endswith(".partial")]


def test_of_two_runs_that_add_at_once_the_later_gives_way(bucket):
    def meanwhile():
        mrtool.init([["other"]], bucket / "d", append=True)
        yield ["lost"]

    mrtool.init([["first"]], bucket / "d")
    with pytest.raises(mrtool.MrtoolError, match=r"another run has changed|damaged"):
        mrtool.init(meanwhile(), bucket / "d", append=True)
    found = mrtool.mine(bucket / "d", min_count=1, target="itemsets")
    assert sorted(itemset["items"] for itemset in found) == [["first"], ["other"]]


def test_a_model_is_kept_at_a_uri(bucket):
    customers = ROOT / "fixtures/customers.csv"
    model = mrtool.train(customers, bucket / "model.json", label="left")
    assert mrtool.predict(bucket / "model.json", customers).equals(mrtool.predict(model, customers))


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_folder_gets_whole_files_as_parts(tmp_path, monkeypatch, scheme):
    monkeypatch.setattr("mrtool.output.delivery._PART_BYTES", 1)
    options = {"min_count": 3, "target": "itemsets", "algorithm": "apriori", "workers": 1}
    mrtool.mine(GROCERIES, **options, output=tmp_path / "all.csv")
    mrtool.mine(f"{scheme}{GROCERIES}", **options, output=f"{scheme}{tmp_path}/sets.csv/")
    done, *parts = sorted((tmp_path / "sets.csv").iterdir())
    header, *rows = (tmp_path / "all.csv").read_text().splitlines()
    texts = [part.read_text().splitlines() for part in parts]
    assert (done.name, parts[1].name) == ("_SUCCESS", "part-00001.csv")
    assert {text[0] for text in texts} == {header}
    assert [row for text in texts for row in text[1:]] == rows
    with pytest.raises(mrtool.UsageError, match="is not empty"):
        mrtool.mine(GROCERIES, **options, output=f"{scheme}{tmp_path}/sets.csv/")


def test_mistakes_get_one_line(bucket):
    source = bucket.put("in/a.txt", b"tea jam\n\xff\x81\x00")
    bucket.put("kept/notes.txt", b"precious")
    mistakes = {
        "No such file": lambda: mrtool.mine(bucket / "none.csv"),
        "cannot write s3://nowhere/a.csv": lambda: mrtool.mine(source, output="s3://nowhere/a.csv"),
        "would overwrite": lambda: mrtool.mine(source, output=source.replace("s3:", "s3a:")),
        "is inside": lambda: mrtool.mine(bucket / "in", output=bucket / "in/b.csv"),
        "Is a directory": lambda: mrtool.mine(source, output=bucket / "kept"),
        "not only a dataset": lambda: mrtool.init(source, bucket / "kept"),
        "not on this machine": lambda: mrtool.mine(source, scratch=bucket / "tmp"),
        "cannot reach": lambda: mrtool.mine("https://example.invalid/a.csv"),
        "holds a password": lambda: mrtool.mine("s3://me:hunter2@bucket/a.csv"),
        "on this machine": lambda: mrtool.train(source, bucket / "m.json", updatable=True),
    }
    for message, mistake in mistakes.items():
        with pytest.raises((mrtool.UsageError, mrtool.InputError), match=message) as raised:
            mistake()
        assert "\n" not in str(raised.value)
        assert "hunter2" not in str(raised.value)
    assert bucket.files() == ["in/a.txt", "kept/notes.txt"]
