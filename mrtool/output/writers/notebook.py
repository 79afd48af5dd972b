"""A few rows as the HTML table that a notebook shows."""

from html import escape
from typing import Any

import pyarrow as pa

from mrtool.escape import visible
from mrtool.mining.measures import DESCRIPTIONS, HOLDOUT_PREFIX
from mrtool.output.writers.display import UNDEFINED, format_measure
from mrtool.output.writers.plain_rows import flat_fields, number_formats, plain_rows

_MAX_CELL_CHARACTERS = 500
# Without these, Jupyter would typeset what is between two dollar signs as a formula.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def notebook_table(table: pa.Table, caption: str, baskets: int) -> str:
    """Return all rows of a table, with numbers rounded and every text escaped."""
    names = [field.name for field in flat_fields(table.schema)]
    formats = number_formats(table.schema, baskets)

    def cell(name: str, value: Any) -> str:
        if value is None:
            text = UNDEFINED
        elif name.removeprefix(HOLDOUT_PREFIX) in DESCRIPTIONS:
            text = format_measure(name, value, baskets)
        else:
            text = format(value, formats.get(name, ""))
        return _element("td", text, is_number=name in formats)

    header = "".join(_element("th", name, is_number=name in formats) for name in names)
    rows = [row for batch in table.to_batches() for row in plain_rows(batch)]
    body = "".join(f"<tr>{''.join(map(cell, names, row))}</tr>\n" for row in rows)
    return (
        f'<div class="{_NO_MATHEMATICS}">\n<table class="dataframe">\n'
        f"<thead><tr>{header}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>\n"
        f"<p>{escape(caption)}</p>\n</div>"
    )


def _element(tag: str, text: str, *, is_number: bool) -> str:
    if len(text) > _MAX_CELL_CHARACTERS:
        text = text[:_MAX_CELL_CHARACTERS] + "…"
    side = "right" if is_number else "left"
    return f'<{tag} style="text-align: {side}">{escape(visible(text))}</{tag}>'
