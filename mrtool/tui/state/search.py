"""The language of the explorer's search. The HTML report has the same one.

    tea, jam      Commas separate terms, all of which are needed. A term is part of an item's name.
    !milk         No item may match.
    tea => jam    Each term applies only to its own side of the rule.
    "ham"         Only an item of this whole name matches. The name may hold commas.

Case, the shape of quotes and apostrophes, and runs of spaces make no difference.
"""

import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple

_ARROW = "=>"
_STRAIGHT_QUOTES = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b", "'") | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
)
_END_OF_TERM = re.compile(r",|=>|$")
_CLOSING_QUOTE = re.compile(r'" ?(?=,|=>|$)')


class Term(NamedTuple):
    """One condition of a search."""

    text: str
    is_whole_name: bool = False
    is_barred: bool = False
    side: int | None = None
    """This is 0 for the antecedent, 1 for the consequent, and None if the search has no arrow."""

    def matches(self, folded_name: str) -> bool:
        """Return whether this term is about an item, whose name has been through `fold`."""
        return self.text == folded_name if self.is_whole_name else self.text in folded_name


def fold(text: str) -> str:
    """Return a name or a search in the form in which the two are compared.

    >>> fold(" Baker\u2019s  YEAST")
    "baker's yeast"
    """
    composed = unicodedata.normalize("NFC", text)
    return " ".join(composed.casefold().translate(_STRAIGHT_QUOTES).split())


def parse_search(search: str, folded_names: Container[str] = ()) -> list[Term]:
    """Return the terms of a search. Any text is a valid search, and empty terms are left out.

    >>> [tuple(term) for term in parse_search('"Salt, fine" => !tea')]
    [('salt, fine', True, False, 0), ('tea', False, True, 1)]
    """
    terms = []
    side = 0
    rest = fold(search)
    while rest:
        is_barred = rest.startswith("!")
        rest = rest.removeprefix("!").lstrip()
        if quote := _find_closing_quote(rest, folded_names):
            text, rest = rest[1 : quote.start()], rest[quote.end() :]
        else:
            # An open quote is ignored, so that the list does not go blank while a name is typed.
            term = _END_OF_TERM.split(rest, maxsplit=1)[0]
            text, rest = term.removeprefix('"'), rest.removeprefix(term)
        if text.strip():
            terms.append(Term(text.strip(), quote is not None, is_barred, side))
        separator = _ARROW if rest.startswith(_ARROW) else ","
        if separator == _ARROW:
            side = 1
        rest = rest.removeprefix(separator).lstrip()
    has_arrow = side == 1
    return terms if has_arrow else [term._replace(side=None) for term in terms]


def _find_closing_quote(text: str, folded_names: Container[str]) -> re.Match[str] | None:
    """Return the quote that closes one at the start of a text, if there are both.

    It is the first that ends a term, so a name such as `12" ruler` needs no escape. A later one is
    taken if it completes a known name, such as `ruler 12", red`.
    """
    quotes = list(_CLOSING_QUOTE.finditer(text, 1)) if text.startswith('"') else []
    completing = [quote for quote in quotes if text[1 : quote.start()].strip() in folded_names]
    return completing[-1] if completing else next(iter(quotes), None)
