from mrtool.readers.prepare import CaseVariantsFound
from tests.support import oracle
from tests.support.inputs import mine_saved_file, read, save_file
from tests.support.oracle import as_mapping


def test_many_names_and_a_late_accent(tmp_path):
    names = [f"product-{n}" for n in range(70_000)] + ["Öl"]
    result = mine_saved_file(tmp_path, "\n".join(names).encode("cp1252"), memory="64M")
    assert sorted(row["items"][0] for row in result) == sorted(names)


def test_letter_case_is_kept_apart_unless_ignored(tmp_path):
    text, events = "Tea tea jam\ntea\nSTRASSE straße\nstraße\n", []
    assert (
        len(as_mapping(mine_saved_file(tmp_path, text, "a.txt", listeners=[events.append]))) == 10
    )
    assert CaseVariantsFound([["Tea", "tea"], ["STRASSE", "straße"]], 2) in events
    merged = oracle.itemsets([["tea", "jam"], ["tea"], ["straße"], ["straße"]], 1)
    assert as_mapping(mine_saved_file(tmp_path, text, "a.txt", ignore_case=True)) == merged


def test_letter_case_is_merged_within_an_order(tmp_path):
    path = save_file(tmp_path, "order,item\n1,Tea\n2,tea\n1,tea\n")
    assert read(path, keep_ids=True, ignore_case=True) == [("1", ["tea"]), ("2", ["tea"])]
