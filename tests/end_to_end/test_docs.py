"""The manual's examples run, its links lead somewhere, and its names are the program's."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from mrtool.cli.command import Command, flags_of
from mrtool.cli.program import all_commands, program, subcommands
from mrtool.mining.measures import MEASURES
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
        name, *words = shlex.split(line)
        if name == "mrtool":
            done = cli(*words, *([] if "-o" in words else ["--format", "table"]))
            printed = done.stdout.decode() + done.stderr
        else:
            printed = subprocess.check_output(line, shell=True, cwd=tmp_path, text=True)
        wanted, lines = set(shown.splitlines()), set(printed.splitlines())
        assert wanted - {"..."} <= lines if "..." in wanted else wanted == lines


@pytest.mark.parametrize("page", ["architecture.md", "extending.md"])
def test_the_internals_name_files_that_exist(page):
    text = (ROOT / "docs" / "internals" / page).read_text("utf-8")
    paths = re.findall(r"`(\w+/[\w/.]+)`", text)
    assert paths
    assert not [x for x in paths if not ((ROOT / x).exists() or (ROOT / "mrtool" / x).exists())]


def test_every_page_is_in_the_readme_and_every_command_has_one():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert not [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme]
    named = {page.stem for page in PAGES if page.parent.name == "commands"}
    assert named == set(subcommands(program))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8", "replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def flags_in(*pages):
    """The whole flags on some pages, so that `--min-length` does not count as `--min`."""
    text = "".join((ROOT / "docs" / page).read_text("utf-8") for page in pages)
    return set(re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*", text))


COMMANDS = {name: one for name, one in all_commands().items() if isinstance(one, Command)}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_manual(name):
    """It is on its own command's page, or on one of those that the commands share."""
    pages = [f"commands/{name.split()[1]}.md"]
    pages += [f"reference/{page}.md" for page in ("input", "running", "spark")]
    if name == "mrtool evaluate":
        pages.append("commands/classify.md")
    flags = {flag for one in COMMANDS[name].options for flag in flags_of(one)}
    assert {flag for flag in flags if flag.startswith("--")} - flags_in(*pages) == set()


def test_the_pages_of_the_commands_name_no_option_that_is_gone():
    flags = {flag for one in COMMANDS.values() for x in one.options for flag in flags_of(x)}
    assert flags_in(*(ROOT / "docs" / "commands").iterdir()) - flags == set()


def test_every_measure_is_in_the_manual():
    text = (ROOT / "docs" / "commands" / "mine.md").read_text("utf-8")
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", text, re.MULTILINE))
    assert set(MEASURES["rules"]) - set(re.findall(r"`(\w+)`", first_cells)) == set()
