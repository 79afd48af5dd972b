"""What estimates, evaluations and simulations share: their formats, JSON and wording."""

from collections.abc import Iterable
from typing import Any

import orjson

from mrtool.errors import UsageError
from mrtool.escape import visible_json

_FORMATS = ("table", "csv", "tsv", "jsonl", "json")


def check_report_format(format_name: str | None, report: str, *others: str) -> None:
    """`report` is as in "an estimate". It may have `others` besides the usual formats."""
    formats = (*_FORMATS, *others)
    if format_name not in (None, *formats):
        raise UsageError(f"{report} cannot be {format_name}; choose from {', '.join(formats)}")


def json_document(content: Any) -> str:
    return visible_json(orjson.dumps(content, option=orjson.OPT_INDENT_2) + b"\n")


def json_lines(records: Iterable[Any]) -> str:
    return visible_json(b"".join(orjson.dumps(one) + b"\n" for one in records))
