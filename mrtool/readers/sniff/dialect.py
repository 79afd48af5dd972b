"""Working out from the start of a file what separates its items, and what is a title."""

import re
from itertools import dropwhile

from mrtool.errors import InputError
from mrtool.options.reading import DELIMITER_NAMES

SPACE = " "
PUNCTUATION = "\t,;|"
_QUOTED = re.compile(r'(?<![^\t,;| \n])"(?:[^"]|"")*"(?![^\t,;| \n])')
_TITLE_ROWS = 10
_OTHER_FORMATS = {
    "SPMF's sequences": r"\A(?:\s*\d[\d <>-]* -1 -2 *\n)+\s*\Z",
    "SPMF's baskets with utilities": r"\A(?:\s*\d+ [\d ]+:[\d.]+:[\d. ]+\n)+\s*\Z",
    "Markdown": r"\A```",
    "XML or HTML": r"(?i)\A\s*<(?:\?xml|!doctype|html)",
}


def refuse_other_formats(name: str, sample: str) -> None:
    """Stop at text that would parse as baskets, but means something else."""
    for kind, pattern in _OTHER_FORMATS.items():
        if re.search(pattern, sample, re.MULTILINE):
            raise InputError(
                f"{name} looks like {kind}, which cannot be mined; "
                "save it with one basket a line, or add --layout baskets if it has that form"
            )


def find_delimiter(name: str, sample: str) -> str | None:
    """What separates items in a sample, or None if no punctuation does.

    A wrong delimiter glues names together or leaves lines whole, so the right one is that whose
    distinct names take the least room.
    """
    lines = _lines(sample)
    presence = {mark: sum(mark in line for line in lines) for mark in PUNCTUATION}
    room = {mark: _room(lines, mark) for mark in PUNCTUATION if presence[mark]}
    if not room:
        return None
    if re.fullmatch(r"[\d\s]*", sample) and any(SPACE in line for line in lines):
        return SPACE  # numbers set apart by both tabs and spaces
    best, *others = sorted(room, key=room.__getitem__)
    if others and room[others[0]] < 1.25 * room[best]:
        close = [mark for mark in room if room[mark] < 1.25 * room[best]]
        best, rival, *_ = sorted(close, key=presence.__getitem__, reverse=True)
        if presence[best] < 2 * presence[rival]:
            first, second = DELIMITER_NAMES[best], DELIMITER_NAMES[rival]
            raise InputError(
                f"{name}: items could be separated by {first}s or by {second}s; "
                f"add --delimiter {first} or --delimiter {second}"
            )
    # Names are made of words, which repeat too. So spaces win only by a wide margin, unless the
    # punctuation is rare and the file's name does not promise it.
    is_expected = 2 * presence[best] >= len(lines) or _promises_cells(name)
    if 2 * presence[best] >= len(lines) and _are_phrases(name, lines, best):
        return best
    return SPACE if _cost(lines, SPACE) < (0.4 if is_expected else 1) * _cost(lines, best) else best


def plain_delimiter(name: str, sample: str) -> str:
    """The delimiter of a file that shows no punctuation: spaces, unless each line is one name."""
    return "," if _promises_cells(name) and not repeats_words(sample) else SPACE


def repeats_words(sample: str) -> bool:
    """Whether it is words that come again, rather than whole lines."""
    lines = _lines(sample)
    return _cost(lines, SPACE) < _cost(lines, "\n")


def title_lines(sample: str, delimiter: str) -> int:
    """How many lines at the top are a title.

    They are comments that start with "# ", or are set off by the only gap and unlike all the rest.
    """
    if comments := re.match(r"(?:# .*\n)+(?=\s*\S)", sample):
        return comments[0].count("\n")
    lines = sample.rstrip().split("\n")
    if all(line.strip(delimiter + SPACE) for line in lines[:_TITLE_ROWS]):
        return 0
    cells = [{cell.strip(' "') for cell in _cells([line], delimiter)} - {""} for line in lines]
    first = next((line for line, names in enumerate(cells) if names), 0)
    gap = next((line for line in range(first, len(cells)) if not cells[line]), _TITLE_ROWS)
    body = list(dropwhile(lambda names: not names, cells[gap:]))
    if gap >= _TITLE_ROWS or len(body) <= gap - first or not all(body):
        return 0
    known = set().union(*body)
    names_recur = len(known) < sum(map(len, body))
    return gap if names_recur and all(map(known.isdisjoint, cells[:gap])) else 0


def _are_phrases(name: str, lines: list[str], delimiter: str) -> bool:
    """Names made from one pattern repeat their words within a line, which items seldom do.

    So does prose, but its clauses never come again, and its file's name promises no cells.
    """
    words, cells = [line.split() for line in lines], _cells(lines, delimiter)
    repeats_words = sum(len(set(one)) for one in words) < 0.7 * sum(map(len, words))
    return repeats_words and (_promises_cells(name) or len(set(cells)) < 0.9 * len(cells))


def _promises_cells(name: str) -> bool:
    return bool(re.search(r"(?i)\.[ct]sv(\.\w+)?$", name))


def _lines(sample: str) -> list[str]:
    """The lines, with each quoted cell reduced to a word."""
    unquoted = _QUOTED.sub(lambda match: re.sub(r"[\t,;| \n]", "_", match[0]), sample)
    return [line for line in map(str.strip, unquoted.split("\n")) if line]


def _cells(lines: list[str], delimiter: str) -> list[str]:
    return delimiter.join(lines).split(None if delimiter == SPACE else delimiter)


def _room(lines: list[str], delimiter: str) -> int:
    return sum(len(cell) + 1 for cell in set(_cells(lines, delimiter)))


def _cost(lines: list[str], delimiter: str) -> int:
    """About the bytes needed to write the lines as a dictionary and a code for each cell."""
    return _room(lines, delimiter) + len(_cells(lines, delimiter))
