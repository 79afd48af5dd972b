"""The report of a model, as Chromium shows it."""

import pytest

import mrtool
from tests.support.browser import SHOWN, write_hostile_table

pytestmark = pytest.mark.xdist_group("browser")


def test_names_of_classes_stay_text(tmp_path, path, opened):
    table = write_hostile_table(tmp_path)
    model = mrtool.train(table, support="0.1%", confidence="50%")
    mrtool.show(model, output=path)
    report = opened()
    assert set(report.texts("#classes .ytick text")) >= SHOWN
    assert len(report.texts("#scatter .point")) == sum(any(x.counts) for x in model.rules)
    report.page.get_by_role("searchbox").fill("</script>")
    assert [row[1:] for row in report.rows()] == [
        ["<b>x = <i>2", "</title> = </script>", "4", "4", "100.0%", "</script>"]
    ]
    assert report.texts("#columns .ytick text") == ["<b>x"]
    assert len(report.search('"<b>x = <i>2" => script')) == 1
    assert not report.search("script =>")
    report.limit("chance at least", "100")
    assert len(report.search("</script>")) == 1
