import re

from mrtool.cli.progress import ProgressBar
from mrtool.engine.events import JobFinished, JobStarted, TaskProgressed


def test_long_work_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr("mrtool.cli.progress._DELAY_SECONDS", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    bar = ProgressBar()
    bar(JobStarted("rules", "local", 2, 0))
    bar(TaskProgressed("rules", "map", 0, 1, 0.5, {"RULES": 1234}))
    bar(JobFinished("rules", "local", 1, {}))
    assert re.search(r"Finding rules.*25%.*1,234 so far", capsys.readouterr().err)
