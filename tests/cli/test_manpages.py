"""The help and the man pages are fresh, whole and true, and the shells complete."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mrtool.cli import results
from mrtool.cli.completion import WORDS, commands_of
from mrtool.cli.main import app
from mrtool.cli.manpages import pages
from mrtool.mining.measures import MEASURES
from mrtool.options.query import ALGORITHMS, TARGETS
from mrtool.options.reading import LAYOUTS
from mrtool.options.training import LEARNERS
from mrtool.output.formats import FORMATS
from mrtool_sim import EXAMPLES
from tests.conftest import ROOT

COMMANDS = commands_of(app)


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


@pytest.mark.parametrize("command", ["", "classify", "classify predict", "simulate"])
def test_help_shows_no_python_types(cli, command):
    assert not re.search(r"<\w.*>", cli(*command.split(), "-h").stdout.decode())


def test_mine_lists_every_format():
    assert results.FORMATS["mine"] == FORMATS


@pytest.mark.parametrize(
    "command", ["recommend a b", "classify predict a b", "evaluate a", "simulate", "init a -o b"]
)
def test_a_command_lists_the_formats_that_it_takes(cli, command):
    [formats] = [results.FORMATS[word] for word in command.split() if word in results.FORMATS]
    said = cli(*command.split(), "--format", "fimi", status=2).stderr
    assert said.endswith(f"choose from {', '.join(formats)}\n")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--format csv", "only json, not csv"),
        ("-o here.htm", "only json, not html"),
        ("--max-seconds 5", "leave out --max-seconds"),
    ],
)
def test_calibrate_refuses_what_it_would_ignore(cli, options, said):
    assert said in cli("simulate", "--calibrate", *options.split(), status=2).stderr


def test_the_package_s_help_needs_no_scikit_learn():
    code = "import mrtool, sys; help(mrtool); sys.exit('sklearn' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert b"RuleClassifier" in done.stdout


def test_the_words_to_complete_are_those_that_the_options_take():
    known = {"algorithm": ALGORITHMS, "example": EXAMPLES, "layout": LAYOUTS}
    known |= {"learner": LEARNERS, "sort": MEASURES["rules"], "target": TARGETS}
    assert all(set(WORDS[f"--{name}"].split()) == set(words) for name, words in known.items())
    assert set(WORDS) <= {one.opts[0] for command in COMMANDS.values() for one in command.params}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("cl", "classify"),
        ("classify p", "predict"),
        ("mine --alg", "--algorithm"),
        ("mine --target c", "closed"),
        ("init --format j", "json"),
    ],
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(mrtool --show-completion; true)"
        COMP_WORDS=(mrtool {typed}) COMP_CWORD={len(typed.split())}
        _mrtool_completion mrtool && echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert (done.stdout, done.stderr) == (f"{offered}\n", "")
