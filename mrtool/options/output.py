"""The options that say where results go, and the formats that each kind of result has."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from mrtool.options.declare import Option, OptionGroup, option
from mrtool.options.values import join_choices, one_of, path

STDOUT = "-"
TEXT_FORMAT_NAMES = ("csv", "tsv", "jsonl", "json")
"""The keys of `output.writers.text_formats.TEXT_FORMATS`, in which any rows can be written."""
_COMMON_FORMATS = ("table", *TEXT_FORMAT_NAMES, "xlsx")
FORMATS = (*_COMMON_FORMATS, "parquet", "fimi", "html")


class OutputKind(NamedTuple):
    """Something that a command writes. Messages call it by its `name`."""

    name: str
    formats: tuple[str, ...]


RESULTS = OutputKind("results", FORMATS)
ESTIMATE = OutputKind("an estimate", _COMMON_FORMATS)
SUGGESTIONS = OutputKind("suggestions", (*_COMMON_FORMATS, "parquet"))
BACKTEST = OutputKind("a backtest", _COMMON_FORMATS)
PREDICTIONS = OutputKind("predictions", (*_COMMON_FORMATS, "parquet"))
EXPLANATIONS = OutputKind("explanations", PREDICTIONS.formats)
MODEL = OutputKind("a model", (*_COMMON_FORMATS, "html"))
EVALUATION = OutputKind("an evaluation", (*_COMMON_FORMATS, "html"))
SIMULATION = OutputKind("a simulation", (*_COMMON_FORMATS, "html"))
TIMELINE = OutputKind("a timeline", _COMMON_FORMATS)


@dataclass(frozen=True)
class OutputOptions(OptionGroup):
    output: str | None = option(
        path("PATH"),
        "The file to write, whose suffix picks the format. Default: stdout.",
        short_flag="-o",
    )
    format: str | None = option(one_of(FORMATS), "The format, whatever the suffix.")

    @classmethod
    def options_for(
        cls, kind: OutputKind, default: str = "table on a terminal, tsv in a pipe"
    ) -> list[Option]:
        """Return both options, with the formats of one kind of output in the help."""
        output, format_option = cls.options()
        format_option = replace(
            format_option,
            type=replace(format_option.type, choices=kind.formats),
            help=f"{join_choices(kind.formats)}. Default: {default}.",
        )
        return [output, format_option]

    @classmethod
    def path_option(cls, metavar: str, help: str, *, is_required: bool = False) -> Option:
        """Return `-o` for a command whose output has no formats to choose from."""
        [output] = cls.options("output")
        value_type = replace(output.type, metavar=metavar)
        return replace(output, type=value_type, help=help, is_required=is_required)
