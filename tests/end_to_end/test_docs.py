"""The manual's examples run, its links lead somewhere, and its names are the program's."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from mrtool.cli.completion import commands_of
from mrtool.cli.main import app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(
        re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    )
]


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(cli, tmp_path, language, code):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    shutil.copy(ROOT / "README.md", tmp_path)
    if language == "python":
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        assert done.stdout
    for line in re.findall(r"^mrtool (.*)", code, re.MULTILINE):
        assert "Found no" not in cli(*shlex.split(line, comments=True)).stderr


def test_the_tutorial_shows_what_its_steps_print(cli, tmp_path):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    text = (ROOT / "docs" / "start" / "tutorial.md").read_text("utf-8")
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", text, re.MULTILINE)
    assert steps
    for line, shown in steps:
        program, *words = shlex.split(line)
        if program == "mrtool":
            done = cli(*words, *([] if "-o" in words else ["--format", "table"]))
            printed = done.stdout.decode() + done.stderr
        else:
            printed = subprocess.check_output(line, shell=True, cwd=tmp_path, text=True)
        wanted, lines = set(shown.splitlines()), set(printed.splitlines())
        assert wanted - {"..."} <= lines if "..." in wanted else wanted == lines


def test_the_map_of_the_thesis_names_modules_that_exist():
    text = (ROOT / "docs" / "internals" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`(\w+/[\w/.]+)`", text)
    assert paths
    assert not [x for x in paths if not ((ROOT / x).exists() or (ROOT / "mrtool" / x).exists())]


def test_every_page_is_in_the_readme_and_every_command_has_one():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme]
    named = {page.stem for page in PAGES if page.parent.name == "commands"}
    assert named == set(commands_of(app)["mrtool"].commands)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8", "replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    commands = [command for name, command in commands_of(app).items() if name != "mrtool"]
    options = {name for command in commands for one in command.params for name in one.opts}
    assert not {name for name in options if name.startswith("--") and name not in manual}
