import numpy as np
import pyarrow as pa

from mrtool.engine import Job, text_splits
from mrtool.engine.events import JobFinished, JobStarted, Merged, Spilled
from tests.support.jobs import TINY_BUDGET, WordCount, random_records, splits_of


def test_word_count_spills_merges_and_counts(run, corpus):
    path, expected = corpus
    rows, counters, events = run(WordCount(), text_splits(path, split_bytes=60_000), **TINY_BUDGET)
    assert {row["word"]: row["count"] for row in rows} == expected
    assert counters["MAP_INPUT_RECORDS"] == 8000
    assert counters["MAP_OUTPUT_RECORDS"] == expected.total()
    assert counters["REDUCE_INPUT_GROUPS"] == counters["REDUCE_OUTPUT_RECORDS"] == len(rows)
    assert counters["REDUCE_SHUFFLE_BYTES"] == counters["MAP_OUTPUT_MATERIALIZED_BYTES"]
    combined_away = counters["COMBINE_INPUT_RECORDS"] - counters["COMBINE_OUTPUT_RECORDS"]
    assert counters["REDUCE_INPUT_RECORDS"] == expected.total() - combined_away
    writes = [event for event in events if isinstance(event, Spilled | Merged)]
    assert counters["SPILLED_RECORDS"] == sum(event.records for event in writes)
    assert sum(isinstance(event, Spilled) for event in writes) > 2 * counters["TOTAL_LAUNCHED_MAPS"]
    assert counters["INTERMEDIATE_MERGES"] > 3 * counters["TOTAL_LAUNCHED_REDUCES"]
    assert (type(events[0]), type(events[-1])) == (JobStarted, JobFinished)


def test_a_custom_partition_and_a_secondary_sort(run):
    class Sort(Job):
        key = ("number",)
        order = ("name",)
        reducers = 3

        def partition(self, batch, reducers):
            return np.digitize(batch["number"], [-5, 5])

    batch = random_records(0, 9000, 15)
    expected = sorted(batch.to_pylist(), key=lambda row: (row["number"], row["name"]))
    assert run(Sort(), splits_of(batch, 5), **TINY_BUDGET)[0] == expected


def test_values_may_be_lists_vectors_and_dictionaries(run):
    class Shuffle(Job):
        key = ("key",)

    batch = pa.record_batch(
        {
            "key": [n % 7 for n in range(50)],
            "lines": [list(range(n)) for n in range(50)],
            "counts": pa.array([[n, 1] for n in range(50)], pa.list_(pa.int32(), 2)),
            "label": pa.array([str(n % 3) for n in range(50)]).dictionary_encode(),
        }
    )
    rows = run(Shuffle(), splits_of(batch, 4))[0]
    assert sorted(rows, key=lambda row: row["counts"]) == batch.to_pylist()
