"""The reports of findings, and of pairs that avoid each other."""

import random

import pytest

import mrtool
from mrtool.mining.findings import pipeline
from tests.support.browser import read_download

pytestmark = pytest.mark.xdist_group("browser")

TEA_SET = {"cup", "pot", "saucer", "<b>spoon</b>"}
DRINK = {"gin", "tonic"}


def noise(baskets=600):
    generator = random.Random(1)
    return [[f"item {n}" for n in generator.sample(range(30), 4)] for _ in range(baskets)]


def planted():
    bundles = [sorted(TEA_SET)] * 60 + [sorted(DRINK)] * 30
    baskets = noise()
    for basket, bundle in zip(baskets, bundles, strict=False):
        basket[: len(bundle)] = bundle
    return baskets


def test_a_finding_has_its_evidence_and_family_and_opens_to_its_rules(path, opened):
    findings = mrtool.mine(planted()).to_arrow().to_pylist()
    mrtool.mine(planted(), output=path)
    report = opened(width=375)
    assert report.texts("h2")[0] == "Findings"
    sides = [[x["antecedent"], x["consequent"]] for x in findings]
    assert [row[:2] for row in report.rows()] == sides
    assert report.texts(".details .text") == [x["evidence"] for x in findings]
    assert report.texts(".details .items") == [", ".join(x["group"]) for x in findings]
    assert report.families() == [TEA_SET, DRINK]

    opener = report.page.get_by_role("button", name="6 rules behind it")
    opener.press("Enter")
    assert [row[:3] for row in report.rows()[1:-1]] == [
        [x["antecedent"], x["consequent"], str(x["count"])] for x in findings[0]["rules"]
    ]
    opener.press("Enter")
    assert len(report.rows()) == 2

    only_in_family = findings[0]["group"][-1]
    assert [row[:2] for row in report.search(f'"{only_in_family}"')] == sides[:1]
    header, row = read_download(report.download()[1])
    assert header[-4:] == ["expected", "surprise", "family", "evidence"]
    assert row[-2:] == [", ".join(findings[0]["group"]), findings[0]["evidence"]]
    assert [row[:2] for row in report.search(f"!{only_in_family}")] == sides[1:]
    assert not report.search(f"=> {only_in_family}")


def test_findings_that_stop_at_the_limit_are_not_called_complete(path, opened, monkeypatch):
    monkeypatch.setattr(pipeline, "MAX_FINDINGS", 1)
    mrtool.mine(planted()).write(path)
    written_later = path.read_bytes()
    mrtool.mine(planted(), output=path)
    assert path.read_bytes() == written_later
    report = opened()
    assert report.texts(".lead") == ["This report shows the best 1 finding. There may be more."]
    assert not report.search("gin")
    assert "Only the best 1" in report.status()


def test_no_findings_says_how_to_list_rules(path):
    mrtool.mine(noise(), output=path)
    text = path.read_text("utf-8")
    assert '"lead">Nothing stands out' in text
    assert "again with --target rules" in text


def test_negative_pairs_are_drawn_against_what_was_expected(path, opened):
    baskets = [[*basket, ("tea", "coffee")[n % 2]] for n, basket in enumerate(noise())]
    result = mrtool.mine(baskets, target="negative")
    result.write(path)
    report, (pair,) = opened(width=375), list(result)
    assert report.rows()[0][:2] == [["coffee", "tea"], "0"]
    bars = {trace["name"]: trace["x"] for trace in report.traces("shortfall")}
    assert bars == {"expected": [pytest.approx(pair["expected"], rel=1e-5)], "observed": [0]}
    assert report.families() == [{"coffee", "tea"}]
