from tests.support.inputs import read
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
