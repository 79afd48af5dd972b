import pytest

import mrtool
from tests.support.inputs import read, save_file


def test_spmf_names_are_shown_and_ids_stay_apart(tmp_path):
    text = "@CONVERTED_FROM_TEXT\r\n@ITEM=1=thé, vert\r\n@ITEM=2=jam\r\n@ITEM=3=jam\r\n"
    text += "1 2 3\r\n# note\r\n3 4\r\n"
    path, events = save_file(tmp_path, text.encode("cp1252")), []
    baskets = [["thé, vert", "jam", "jam"], ["jam", "4"]]
    assert read(path, listeners=[events.append]) == read(path, ignore_case=True) == baskets
    assert "CaseVariantsFound" not in str(events)
    mrtool.init(path, tmp_path / "fruit")
    assert read([tmp_path / "fruit", path]) == 2 * baskets


@pytest.mark.parametrize(
    "text",
    [
        "<0> 1 -1 <1> 2 -1 -2\n<0> 2 -1 -2",
        "# A note\n1[2] 3[1] -1 2[4] -1 -2 SUtility:7\n",
        "1 * -3 <0> 2(5) -1 -2\n1 2 -",
        "tea jam -1 egg -2\ntea -2\n",
        "1\t2\t-1\t3\t-1\n",
        "".join(f"@ITEM={n}=item {n}\n" for n in range(70_000)) + "1 -1 2 -1 -2\n",
    ],
    ids=lambda text: text[:20],
)
def test_sequences_are_refused(tmp_path, text):
    with pytest.raises(mrtool.InputError, match="looks like SPMF's sequences"):
        read(save_file(tmp_path, text))
