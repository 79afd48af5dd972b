import pytest

from tests.support.inputs import read, save_file


@pytest.mark.parametrize("name", ["0.csv", "2.csv"])
@pytest.mark.parametrize("title", ["Sales 2 May,\n,\n", "Sales 2 May\n\n"])
@pytest.mark.parametrize(
    "text", ["order_id,item\n1,tea\n1,jam\n2,tea\n", "colour,size\nred,1\nblue,2\nred,2\nred,1\n"]
)
def test_a_day_with_a_title_and_no_rows_adds_nothing(tmp_path, name, title, text):
    expected = read(save_file(tmp_path, text, "1.csv"))
    save_file(tmp_path, title + text.partition("\n")[0] + "\n", name)
    assert read(tmp_path) == expected


@pytest.mark.parametrize(
    "text",
    ["tea,jam\nham,eggs\n", "tea,bread,eggs\nbun,pie,ham\nfig,pie,milk\nbun,nut\nfig,jam,ham\n"],
)
def test_items_of_the_files_before_are_no_header(tmp_path, text):
    first = "jam,milk\nham\nham,tea,bread,jam\neggs,tea\n"
    save_file(tmp_path, first, "a.csv")
    save_file(tmp_path, text, "b.csv")
    assert read(tmp_path) == [line.split(",") for line in (first + text).splitlines()]


def test_a_late_file_of_many_may_differ_from_the_rest(tmp_path):
    usual = "order_id,item\n" + "".join(f"@{n},tea\n@{n},jam\n" for n in range(40))
    odd = "Sales\n\n" + "".join(
        ";".join(line.split(",")[::-1]) + "\n" for line in usual.splitlines()
    )
    for number in range(20):
        save_file(
            tmp_path, (odd if number == 18 else usual).replace("@", f"{number}-"), f"{number:02}"
        )
    assert read(tmp_path) == [["tea", "jam"]] * 800


def test_a_late_file_is_judged_whole_if_its_start_shows_no_delimiter(tmp_path):
    for number in range(20):
        start, mark = ("green tea\n" * 60, ";") if number == 18 else ("", ",")
        save_file(tmp_path, start + f"green tea{mark}jam{mark}eggs\njam\n" * 40, f"{number:02}")
    assert {item for basket in read(tmp_path) for item in basket} == {"green tea", "jam", "eggs"}
