import pytest

import mrtool
from tests.support.inputs import read, save_file
from tests.support.tables import CUSTOMERS


def test_an_id_is_no_item_but_can_be_had():
    id, items = read(CUSTOMERS, keep_ids=True, exclude_column=["Age", "bill"], text_column=5)[0]
    first = CUSTOMERS.read_text().splitlines()[1].split(",")
    assert id == first[0]
    assert items == [
        f"region={first[2]}",
        f"contract={first[3]}",
        f"months={first[4]}",
        f"left={first[6]}",
    ]


def test_distinct_values_beside_sparse_amounts_are_the_ids(tmp_path):
    rows = "".join(f"{id},0,2,0,0\n{id + 9},1,0,0,3\n" for id in (700, 300, 500))
    path = save_file(tmp_path, "Vorgang,Tee,Brot,Ei,Reis\n" + rows)
    with pytest.raises(mrtool.InputError, match="layout='onehot'"):
        read(path)
    assert list(map(sorted, read(path, layout="onehot"))) == [["Brot"], ["Reis", "Tee"]] * 3


@pytest.mark.parametrize("name", ["member", "purchase"])
def test_a_first_column_of_flags_is_no_id(tmp_path, name):
    text = f"{name},town,size\nno,Ely,S\nyes,Rye,M\nyes,Ely,M\nno,Rye,S\n"
    assert f"{name}=no" in read(save_file(tmp_path, text))[0]
