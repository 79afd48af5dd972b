"""Reading input as the commands do, and giving it back as plain lists."""

import csv
import io
from collections import Counter

import pyarrow as pa

import mrtool
from mrtool.api.run import start_run
from mrtool.engine import Job
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.readers.prepare import prepare


def batches_of(parts, runner):
    """Return the batches of some parts, as a job would be given them."""
    return runner.run(Job(), parts).batches()


def read(data, *, keep_ids=False, **options):
    """Return the baskets in order, or with `keep_ids` pairs of an id and a basket.

    The dataset's counts and lengths are checked against its baskets on the way.
    """
    reading = ReadOptions.from_keywords(options)
    run_options = RunOptions.from_keywords({"workers": 1} | options)
    with start_run(run_options) as runner:
        dataset = prepare(data, reading, runner, keep_ids=keep_ids)
        rows = pa.Table.from_batches(batches_of(dataset.parts, runner)).to_pydict()
    assert list(rows) == ["items", "basket"][: 1 + keep_ids]
    assert len(rows["items"]) == sum(part.rows for part in dataset.parts)
    assert Counter(map(len, rows["items"])) == dataset.lengths
    assert all(len(set(items)) == len(items) for items in rows["items"])
    counts = Counter(item for items in rows["items"] for item in items)
    assert counts == dict(enumerate(dataset.counts.tolist()))
    baskets = [[dataset.names[item] for item in items] for items in rows["items"]]
    return list(zip(rows["basket"], baskets, strict=True)) if keep_ids else baskets


def save_file(tmp_path, content, name="in.csv"):
    """Write text or bytes to a file in a folder, and return its path."""
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def as_csv(rows, **dialect):
    """Return rows as the csv module writes them."""
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def mine_saved_file(tmp_path, content, name="in.csv", **options):
    """Save a file, and return all of its itemsets."""
    path = save_file(tmp_path, content, name)
    return mrtool.mine(path, min_count=1, target="itemsets", **options)
