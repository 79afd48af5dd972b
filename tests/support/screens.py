"""Driving the terminal UI's screens through Textual's pilot."""

import asyncio

from mrtool.tui.view import app_for
from tests.conftest import ROOT

CUSTOMERS = ROOT / "fixtures/customers.csv"
OPTIONS = {"support": "1%", "workers": 1}


def screen_texts(path, *presses, size=(80, 24)):
    """Open a file as `view` does, and return the text on the screen after each run of keys."""

    async def play():
        app, seen = app_for(str(path)), []
        async with app.run_test(size=size, notifications=True) as pilot:
            for keys in presses:
                await pilot.press(*keys)
                await pilot.pause()
                await app.workers.wait_for_complete()
                await pilot.pause()
                seen.append("\n".join(one.text for one in app.screen._compositor.render_strips()))
        return seen

    return asyncio.run(play())
