"""The estimated numbers of results at several supports, as text."""

from typing import Any

from mrtool.mining.estimate import MAX_ESTIMATED_ITEMSETS, MAX_ESTIMATED_RULES, SupportEstimate
from mrtool.output.writers.display import align_columns
from mrtool.output.writers.documents import (
    FlatTable,
    json_document,
    json_lines,
    plain_lines,
    rows_text,
)

_QUALITY_REMARKS = {"exact": "exact", "good": "within 2x", "rough": "rough: too few in the sample"}


def estimates_text(estimates: list[SupportEstimate], target: str, format_name: str) -> bytes:
    """Return a row for each support. The column of results is named after the target."""
    names, flat_rows = estimate_table(estimates, target)
    records = [_record(estimate, target) for estimate in estimates]
    if format_name == "json":
        text = json_document(records)
    elif format_name == "jsonl":
        text = json_lines(records)
    elif format_name == "table":
        rows = [_cells(record, _count_names(target)) for record in records]
        text = plain_lines(align_columns([names, *rows]))
    else:
        text = rows_text(names, flat_rows, format_name)
    return text.encode()


def estimate_table(estimates: list[SupportEstimate], target: str) -> FlatTable:
    """Return the columns' names, and a row for each support."""
    names = ["support", "min_count", *_count_names(target), "quality"]
    return names, [list(_record(estimate, target).values()) for estimate in estimates]


def _count_names(target: str) -> list[str]:
    return ["itemsets"] if target == "itemsets" else ["itemsets", target]


def _record(estimate: SupportEstimate, target: str) -> dict[str, Any]:
    record: dict[str, Any] = {
        "support": estimate.support,
        "min_count": estimate.min_count,
        "itemsets": estimate.itemsets,
    }
    record[target] = estimate.results  # if the target is "itemsets", the two are one column
    record["quality"] = estimate.quality
    return record


def _cells(record: dict[str, Any], count_names: list[str]) -> list[str]:
    percent = f"{100 * record['support']:.8f}".rstrip("0").rstrip(".")
    return [
        f"{percent}%",
        f"{record['min_count']:,}",
        *(_count_text(record, name) for name in count_names),
        _QUALITY_REMARKS[record["quality"]],
    ]


def _count_text(record: dict[str, Any], name: str) -> str:
    """Return a count, or what is known of one that was too large to estimate."""
    if record[name] is not None:
        return f"{record[name]:,}"
    if name != "rules":
        return f"over {MAX_ESTIMATED_ITEMSETS:,}"
    if record["itemsets"] is None:
        return "?"
    return f"over {MAX_ESTIMATED_RULES:,}"
