"""The options of `classify export`."""

import os
from dataclasses import dataclass

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, flag_of, option
from mrtool.options.values import one_of, path, text, texts

EXPORT_FORMATS = ("sql", "python", "pmml")
DIALECTS = ("sqlite", "duckdb", "postgres")
_FORMATS_BY_SUFFIX = {".sql": "sql", ".py": "python", ".pmml": "pmml", ".xml": "pmml"}
_SQL_OPTIONS = ("dialect", "table", "keep_column")


@dataclass(frozen=True)
class ExportOptions(OptionGroup):
    output: str | None = option(
        path("PATH"), "The file to write. Default: stdout.", short_flag="-o"
    )
    format: str | None = option(
        one_of(EXPORT_FORMATS), "sql, python or pmml. Default: as the suffix of -o says."
    )
    dialect: str | None = option(
        one_of(DIALECTS), "sqlite, duckdb or postgres. Default: sqlite.", section="SQL"
    )
    table: str | None = option(
        text("NAME"), "The table or view to select from. Default: input.", section="SQL"
    )
    keep_column: tuple[str, ...] = option(
        texts("COLUMN"),
        "A column to copy to the result, such as the rows' id.",
        default=(),
        section="SQL",
    )

    @property
    def chosen_format(self) -> str | None:
        """The format that was given, or else the one that the output's suffix names."""
        return self.format or _FORMATS_BY_SUFFIX.get(os.path.splitext(self.output or "")[1].lower())

    def check(self) -> None:
        if self.chosen_format is None:
            raise UsageError("export needs a language; give --format sql, python or pmml")
        for name in _SQL_OPTIONS:
            if self.is_set(name) and self.chosen_format != "sql":
                raise UsageError(
                    f"{flag_of(name)} is for --format sql, not {self.chosen_format}; leave it out"
                )
