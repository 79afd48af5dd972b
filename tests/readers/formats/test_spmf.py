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
