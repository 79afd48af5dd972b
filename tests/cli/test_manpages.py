"""The man pages are fresh and whole."""

import shutil
import subprocess

import pytest

from mrtool.cli.manpages import pages
from mrtool.cli.program import all_commands
from tests.conftest import ROOT

COMMANDS = all_commands()


def test_the_pages_are_fresh():
    stored = {path.name: path.read_text("utf-8") for path in (ROOT / "man").iterdir()}
    assert stored == pages(), "run make man"


@pytest.mark.skipif(not shutil.which("groff"), reason="groff is not installed")
@pytest.mark.parametrize("name", COMMANDS)
def test_a_page_has_every_option_an_example_and_the_statuses(name):
    page = ROOT / "man" / f"{name.replace(' ', '-')}.1"
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not done.stderr
    options = {one for parameter in COMMANDS[name].params for one in parameter.opts if "-" in one}
    assert options <= set(done.stdout.replace(",", " ").split())
    examples, statuses = done.stdout.split("EXAMPLES")[1].split("EXIT STATUS")
    assert name in examples
    assert "130" in statuses
