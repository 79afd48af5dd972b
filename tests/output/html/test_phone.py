"""A report on a narrow screen."""

import pytest

import mrtool

pytestmark = pytest.mark.xdist_group("browser")

WIDTH = 375


def test_a_rule_fits_the_screen_and_a_chart_lets_the_page_scroll(path, opened):
    names = [f"{colour} REGENCY TEACUP AND SAUCER" for colour in ("GREEN", "PINK", "X" * 60)]
    mrtool.mine([names, names[:2], ["tea"]], min_count=1, measures="all", output=path)
    page = opened(width=WIDTH).page
    right_edges = page.locator("#results td, #results .item, #network .name").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().right)"
    )
    assert max(right_edges) <= WIDTH

    def centre_chart():
        page.locator("#scatter .plot").evaluate("plot => plot.scrollIntoView({block: 'center'})")
        box = page.locator("#scatter .plot").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, page.evaluate("scrollY")

    x, y, before = centre_chart()
    page.mouse.move(x, y)
    page.mouse.wheel(0, -100)
    page.wait_for_function("before => scrollY <= before - 100", arg=before)

    x, y, before = centre_chart()
    devtools = page.context.new_cdp_session(page)
    for kind, distance in (("touchStart", 0), ("touchMove", 60), ("touchMove", 120)):
        touch = {"type": kind, "touchPoints": [{"x": x, "y": y + distance}]}
        devtools.send("Input.dispatchTouchEvent", touch)
    page.wait_for_function("before => scrollY < before", arg=before)
