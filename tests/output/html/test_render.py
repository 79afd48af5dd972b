"""What every report has: how it was made, and a policy that keeps it offline."""

import shutil

import pytest

import mrtool
from mrtool.version import __version__
from tests.conftest import GROCERIES

pytestmark = pytest.mark.xdist_group("browser")


def test_a_report_says_how_it_was_made(cli, path, opened):
    shutil.copy(GROCERIES, path.parent / "<b> &amp;.csv")
    command = ["mine", "<b> &amp;.csv", "--top", "7", "--exclude", "gin", "--no-header"]
    command += ["--target", "rules"]
    cli(*command, "-o", "A.HTM", "--workers", "1")
    piped = cli(*command, "--format", "html", "--workers", "3", "--split-size", "8K", "--quiet")
    assert piped.stdout == (path.parent / "A.HTM").read_bytes()
    assert str(path.parent).encode() not in piped.stdout
    path.write_bytes(piped.stdout)
    report, result = opened(width=360), mrtool.mine(GROCERIES, target="rules", top=7, exclude="gin")
    facts = report.facts()
    assert (
        facts["Command"]
        == "mrtool mine '<b> &amp;.csv' --target rules --exclude gin --top 7 --no-header"
    )
    assert facts["Version"] == f"mrtool {__version__}"
    assert facts["Input"].startswith("<b> &amp;.csv (baskets, comma-separated")
    assert f"Chose --min-count {result.min_count}" in facts["Chosen support"]
    assert facts["Thresholds"].startswith(f"count ≥ {result.min_count} of 2,500 baskets")
    assert f"the best 7 of {result.found:,} rules by lift" in report.texts(".lead")[0]
    assert report.page.title() == "Rules in <b> &amp;.csv · mrtool"


def test_the_policy_stops_requests_and_other_scripts(browser, path):
    mrtool.mine([["a"]], min_count=1, output=path)
    with browser.new_context(offline=True) as context:
        (page := context.new_page()).goto(path.as_uri())
        refused = page.evaluate(
            """() => new Promise(done => {
                const seen = [];
                document.onsecuritypolicyviolation = event =>
                    seen.push(event.effectiveDirective) == 2 && done(seen.sort());
                setTimeout(done, 20000, seen);
                document.body.append(Object.assign(document.createElement("script"), {text: "1"}));
                fetch("data:,").catch(() => {});
            })"""
        )
    assert refused == ["connect-src", "script-src-elem"]
