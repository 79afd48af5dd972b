import pytest

import mrtool
from mrtool.readers.ambiguity import AmbiguousInputError
from tests.support.inputs import read, save_file
from tests.support.oracle import as_mapping


@pytest.mark.parametrize(
    "text",
    [
        'items,n\n"tea,jam",90\n"tea,egg",5\n',
        "Item 1,Item 2,n\ntea,jam,90\ntea,,5\n",
        ",sex,saved,n\n1,m,no,13\n2,f,no,0\n3,m,yes,36\n4,f,yes,34\n",
        "tea,jam,n\n1,0,13\n0,1,7\n1,1,36\n",
    ],
)
def test_counts_are_probably_weights(tmp_path, text):
    with pytest.raises(AmbiguousInputError) as raised:
        read(save_file(tmp_path, text))
    choices = list(raised.value.choices.values())
    assert choices[:2] == [["--weight-column", "n"], ["--exclude-column", "n"]]


@pytest.mark.parametrize(
    "text", ['count,items\n2,"tea,jam"\n1,jam\n', "Item(s),Item 1,Item 2\n2,tea,jam\n1,jam,\n"]
)
def test_the_number_of_items_is_left_out(tmp_path, text):
    assert read(save_file(tmp_path, text)) == [["tea", "jam"], ["jam"]]


def test_a_measured_weight_is_an_attribute(tmp_path):
    text = "height,age,weight\n" + "".join(f"{150 + n},{90 - 2 * n},{60 + n}\n" for n in range(30))
    assert len(read(save_file(tmp_path, text))[0]) == 3


@pytest.mark.parametrize(
    "header",
    ["Artikel,Anzahl", "produits,nombre", "products,orders", "items,num_orders", "items,total",
     "basket,customers", "panier,nb", "Warenkorb,Anzahl", "items,transactions", "items,xyz"],
)  # fmt: skip
def test_counts_beside_distinct_lists_may_have_any_name(tmp_path, header):
    path = save_file(tmp_path, f'{header}\n"tea,jam",90\n"tea,egg",5\n"egg,ham",5\n')
    name = header.split(",")[1]
    with pytest.raises(AmbiguousInputError) as raised:
        read(path)
    assert next(iter(raised.value.choices.values())) == ["--weight-column", name]
    found = mrtool.mine(path, target="itemsets", min_count=91, weight_column=name)
    assert list(as_mapping(found).values()) == [95]
    assert read(path, exclude_column=name)[0] == ["tea", "jam"]


def test_ids_beside_lists_are_no_counts(tmp_path):
    for text in ('order,items\n9,"tea,jam"\n4,jam\n', 'xyz,items\n4,"tea,jam"\n9,jam\n'):
        assert read(save_file(tmp_path, text)) == [["tea", "jam"], ["jam"]]


def test_the_delimiter_is_the_one_in_the_header(tmp_path):
    path = save_file(tmp_path, "times;items\n90;tea,jam\n5;tea,egg\n12;jam,ham,tea\n")
    with pytest.raises(AmbiguousInputError, match="weight_column='times'"):
        read(path)
