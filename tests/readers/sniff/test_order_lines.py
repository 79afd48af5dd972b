import pytest

import mrtool
from mrtool.readers.ambiguity import AmbiguousInputError, to_keywords
from tests.support.inputs import read, save_file


def test_files_of_different_days_may_each_number_their_own_orders(tmp_path):
    days = [tmp_path / f"till-2024-05-0{day}.csv" for day in (1, 2)]
    for day, item in zip(days, ("tea", "jam"), strict=True):
        day.write_text(f"receipt,item\n1,{item}\n1,bun\n2,{item}\n")
    with pytest.raises(mrtool.InputError, match="ids_per_file=True"):
        read(days)
    assert read(days, ids_per_file=True) == [["tea", "bun"], ["tea"], ["jam", "bun"], ["jam"]]
    assert read(days, ids_per_file=False) == [["tea", "bun", "jam"], ["tea", "jam"]]
    parts = [day.rename(tmp_path / f"part-{n}.csv") for n, day in enumerate(days)]
    assert read(parts) == [["tea", "bun", "jam"], ["tea", "jam"]]


def with_late_cells(tmp_path, header, lines_per_id, late=("green tea,best jam",)):
    cells = ["green tea", "rye bread"] * 3000 + list(late) * 1000
    rows = "".join(f'{n // lines_per_id},"{cell}"\n' for n, cell in enumerate(cells))
    return save_file(tmp_path, f"{header}\n{rows}")


@pytest.mark.parametrize("lines_per_id", [1, 2])
@pytest.mark.parametrize("header", ["tid,basket", "tid,cart", "Bon,Warenkorb", "order_id,items"])
def test_late_lists_are_split(tmp_path, header, lines_per_id):
    baskets = read(with_late_cells(tmp_path, header, lines_per_id))
    assert (baskets[0][0], baskets[-1]) == ("green tea", ["green tea", "best jam"])


@pytest.mark.parametrize("lines_per_id", [1, 2])
def test_late_lists_under_the_name_of_one_item_raise_a_question(tmp_path, lines_per_id):
    path = with_late_cells(tmp_path, "order_id,product", lines_per_id)
    with pytest.raises(AmbiguousInputError, match="item_separator=','") as raised:
        read(path)
    as_lists = to_keywords(raised.value.choices["if the cells are lists"])
    assert read(path, **as_lists)[-1] == ["green tea", "best jam"]
    assert read(path, item_separator="none")[-1] == ["green tea,best jam"]


def test_late_names_with_commas_stay_whole(tmp_path):
    names = ["salt, fine", "salt, coarse"]
    assert read(with_late_cells(tmp_path, "order_id,product", 2, names))[-1] == names


@pytest.mark.parametrize(("name", "unit"), [("Anz.", ""), ("Menge", " Stk"), ("nb", "kg")])
def test_returns_are_found_under_short_names_and_before_units(tmp_path, name, unit):
    lines = ["1;Tee;1", "1;Brot;2", "2;Tee;1", "2;Ei;-1"]
    path = save_file(tmp_path, f"Bon;Artikel;{name}\n" + "".join(f"{x}{unit}\n" for x in lines))
    assert read(path) == read(path, quantity_column=name) == [["Tee", "Brot"], ["Tee"]]


@pytest.mark.parametrize("choice", [0, 1])
def test_ids_that_start_again_in_an_appended_file_have_a_remedy(tmp_path, choice):
    start = "receipt,date,item\n1,2024-05-01,tea\n1,2024-05-01,jam\n2,2024-05-01,tea\n"
    mrtool.init(save_file(tmp_path, start), tmp_path / "d")
    later = save_file(
        tmp_path,
        "receipt,date,item\n3,2024-05-02,tea\n4,2024-05-02,tea\n3,2024-05-03,tea\n",
        "b.csv",
    )
    with pytest.raises(AmbiguousInputError, match="unlike the earlier input") as raised:
        mrtool.init(later, tmp_path / "d", append=True)
    remedy = to_keywords(list(raised.value.choices.values())[choice])
    mrtool.init(later, tmp_path / "d", append=True, **remedy)
    assert len(read(tmp_path / "d")) == 5 - choice
