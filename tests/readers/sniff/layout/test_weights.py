import pytest

from mrtool.readers.ambiguity import AmbiguousInputError
from tests.support.inputs import read, save_file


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
