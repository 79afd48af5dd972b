import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

import mrtool
from mrtool.engine import Job, LocalRunner, RangeSplit, Settings
from tests.support import oracle
from tests.support.oracle import as_mapping


def test_a_result_is_an_arrow_table(tmp_path):
    result = mrtool.mine([["tea", "jam"], ["tea"]], min_count=1, confidence=1, scratch=tmp_path)
    assert not list(tmp_path.iterdir())
    assert pa.table(result).equals(result.to_arrow())
    assert result.to_arrow().to_pylist() == [
        {
            "antecedent": ["jam"],
            "consequent": ["tea"],
            "count": 1,
            "support": 0.5,
            "confidence": 1.0,
            "lift": 1.0,
        }
    ]


def test_an_empty_result_keeps_its_columns():
    table = mrtool.mine([["a"], ["b"]], support=1, target="itemsets").to_arrow()
    assert (table.num_rows, table.column_names) == (0, ["items", "count", "support"])


def test_baskets_may_be_any_iterables_of_text_and_whole_numbers():
    baskets = iter([(7, "7", " tea "), np.array([7, 8]), {None, float("nan"), ""}, []])
    result = mrtool.mine(baskets, min_count=1, target="itemsets")
    assert (result.baskets, as_mapping(result)) == (
        4,
        oracle.itemsets([["7", "tea"], ["7", "8"]], 1),
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "is empty"),
        ([["a"], "bc"], "basket 2 is a str"),
        ([[["a"]]], "text or a whole number"),
        ([[True, False]], "text or a whole number"),
        ([["a\0b"]], "NUL"),
        (7, "cannot read 7"),
    ],
)
def test_data_that_is_not_baskets_is_refused(data, message):
    with pytest.raises(mrtool.InputError, match=message):
        mrtool.mine(data, min_count=1)


@pytest.mark.parametrize("wrap", [list, lambda baskets: pa.table({"items": baskets})])
def test_a_control_code_is_part_of_a_name(wrap):
    found = mrtool.mine(wrap([["a\x1fb"], ["a\x1fc"]]), min_count=1, target="itemsets")
    assert [row["items"] for row in found] == [["a\x1fb"], ["a\x1fc"]]


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="min_support"):
        mrtool.mine([["a"]], min_count=1, min_support=0.1)


def test_threads_that_start_workers_leave_the_main_module():
    main, meeting = sys.modules["__main__"], threading.Barrier(3)

    def start(_):
        with LocalRunner(Settings(workers=2)) as runner:
            meeting.wait()
            return runner.run(Job(), [RangeSplit(0, 1)]).table().num_rows

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(start, range(3))) == [1, 1, 1]
    assert sys.modules["__main__"] is main


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import threading, pyarrow as pa\n"
        "from mrtool.engine import BatchSplit, Job, LocalRunner, Settings\n"
        "threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
        "class Copy(Job): pass\n"
        "print('once')\n"
        "with LocalRunner(Settings(workers=2)) as runner:\n"
        "    splits = [BatchSplit(pa.record_batch({'a': [1]}))] * 3\n"
        "    print(runner.run(Copy(), splits).table().shape)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, timeout=60)
    assert (done.stdout, done.stderr) == (b"once\n(3, 1)\n", b"")
