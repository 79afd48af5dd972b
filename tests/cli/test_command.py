"""The command line and the Python functions are made from the same options."""

import inspect
import re

import pytest

import mrtool
from mrtool.cli.command import Command, flags_of
from mrtool.cli.program import all_commands
from mrtool.options.output import TEXT_FORMAT_NAMES

COMMANDS = {name: one for name, one in all_commands().items() if isinstance(one, Command)}
NOT_IN_PYTHON = {"tui", "quiet", "estimate", "calibrate"}

TEXT_FORMATS = ", ".join(TEXT_FORMAT_NAMES)


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"mrtool view"}))
def test_every_option_is_a_keyword_of_the_function(name):
    command = COMMANDS[name]
    options = {one.name for one in command.options} - NOT_IN_PYTHON
    if name == "mrtool init":
        options.remove("format")
    assert options <= set(inspect.signature(getattr(mrtool, command.name)).parameters)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_has_every_flag_once(name):
    command = COMMANDS[name]
    text = command.get_help(command.make_context(name, [], resilient_parsing=True))
    first_columns = re.findall(r"^  (-\S.*?)(?:  |$)", text, re.MULTILINE)
    shown = re.findall(r"(?<!\S)--?[a-z][a-z-]*", " ".join(first_columns))
    declared = [flag for one in command.options for flag in flags_of(one)]
    assert sorted(shown) == sorted([*declared, "-h", "--help"])


@pytest.mark.parametrize(
    ("words", "values"),
    [
        ("a", {}),
        ("a --top 5 --support 1% --bins 007", {"top": 5, "support": "1%", "bins": 7}),
        ("a --include x --include y -q", {"include": ["x", "y"], "quiet": True}),
        ("a --no-header --ids-per-file", {"header": False, "ids_per_file": True}),
        (
            "--top -1 a --delimiter= --spark-timeout 1.5",
            {"top": -1, "delimiter": "", "spark_timeout": 1.5},
        ),
    ],
)
def test_a_function_gets_only_what_was_typed(words, values):
    command = COMMANDS["mrtool mine"]
    context = command.make_context("mine", words.split())
    assert command.typed_values(context) == {"inputs": ["a"], **values}


@pytest.mark.parametrize(
    ("words", "formats"),
    [
        ("recommend a b", f"table, {TEXT_FORMATS}, xlsx, parquet"),
        ("classify predict a b", f"table, {TEXT_FORMATS}, xlsx, parquet"),
        ("evaluate a", f"table, {TEXT_FORMATS}, xlsx, html"),
        ("simulate", f"table, {TEXT_FORMATS}, xlsx, html"),
        ("init a -o b", "table, json"),
    ],
)
def test_a_command_lists_the_formats_that_it_takes(cli, words, formats):
    said = cli(*words.split(), "--format", "fimi", status=2).stderr
    assert said.endswith(f"choose from {formats}\n")
