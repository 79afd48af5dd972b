"""Shortening the names of items, so that each can still be told from the others.

Names in one catalogue often share their start or their end, so no fixed place is safe to cut. A
name keeps the words that set it apart, then its first and last, and then others while they fit:

>>> names = ["PINK REGENCY TEACUP AND SAUCER", "ROSES REGENCY TEACUP AND SAUCER",
...          "PINK REGENCY PLATE AND SAUCER"]
>>> [NameShortener(names).shorten(name, 16) for name in names]
['PINK…TEACUP…', 'ROSES…SAUCER', 'PINK…PLATE…']

Every width is in the terminal's cells, of which a letter such as 茶 takes two.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from rich.cells import cell_len, set_cell_size

ELLIPSIS = "…"
_MIN_NAME_WIDTH = 16  # a list leaves out its last items before it cuts the names any shorter
_MIN_COLUMN_WIDTH = 6  # for the first part of `column=value`
_CONDITION = re.compile(r"(.+?)( (?:=|<=|>) |=)(.+)")
# A word ends with spaces, or with a mark between it and the next. A minus sign is no such mark.
_WORD_BOUNDARY = re.compile(r"(?<= )(?=[^ ])|(?<=[^\W\d_][-_/.])(?=\w)")
_WORD_ENDINGS = " -_/."


class NameShortener:
    """Shortens any of some names. They are not read until one has to be shortened."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = names
        self._shortened: dict[tuple[str, int], str] = {}

    def shorten(self, name: str, width: int) -> str:
        """Return a name in at most `width` cells."""
        if cell_len(name) <= width:
            return name
        if (name, width) not in self._shortened:
            self._shortened[name, width] = self._shorten_long_name(name, width)
        return self._shortened[name, width]

    def join(self, names: Sequence[str], separator: str, width: int) -> str:
        """Return a list of names in at most `width` cells. It counts any that it must leave out.

        >>> names = ["sparkling water", "whipped cream", "frozen vegetables"]
        >>> NameShortener(names).join(names, ", ", 34)
        'sparkling water, whipped cream +1'
        """
        sizes = [cell_len(name) for name in names]
        for shown in range(len(names), 0, -1):
            rest = f" +{len(names) - shown}" if shown < len(names) else ""
            space = width - len(rest) - len(separator) * (shown - 1)
            if shown == 1 or sum(min(size, _MIN_NAME_WIDTH) for size in sizes[:shown]) <= space:
                texts = self._share_space(names[:shown], space)
                return _cut_end(separator.join(texts) + rest, width)
        return ""

    def _share_space(self, names: Sequence[str], space: int) -> list[str]:
        """Give the names equal shares. The shortest goes first, and passes on what it leaves."""
        texts = list(names)
        positions = sorted(range(len(names)), key=lambda position: cell_len(names[position]))
        for done, position in enumerate(positions):
            texts[position] = self.shorten(names[position], space // (len(names) - done))
            space -= cell_len(texts[position])
        return texts

    def _shorten_long_name(self, name: str, width: int) -> str:
        """In `column=value` both parts are kept, and the column gives way first."""
        condition = _CONDITION.fullmatch(name)
        if condition is None:
            return self._phrases[""].shorten(name, width)
        column, operator, value = condition.groups()
        space = width - len(operator)
        column_width = max(space - cell_len(value), min(_MIN_COLUMN_WIDTH, space // 2))
        short_column = self._phrases[""].shorten(column, column_width)
        short_value = self._phrases[column].shorten(value, space - cell_len(short_column))
        return _cut_end(short_column + operator + short_value, width)

    @cached_property
    def _phrases(self) -> dict[str, "_Phrases"]:
        """The values of each column, and under the empty key the columns and all other names."""
        phrases: dict[str, _Phrases] = defaultdict(_Phrases)
        for name in self._names:
            if condition := _CONDITION.fullmatch(name):
                column, _, value = condition.groups()
                phrases[""].add(column)
                phrases[column].add(value)
            else:
                phrases[""].add(name)
        return phrases


class _Phrases:
    """Phrases that must be told from each other, with an index of their words."""

    def __init__(self) -> None:
        self._phrases_by_word: dict[str, set[str]] = defaultdict(set)

    def add(self, phrase: str) -> None:
        for word in _WORD_BOUNDARY.split(phrase):
            self._phrases_by_word[word.rstrip(_WORD_ENDINGS)].add(phrase)

    def shorten(self, phrase: str, width: int) -> str:
        """Return a phrase in at most `width` cells, with an ellipsis wherever some is missing."""
        if cell_len(phrase) <= width:
            return phrase
        words = _WORD_BOUNDARY.split(phrase)
        bare_words = [word.rstrip(_WORD_ENDINGS) for word in words]
        first, *others = self._telling_words(bare_words)
        kept = {first}
        if cell_len(_join_words(words, kept)) > width:
            return self._shorten_to_word(bare_words, first, width)
        for position in (*others, 0, len(words) - 1):
            if cell_len(_join_words(words, kept | {position})) <= width:
                kept.add(position)
        for position in range(len(words)):
            if cell_len(_join_words(words, kept | {position})) > width:
                break
            kept.add(position)
        return _join_words(words, kept)

    def _telling_words(self, words: list[str]) -> list[int]:
        """Return the positions of a few words that no other phrase has all of, if there are such.

        Each step takes the word that leaves the fewest other phrases, and the earliest of equals.
        The last to be taken sets this phrase apart from those most like it, so it is listed first.
        """
        holders = [self._phrases_by_word[word] for word in words]
        chosen = [min(range(len(words)), key=lambda position: len(holders[position]))]
        alike = holders[chosen[0]]
        while True:
            best = min(range(len(words)), key=lambda position: len(alike & holders[position]))
            if alike <= holders[best]:
                return chosen[::-1]
            chosen.append(best)
            alike = alike & holders[best]

    def _shorten_to_word(self, words: list[str], position: int, width: int) -> str:
        """Return a part of one word, which has the first letter in which it is unlike the rest."""
        word = words[position]
        shared = 0  # the most letters that it starts with in common with another word
        others = [other for other in self._phrases_by_word if other != word]
        while shared < len(word):
            others = [other for other in others if other.startswith(word[: shared + 1])]
            if not others:
                break
            shared += 1
        opening = ELLIPSIS if position > 0 else ""
        closing = ELLIPSIS if position < len(words) - 1 else ""
        if cell_len(opening + word[: shared + 1]) < width:
            return _cut_end(opening + word + closing, width)
        # The word's start takes any room that is left by its end, from that letter on.
        end = ELLIPSIS + word[min(shared, len(word) - 1) :] + closing
        start = set_cell_size(opening + word, max(0, width - cell_len(end))).rstrip(" " + ELLIPSIS)
        return _cut_end(start + end, width)


def _join_words(words: list[str], kept: Collection[int]) -> str:
    """Return the words at some positions, with one ellipsis for each run of the others."""
    text = ""
    for position, word in enumerate(words):
        if position in kept:
            text += word
        elif not text.endswith(ELLIPSIS):
            text = text.rstrip(_WORD_ENDINGS) + ELLIPSIS
    return text


def _cut_end(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1).rstrip(" " + ELLIPSIS) + ELLIPSIS if width > 0 else ""
