"""Files that `view` cannot open."""

import pytest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tea,jam\n", "so it is not rules; give results of mine, a model"),
        ('{"event":"job_started","time":1,"name":5}\n', "line 1: this is not an event"),
        ('{"event":"unheard_of","time":1}\n', "has no event"),
        ('{"format":"mrtool-model"}', "damaged"),
    ],
)
def test_other_files_are_refused(cli, tmp_path, text, message):
    (tmp_path / "file").write_text(text)
    assert message in cli("view", "file", status=2).stderr
