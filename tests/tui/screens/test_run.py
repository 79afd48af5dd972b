"""The screen of a run, replayed from its log."""

import pytest

import mrtool
from tests.conftest import GROCERIES
from tests.support.screens import OPTIONS, screen_texts


def test_a_run_is_replayed_to_any_moment(tmp_path):
    events, log = [], tmp_path / "log"
    options = {"algorithm": "mrapriori", "memory": "2M", "max_length": 3}
    mrtool.mine(GROCERIES, **OPTIONS, **options, events=log, listeners=[events.append])
    end, start, again = screen_texts(log, ["end"], ["home", "left"], ["end"], size=(80, 30))
    level = [one for one in events if type(one).__name__ == "LevelFinished"][1]
    row = next(line for line in end.splitlines() if "Level 2" in line).split()
    figures = [f"{n:,}" for n in (level.lines, 81, level.candidates, level.items)]
    assert [word for word in row[2:-2] if word[0].isdigit()] == figures
    assert f"Spills    {sum(type(one).__name__ == 'Spilled' for one in events)} (" in end
    assert all(text in end for text in ("Finished in", " of 2M", "driver", "Found 363 rules"))
    assert "Paused" in start
    assert "Level 2" not in start
    assert again.splitlines()[:-2] == end.splitlines()[:-2]


def test_a_failed_run_shows_why_even_from_a_log_that_is_cut_short(tmp_path):
    with pytest.raises(mrtool.LimitError):
        mrtool.mine(GROCERIES, **OPTIONS, max_results=5, events=tmp_path / "log")
    with open(tmp_path / "log", "a") as log:
        log.write('{"event":"from_the_future","time":1}\n{"event":"job_st')
    (end,) = screen_texts(tmp_path / "log", ["end"])
    assert "Failed after" in end
    assert "--max-results" in end
