"""An estimate's rungs as text."""

import dataclasses
from typing import Any

from mrtool.mining.estimate import MOST_ITEMSETS, MOST_RULES, SupportEstimate
from mrtool.output.writers.cells import aligned, delimited
from mrtool.output.writers.documents import json_document, json_lines

_REMARKS = {"exact": "exact", "good": "within 2x", "rough": "rough: too few in the sample"}


def ladder_text(rungs: list[SupportEstimate], target: str, format_name: str) -> bytes:
    """`results` takes the target's name."""
    names = dict.fromkeys(["support", "min_count", "itemsets", target, "quality"])
    rows = [
        {name: (dataclasses.asdict(rung) | {target: rung.results})[name] for name in names}
        for rung in rungs
    ]
    if format_name == "json":
        return json_document(rows).encode()
    if format_name == "jsonl":
        return json_lines(rows).encode()
    if format_name == "table":
        lines = aligned([list(names), *map(_cells, rows)])
        return "".join(f"{line}\n" for line in lines).encode()
    return delimited([names, *(row.values() for row in rows)], format_name).encode()


def _cells(row: dict[str, Any]) -> list[str]:
    support, min_count, *totals, quality = row
    cells = [f"{100 * row[support]:.8f}".rstrip("0").rstrip(".") + "%", f"{row[min_count]:,}"]
    for name in totals:
        most = MOST_RULES if name == "rules" and row["itemsets"] is not None else MOST_ITEMSETS
        too_many = "?" if name == "rules" and row["itemsets"] is None else f"over {most:,}"
        cells.append(too_many if row[name] is None else f"{row[name]:,}")
    return [*cells, _REMARKS[row[quality]]]
