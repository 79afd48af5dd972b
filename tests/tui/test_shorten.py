"""Shortened names fit, and can still be told apart."""

from itertools import product

import pytest
from rich.cells import cell_len

from mrtool.tui.shorten import NameShortener

CATALOGUES = {
    "same start": [f"SET OF 3 HERB GARDEN MARKERS {herb}" for herb in ("MINT", "THYME", "BASIL")],
    "same end": [f"{colour} REGENCY TEACUP AND SAUCER" for colour in ("PINK", "GREEN", "ROSES")],
    "two words": [
        f"LARGE {colour} SPOTTY PAPER {thing} IN A BOX"
        for colour, thing in product(("RED", "BLUE"), ("CUP", "HAT"))
    ],
    "values": [f"marital_status_now=Married-{how}-spouse" for how in ("civ", "AF", "absent")],
    "columns": [f"customer.capital.{what}=none at all" for what in ("gain", "loss")],
    "codes": [f"SKU000000000000000{number}000000000" for number in (17, 18, 27)],
    "wide": [f"有機栽培静岡県産深蒸し{tea}茶ティーバッグ二十袋入り" for tea in "緑紅麦"],
}


@pytest.mark.parametrize("names", CATALOGUES.values(), ids=CATALOGUES)
def test_names_fit_any_width_and_stay_distinct(names):
    shortener = NameShortener(names)
    for width in range(60):
        short = [shortener.shorten(name, width) for name in names]
        assert max(map(cell_len, short)) <= width
        assert cell_len(shortener.join(names, ", ", width)) <= width
        assert width < 14 or len(set(short)) == len(names)
    assert short == names


def test_a_value_is_kept_whole_before_its_column():
    names = ["hours_per_week=(-40,45]", "hours_per_week=(45,99]"]
    assert NameShortener(names).shorten(names[0], 16) == "hours…=(-40,45]"
