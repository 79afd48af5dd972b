"""What each column is for, and finding the one that an option names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mrtool.errors import UsageError
from mrtool.readers.sniff import words

AS_TABLE = {"if each row is a record of attributes": ["--layout", "table"]}


@dataclass(frozen=True)
class Roles:
    """Columns by name. Unless the user said so, a table may yet turn out to be one-hot."""

    layout: str
    ids: tuple[str, ...]
    values: tuple[str, ...]
    separator: str = ""
    """Between the items in a cell."""
    is_ragged: bool = False
    """Whether rows may end early, or go on past the last column."""
    filler: str = ""
    """A word such as NA that pads rows."""
    if_ids_repeat: dict[str, list[str]] | None = None
    """What to ask if the ids, which were distinct in the sample, turn out not to be."""
    unused: tuple[str, ...] = ()


class NoColumnError(UsageError):
    """Its arguments are the source, the column, the option that named it, and those there are."""

    def __str__(self) -> str:
        return "{} has no column {}; give {} one of {}".format(*self.args)


def find_column(source: str, names: Sequence[str], wanted: str, option: str) -> str:
    """The column that the user means, by its name in any case or by its position."""
    spellings: list[Callable[[str], str]] = [str, words.folded, words.squashed]
    for spelt in spellings:
        found = [name for name in names if spelt(name) == spelt(wanted)]
        if len(found) == 1 and spelt(wanted):
            return found[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise NoColumnError(source, wanted, option, listed(names))


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
