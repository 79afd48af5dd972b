"""A short run of the fuzzer, and the smallest form of each defect that it has found."""

import io
import json
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest

from mrtool.dataset.store import MANIFEST
from mrtool.engine.parts import PartWriter
from mrtool.engine.storage.files import FileSystem
from tests.fuzzing import samples
from tests.fuzzing.campaign import outcomes
from tests.fuzzing.mutations import stream_of
from tests.fuzzing.sandbox import Sandbox
from tests.fuzzing.targets import FIXTURES, TARGETS, files_of, resealed, updatable

pytestmark = pytest.mark.xdist_group("fuzzing")  # one process has the sandbox
RUN = 200_000
"""Long enough that a pattern which backtracks passes the sandbox's cap many times over."""
ARFF = "@relation r\n@attribute a numeric\n@attribute b string\n@data\n1,x\n"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as one:
        yield one


def assert_refused(outcome, words):
    assert outcome.kind == "refusal", outcome
    assert words in outcome.message


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_gives_a_result_or_a_clear_error(sandbox, target):
    found = {number: outcome for number, _, outcome in outcomes(sandbox, target, range(20))}
    assert {number: one for number, one in found.items() if one.kind == "defect"} == {}
    assert {one.kind for one in found.values()} == {"result", "refusal"}


TEXTS = {
    "a long index": (ARFF + "{" + "1" * 5000 + " 2}\n", "line 6: a sparse row"),
    "a long number": (ARFF + "1" * RUN + "x,a\n", "is not a number"),
    "spaces in a value": (ARFF + "1" + " " * RUN + "2,a\n", "is not a number"),
    "spaces in a sparse value": (ARFF + "{0 1" + " " * RUN + "2}\n", "line 6: a sparse row"),
    "deep JSON": (("[" * 1020 + '"a"' + "]" * 1020 + "\n") * 2, "nested too deep"),
    "a line break in a name": (ARFF.replace(" a ", " 'a\\nb' ") + "x,y\n", "attribute a\\u000ab"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_is_refused(sandbox, name):
    text, words = TEXTS[name]
    assert_refused(sandbox.attempt("baskets", {"in": text.encode()}), words)


def test_a_table_may_be_wide(sandbox):
    text = ",".join(f"c{n}" for n in range(40_000)) + ("\n" + "0," * 39_999 + "1") * 2
    assert sandbox.attempt("baskets", {"in": text.encode()}).kind == "result"


@pytest.mark.parametrize(
    ("text", "words"),
    [("a (1, " + "1" * RUN, "longer than 64 KiB"), ("[\n" + f'"{"a" * 30}",\n' * RUN, "not JSON")],
    ids=["an open bracket", "an array that never closes"],
)
def test_rules_are_refused(sandbox, text, words):
    assert_refused(sandbox.attempt("rules", {"rules": text.encode()}), words)


def test_an_arrow_file_with_wrong_offsets_is_refused(sandbox):
    table, file = pa.table({"items": ["tea", "jam", "eggs"]}), io.BytesIO()
    with pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)
    right, wrong = (np.array([0, n, 6, 10], np.int32).tobytes() for n in (3, 2**30))
    damaged = file.getvalue().replace(right, wrong)
    assert_refused(sandbox.attempt("columnar", {"in": damaged}), "cut short or damaged")


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_part_may_be_cut_after_its_dictionary_has_changed(tmp_path, is_nested):
    columns = [pa.array([name]).dictionary_encode() for name in "xyy"]
    columns = [pa.ListArray.from_arrays([0, 1], one) if is_nested else one for one in columns]
    files, batches = FileSystem(), [pa.record_batch({"name": one}) for one in columns]
    writer = PartWriter(files, str(tmp_path / "part"), batches[0].schema)
    for batch in batches:
        writer.write(batch)
    assert [one for part in writer.commit().cut(1) for one in part.batches(files)] == batches


def lists(*rows, kind="int32"):
    return pa.array(rows, pa.list_(pa.type_for_alias(kind)))


PARTS = {
    "no items": ("part-00000", {"items": None}, "its columns are not"),
    "wide items": ("part-00000", {"items": lists([0], [1], [2], kind="int64")}, "its columns"),
    "a null basket": ("part-00000", {"items": lists([0, 3], None, [2, 4])}, "its columns"),
    "an unknown item": ("part-00000", {"items": lists([0, 5], [1], [2, 4])}, "do not fit"),
    "a negative item": ("part-00000", {"items": lists([0, -1], [1], [2, 4])}, "do not fit"),
    "a repeated item": ("part-00000", {"items": lists([0, 0], [1], [2, 4])}, "repeats an item"),
    "no counts": ("items", {"count": None}, "its columns are not"),
    "counts of text": ("items", {"count": pa.array(list("abcde"))}, "its columns are not"),
    "a negative count": ("items", {"count": pa.array([-1, 3, 1, 1, 1])}, "disagree"),
    "an unknown id": ("table-00000.ids", {"id": pa.array([0, 1, 3], pa.int32())}, "unknown item"),
    "a short row": ("table-00000", {"numbers": lists([1], [], [2], kind="double")}, "do not fit"),
}


@pytest.mark.parametrize("name", PARTS)
def test_a_wrong_part_is_refused_though_its_checksum_is_right(sandbox, name):
    files, (stem, changes, words) = files_of(FIXTURES / "dataset-v2"), PARTS[name]
    table = pa.ipc.open_stream(files[f"{stem}.arrows"]).read_all()
    columns = dict(zip(table.schema.names, table.columns, strict=True)) | changes
    table = pa.table({key: column for key, column in columns.items() if column is not None})
    damaged = resealed(files, f"{stem}.arrows", stream_of(table))
    assert_refused(sandbox.attempt("dataset", damaged), words)


def test_a_name_that_is_not_utf_8_is_refused(sandbox):
    files = files_of(FIXTURES / "dataset-v2")
    damaged = resealed(files, "items.arrows", files["items.arrows"].replace(b"Ely", b"E\xffy"))
    assert_refused(sandbox.attempt("dataset", damaged), "not a whole Arrow stream")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"bytes": 560', '"bytes": 9999', "not a whole Arrow stream"),
        ('"bytes": 560', '"bytes": 0', "cannot be read"),
        ('"bins": 4', '"bins": 2147483647', "cannot be read"),
        ('"layout": "table"', '"layout": []', "cannot be read"),
        ('"Rye"', "7", "cannot be read"),
        ('"filled": 3', '"filled": 4', "cannot be read"),
    ],
)
def test_a_wrong_manifest_is_refused(sandbox, old, new, words):
    files = files_of(FIXTURES / "dataset-v2")
    files[MANIFEST] = files[MANIFEST].replace(old.encode(), new.encode())
    assert_refused(sandbox.attempt("dataset", files), words)


