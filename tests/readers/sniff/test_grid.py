import pytest

from tests.support.inputs import read, save_file

BRANDS = "brand;litres;price\n"
ROWS = "Shell;10;20,5\nBP;12;25\nEsso;11;22\n"


@pytest.mark.parametrize(
    ("copies", "figures", "is_total"),
    [
        (1, "9;21", False),
        (1, "50;90", False),
        (1, "33;67,5", True),
        (1, "33;22,5", True),
        (1, ";", True),
        (2000, "9;21", False),
        (2000, "40;30", False),
        (2000, "66000;", True),
    ],
)
def test_a_last_row_is_a_total_only_if_its_figures_can_be(tmp_path, copies, figures, is_total):
    path = save_file(tmp_path, f"{BRANDS}{ROWS * copies}Total;{figures}\n")
    assert len(read(path, layout="table")) == 3 * copies + (not is_total)
