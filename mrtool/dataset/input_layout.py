"""The record that a dataset or a table keeps of how its input was read."""

from typing import NamedTuple


class InputLayout(NamedTuple):
    """The layout of an input, and the role that each of its columns was given."""

    layout: str = "baskets"
    """This is one of the values of --layout."""
    id_columns: tuple[str, ...] = ()
    item_columns: tuple[str, ...] = ()
    other_columns: tuple[str, ...] = ()
    bins: int | None = None
    """A table's numeric columns were discretized into this many intervals, at most."""
