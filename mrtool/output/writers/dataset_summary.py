"""The summary of a dataset, for a person or as JSON."""

import dataclasses

import orjson

from mrtool.dataset.summary import DatasetSummary
from mrtool.output.writers.documents import plain_lines


def dataset_summary_text(summary: DatasetSummary) -> bytes:
    """Return the sizes of a dataset, and a line for each of its commonest items."""
    lines = [
        f"baskets  {summary.baskets:,}",
        f"items    {summary.items:,}",
        f"lengths  {summary.min_length:,} to {summary.max_length:,}, "
        f"median {summary.median_length:,}, mean {summary.mean_length:,.2f}",
        "commonest items",
    ]
    width = len(f"{summary.baskets:,}")
    for name, count in summary.commonest:
        lines.append(f"  {count:{width},}  {count / summary.baskets:7.2%}  {name}")
    return plain_lines(lines).encode()


def dataset_summary_json(summary: DatasetSummary) -> bytes:
    """Return one line of JSON, whose keys are the fields of the summary."""
    record = dataclasses.asdict(summary)
    record["commonest"] = [{"item": name, "count": count} for name, count in summary.commonest]
    return plain_lines([orjson.dumps(record).decode()]).encode()
