"""One browser serves all of these tests, so each module joins the xdist group `browser`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import MAX_REPORT_BYTES, Report


@pytest.fixture(scope="package")
def browser():
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    executable = next(found, None)
    if executable is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        chromium = playwright.chromium.launch(executable_path=executable, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def opened(browser, path):
    """Open the report. By the end it must have logged nothing, and asked for nothing."""
    context, problems = browser.new_context(offline=True, has_touch=True), []

    def open_report(width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda one: one.url == path.as_uri() or problems.append(one.url))
        page.goto(path.as_uri())
        if page.locator(".chart").count():
            page.wait_for_selector("body.drawn")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not page.locator("main a, main img, main b").count()
        assert path.stat().st_size < MAX_REPORT_BYTES
        return Report(page)

    yield open_report
    context.close()
    assert not problems
