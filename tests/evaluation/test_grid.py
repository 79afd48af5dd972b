import mrtool
from mrtool.engine.events import JobFinished
from tests.support.classifier_tables import mixed_rows

ROWS = mixed_rows(0, 240)


def test_each_cell_of_a_grid_is_that_setting_alone():
    lists = {
        "support": "2%,10%",
        "confidence": [0.4, 0.9],
        "rank": ["conf-supp-ratt", "supp-att-conf"],
    }
    found = mrtool.evaluate(ROWS, learner="mrmcar,boosted", folds=3, repeats=2, **lists)
    assert (len(found.grid), found.predictions, found.optimistic) == (9, 2 * len(ROWS), True)
    assert found.error_rate == min(cell.error_rate for cell in found.grid)
    for cell in found.grid:
        own = {name: cell.settings.get(name) for name in lists}
        alone = mrtool.evaluate(ROWS, learner=cell.learner, folds=3, repeats=2, **own)
        assert (alone.grid, alone.optimistic) == ([cell], False)


def test_a_grid_has_one_discovery(tmp_path):
    def jobs(**settings):
        events = []
        mrtool.evaluate(ROWS, test=ROWS, listeners=[events.append], **settings)
        return [x.name for x in events if isinstance(x, JobFinished) and "count" in x.name]

    assert jobs(support="2%,5%", confidence="0,0.5,0.9") == jobs(support="2%", confidence="0") != []
