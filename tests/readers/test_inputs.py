import gzip

import mrtool
from tests.support import oracle
from tests.support.oracle import as_mapping

BASKETS = [["café au lait", "jam", "£5 card"], ["jam"], ["café au lait", "jam"], ["tea", "jam"]]
TEXT = "".join(",".join(basket) + "\n" for basket in BASKETS)


def test_a_folder_of_mixed_parts(tmp_path):
    (tmp_path / "day=2").mkdir()
    (tmp_path / "a.txt").write_bytes(TEXT.encode("cp1252"))
    (tmp_path / "b.txt").write_text("café au lait\n", "utf-8")
    (tmp_path / "day=2" / "c.gz").write_bytes(gzip.compress(TEXT.replace(",", ";").encode()))
    (tmp_path / "empty.txt").touch()
    (tmp_path / "_SUCCESS").write_text("not a basket")
    result = mrtool.mine(tmp_path, min_count=1, target="itemsets")
    assert as_mapping(result) == oracle.itemsets([*BASKETS, *BASKETS, ["café au lait"]], 1)
