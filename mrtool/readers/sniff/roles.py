"""What each column is for, and finding the column that an option names."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mrtool.dataset.plan import ReadPlan
from mrtool.errors import UsageError
from mrtool.readers.ambiguity import Choices
from mrtool.readers.sniff import words


class Guess(NamedTuple):
    """The plan that a sample suggests. Unless the user said `table`, that may yet be one-hot."""

    plan: ReadPlan
    choices_if_ids_repeat: Choices | None = None
    """What to ask the user if the ids, which were distinct in the sample, repeat later on."""


class NoColumnError(UsageError):
    """An option names a column that the input does not have.

    The arguments are the input's name, the column, the option, and the columns that there are.
    """

    def __str__(self) -> str:
        source, wanted, option, present = self.args
        return f"{source} has no column {wanted}; give {option} one of {present}"


def find_column(source: str, names: Sequence[str], wanted: str, option: str) -> str:
    """Return the column that the user means. `source` and `option` are for the error.

    The exact name is tried first, then the name in any case, then without spaces or punctuation,
    and last a position from 1.

    >>> [find_column("a.csv", ["Order ID", "Item"], one, "--label") for one in ("order_id", "2")]
    ['Order ID', 'Item']
    """
    normalizers: list[Callable[[str], str]] = [str, words.fold_case, words.simplify]
    for normalize in normalizers:
        key = normalize(wanted)
        found = [name for name in names if normalize(name) == key]
        if key and len(found) == 1:
            return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise NoColumnError(source, wanted, option, join_names(names))


def join_names(names: Sequence[str], limit: int = 12) -> str:
    """Return names as a list for a message.

    >>> join_names(["tea", "jam", "ham"], 2)
    'tea, jam and 1 more'
    """
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
