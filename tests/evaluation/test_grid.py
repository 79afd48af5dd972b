import mrtool
from mrtool.api.run import start_run
from mrtool.classifier.data.read import read_examples
from mrtool.engine.events import JobFinished
from mrtool.evaluation.pooling import Pool, Scored
from mrtool.evaluation.tallies import ScoringSpec
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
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


def test_a_setting_has_only_its_own_notes():
    rows = [{"shoe": number % 7, **row} for number, row in enumerate(ROWS)]
    found = mrtool.evaluate(rows, learner="mrmcar,boosted,compact", rules="2,6", folds=2)
    assert [cell.settings["rules"] for cell in found.grid] == [2, 6] * 3
    for cell in found.grid:
        alone = mrtool.evaluate(rows, learner=cell.learner, rules=cell.settings["rules"], folds=2)
        assert alone.grid == [cell]
    assert found.grid[0].notes != found.grid[2].notes
    assert [found.notes] == [cell.notes for cell in found.grid if found.is_best(cell)]


def test_a_note_that_some_fold_lacks_says_so():
    scoring = ScoringSpec(classes=3, positive=None, costs=None, favours_rare=False, bits=16)
    pool = Pool(scoring)
    with start_run(RunOptions(workers=1)) as runner:
        examples = read_examples(ROWS, None, ReadOptions(), runner)
        tally = scoring.score(mrtool.train(ROWS), examples.rows())
    for notes in (["Always", "Seldom"], ["Later", "Always"], ["Always", "Seldom"]):
        pool.add(Scored(tally, notes))
    assert pool.notes == ["Always", "In the first fold: Seldom"]