def saved(*arrays):
    file = io.BytesIO()
    for array in arrays:
        np.save(file, array)
    return file.getvalue()


CODES, LABELS, PAIR = np.ones((3, 2), np.uint8), np.zeros(2, np.int16), np.ones((1, 3), np.int32)
ARRAYS = {
    "a number for arrays": ("lines", 7, "a checksum is wrong"),
    "a broken header": ("lines", saved(CODES, LABELS).replace(b"shape", b"shake"), "cannot be"),
    "codes that are floats": ("lines", saved(CODES * 1.0, LABELS), "cannot be read"),
    "too few columns": ("lines", saved(CODES[1:], LABELS), "rows do not fit"),
    "an unknown code": ("lines", saved(CODES * 9, LABELS), "rows do not fit"),
    "an unknown class": ("lines", saved(CODES, LABELS + 3), "rows do not fit"),
    "an unknown item": ("counts of 1", saved(PAIR, np.array([[9]]), PAIR), "counts do not fit"),
    "no features": ("values", saved(np.frombuffer(b"{}", np.uint8)), "columns cannot be read"),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_a_wrong_store_is_refused_though_its_checksums_are_right(sandbox, name):
    files, (kind, data, words) = updatable(), ARRAYS[name]
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as store:
        store.deserialize(files["model.json.store"])
        checksum = zlib.crc32(data) if isinstance(data, bytes) else 0
        store.execute(
            "UPDATE arrays SET data = ?, crc32 = ? WHERE kind = ?", [data, checksum, kind]
        )
        files["model.json.store"] = store.serialize()
    assert_refused(sandbox.attempt("store", files), words)


def test_a_schema_that_is_not_text_is_refused(sandbox):
    files = updatable()
    files["model.json.store"] = files["model.json.store"].replace(b"TABLE model", b"T\xffBLE model")
    assert_refused(sandbox.attempt("store", files), "its schema is not text")


def test_a_damaged_index_is_not_taken_for_a_full_disk(sandbox):
    files = updatable()
    head, _, tail = files["model.json.store"].rpartition(b"counts of 1")
    files["model.json.store"] = head + b"counts of 0" + tail
    assert_refused(sandbox.attempt("store", files), "the store is damaged, as SQLite says")


@pytest.mark.parametrize(
    ("job", "words"),
    [
        ('{"a\\nb": 1}', "the key a\\u000ab is not known"),
        ('{"data": ' + "[" * 600 + "]" * 600 + "}", "nested over 100 deep"),
        ('{"data": {"size": 1, "records": 1e-320}}', "raise records"),
    ],
    ids=["a line break in a key", "deep lists", "endless records"],
)
def test_a_job_is_refused(sandbox, job, words):
    files = {"cluster": b'{"nodes": 1}', "job": job.encode()}
    assert_refused(sandbox.attempt("job", files), words)


@pytest.mark.parametrize(
    "more", [{"heartbeat": 5e-324}, {"faults": {"nodeFailuresPerHour": 5e-324}}]
)
def test_the_least_float_is_as_good_as_0(sandbox, more):
    contents = {"cluster": {"nodes": 2} | more, "job": samples.JOBS[0]}
    files = {name: json.dumps(content).encode() for name, content in contents.items()}
    assert sandbox.attempt("cluster", files).kind == "result"


def test_a_time_too_large_for_a_float_is_refused(sandbox):
    contents = {"trace": samples.TRACE | {"finishTime": 10**400}, "topology": samples.TOPOLOGY}
    files = {name: json.dumps(content).encode() for name, content in contents.items()}
    assert_refused(sandbox.attempt("rumen", files), "not in Rumen's JSON")
