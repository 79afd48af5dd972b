from tests.support.classifier_tables import table_file

TABLE_5_1 = ["ABCM", "CBCM", "CDCP", "CDCR", "ABAP", "ADAR", "CDAR", "CBDR", "ABAR"]


def test_tables_5_1_to_5_3(tmp_path, cli):
    path = table_file(tmp_path, list(map(list, TABLE_5_1)))
    asked = ["--support", "2/9", "--confidence", "0", "--trace"]
    shown = " ".join(cli("classify", "train", path, *asked).stderr.split())
    lines = "0:0 (0)0 (1)0 (2)0 1:0 (0)1 (1)0 (2)0 2:2 (0)1 (1)2 (2)0 3:3 (0)1 (1)2 (2)0 4:2 (0)0"
    assert f"Line space {lines} (1)0 (2)4 5:3 (0)0 (1)2 (2)4 6:3 (0)1 (1)2 (2)4 7:3 (0)1" in shown
    assert "Item space (0)0 0:0, 4:2, 5:3, 8:3 (0)1 1:0, 2:2, 3:3, 6:3, 7:3 (1)0 0:0, 1:0," in shown
    assert (
        "(1)2 2:2, 3:3, 5:3, 6:3 (2)0 0:0, 1:0, 2:2, 3:3 (2)4 4:2, 5:3, 6:3, 8:3 (2)7 7:3" in shown
    )
    assert "(0)0 sup=2, conf=0.500, 0:[0] 2:[4] 3:[5, 8] (0)1 sup=3, conf=0.600," in shown
    assert "(2)4 sup=3, conf=0.750, 2:[4] 3:[5, 6, 8] Level 1" in shown
    assert "(0,1)2 sup=2, conf=0.667, 2:[2] 3:[3, 6]" in shown
