import gzip

from tests.conftest import GROCERIES
from tests.support import oracle
from tests.support.inputs import mine_saved_file
from tests.support.oracle import as_mapping


def test_standard_input_may_be_compressed(cli):
    piped = cli("mine", "-", "--support", "2%", stdin=gzip.compress(GROCERIES.read_bytes()))
    assert piped.stdout == cli("mine", GROCERIES, "--support", "2%").stdout


def test_a_named_encoding(tmp_path):
    result = mine_saved_file(tmp_path, "茶 ポ\n".encode("shift_jis"), "a.txt", encoding="Shift-JIS")
    assert as_mapping(result) == oracle.itemsets([["茶", "ポ"]], 1)
