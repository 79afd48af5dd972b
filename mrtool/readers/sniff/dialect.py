r"""Finding the delimiter and the title of a text that has no header.

A wrong delimiter glues names together or leaves lines whole, and such cells seldom recur. So the
right delimiter is the one under which the text has the smallest vocabulary: the fewest characters
in its distinct cells. Here commas give the vocabulary tea, jam and ham, and spaces give three
whole lines:

>>> find_delimiter("sales.txt", "tea,jam\njam,ham,tea\nham,tea\n")
','
"""

import re
from itertools import dropwhile

from mrtool.errors import InputError
from mrtool.options.read import DELIMITER_NAMES

SPACE = " "
PUNCTUATION = "\t,;|"

_QUOTED_CELL = re.compile(r'(?<![^\t,;| \n])"(?:[^"]|"")*"(?![^\t,;| \n])')
_SPMF_COMMENTS = r"(?:\s++|[#%@].*+)*+"
# -1 ends an itemset and -2 a sequence, whatever the items have: `<0> 1(5) -1 2[3] -1 -2 SUtility:8`
_SEQUENCE_LINE = r".*[ \t]-[12](?:[ \t]+#?[A-Za-z]+:.*)?[ \t]*$"
_ONLY_SEQUENCES = rf"(?:{_SEQUENCE_LINE}{_SPMF_COMMENTS})++\Z"
_UNSUPPORTED_FORMATS = {
    "SPMF's sequences": rf"\A{_SPMF_COMMENTS}(?:.* -1 -2 *$|{_ONLY_SEQUENCES})",
    "SPMF's baskets with utilities": r"\A(?:\s*\d+ [\d ]+:[\d.]+:[\d. ]+\n)+\s*\Z",
    "Markdown": r"\A```",
    "XML or HTML": r"(?i)\A\s*<(?:\?xml|!doctype|html)",
}

_TITLE_SEARCH_LINES = 10  # the blank line below a title must be among this many
_CLOSE_VOCABULARY_RATIO = 1.25  # vocabularies within this factor of the smallest are a tie
_DECISIVE_LINES_RATIO = 2  # a mark wins a tie if it is in this many times as many lines
_MAX_COST_RATIO_FOR_SPACES = 0.4  # spaces beat expected punctuation only below this
_MAX_DISTINCT_WORD_SHARE = 0.7  # below this, lines repeat their words as phrases do
_MAX_DISTINCT_CELL_SHARE = 0.9  # below this, cells recur as items do


def reject_unsupported_formats(name: str, sample: str) -> None:
    """Raise an error for text such as XML, which would parse as baskets but is something else."""
    for kind, pattern in _UNSUPPORTED_FORMATS.items():
        if re.search(pattern, sample, re.MULTILINE):
            raise InputError(
                f"{name} looks like {kind}, which cannot be mined; "
                "save it with one basket a line, or add --layout baskets if it has that form"
            )


def find_delimiter(name: str, sample: str) -> str | None:
    r"""Return what separates the items in a sample, or None if it has no punctuation.

    The punctuation with the smallest vocabulary is chosen, and then compared with spaces. Names
    are made of words, which recur too, so spaces must win by a wide margin. The margin is dropped
    if under half of the lines have the punctuation, and the file is not named .csv or .tsv:

    >>> find_delimiter("sales.txt", "tea jam 1,5l\njam tea\ntea ham jam\nham tea\n")
    ' '

    Numbers with both tabs and spaces between them are separated by SPACE, which stands for both:

    >>> find_delimiter("sales.dat", "1 2\t3\n2 3\n")
    ' '
    """
    lines = _mask_quoted_cells(sample)
    lines_with = {mark: sum(mark in line for line in lines) for mark in PUNCTUATION}
    if not any(lines_with.values()):
        return None
    if re.fullmatch(r"[\d\s]*", sample) and any(SPACE in line for line in lines):
        return SPACE
    best = _choose_punctuation(name, lines, lines_with)
    is_common = 2 * lines_with[best] >= len(lines)
    if is_common and _are_phrases(name, lines, best):
        return best
    max_ratio = _MAX_COST_RATIO_FOR_SPACES if is_common or _has_csv_extension(name) else 1
    if _encoding_cost(lines, SPACE) < max_ratio * _encoding_cost(lines, best):
        return SPACE
    return best


def _choose_punctuation(name: str, lines: list[str], lines_with: dict[str, int]) -> str:
    """Return the mark with the smallest vocabulary. In a tie it is the one in far more lines.

    If there is no such mark, as in the single line `a,b;c`, the user has to choose.
    """
    sizes = {mark: _vocabulary_size(lines, mark) for mark in PUNCTUATION if lines_with[mark]}
    smallest = min(sizes.values())
    tied = [mark for mark in sizes if sizes[mark] < _CLOSE_VOCABULARY_RATIO * smallest]
    best, *rivals = sorted(tied, key=lambda mark: lines_with[mark], reverse=True)
    if rivals and lines_with[best] < _DECISIVE_LINES_RATIO * lines_with[rivals[0]]:
        first, second = DELIMITER_NAMES[best], DELIMITER_NAMES[rivals[0]]
        raise InputError(
            f"{name}: items could be separated by {first}s or by {second}s; "
            f"add --delimiter {first} or --delimiter {second}"
        )
    return best


def default_delimiter(name: str, sample: str) -> str:
    r"""Return the delimiter of a file that shows no punctuation.

    It is spaces, except in a .csv or .tsv file whose lines recur whole. There each line is one
    name, which a comma leaves in one piece.

    >>> text = "whole milk\ntea\nwhole milk\n"
    >>> default_delimiter("sales.csv", text), default_delimiter("sales.txt", text)
    (',', ' ')
    """
    return "," if _has_csv_extension(name) and not words_recur(sample) else SPACE


def words_recur(sample: str) -> bool:
    """Tell whether words recur more than whole lines, as in `aa bb`, `aa cc` and `bb cc`."""
    lines = _mask_quoted_cells(sample)
    return _encoding_cost(lines, SPACE) < _encoding_cost(lines, "\n")


def count_title_lines(sample: str, delimiter: str) -> int:
    r"""Return how many lines at the top of some baskets are a title.

    Comments that start with "# " are a title:

    >>> count_title_lines("# Exported on 1 May\ntea,jam\n", ",")
    1

    So are the lines above the only gap, if they are fewer than those below it and share no item
    with them, and if items recur below:

    >>> count_title_lines("Sales in May\n\ntea,jam\njam\n", ",")
    1
    >>> count_title_lines("tea\n\ntea,jam\njam\n", ",")
    0
    """
    if comments := re.match(r"(?:# .*\n)+(?=\s*\S)", sample):
        return comments[0].count("\n")
    lines = sample.rstrip().split("\n")
    if all(line.strip(delimiter + SPACE) for line in lines[:_TITLE_SEARCH_LINES]):
        return 0
    baskets = [{cell.strip(' "') for cell in _cells([line], delimiter)} - {""} for line in lines]
    first = next((line for line, items in enumerate(baskets) if items), 0)
    gap = next((line for line in range(first, len(baskets)) if not baskets[line]), None)
    if gap is None or gap >= _TITLE_SEARCH_LINES:
        return 0
    body = list(dropwhile(lambda items: not items, baskets[gap:]))
    has_more_gaps = not all(body)
    if len(body) <= gap - first or has_more_gaps:
        return 0
    body_items = set().union(*body)
    items_recur = len(body_items) < sum(map(len, body))
    is_unlike_body = all(body_items.isdisjoint(items) for items in baskets[:gap])
    return gap if items_recur and is_unlike_body else 0


def _are_phrases(name: str, lines: list[str], delimiter: str) -> bool:
    """Tell whether the cells are long names of one pattern, as in `Mug no. 1,Mug no. 2`.

    Such lines repeat their words, which baskets of single words seldom do. Prose does too, but
    its clauses never recur, and its file is not named .csv.
    """
    words_by_line = [line.split() for line in lines]
    distinct_words = sum(len(set(words)) for words in words_by_line)
    if distinct_words >= _MAX_DISTINCT_WORD_SHARE * sum(map(len, words_by_line)):
        return False
    cells = _cells(lines, delimiter)
    return _has_csv_extension(name) or len(set(cells)) < _MAX_DISTINCT_CELL_SHARE * len(cells)


def _has_csv_extension(name: str) -> bool:
    """Tell whether a file's name ends in .csv or .tsv, perhaps before a suffix such as .gz."""
    return bool(re.search(r"(?i)\.[ct]sv(\.\w+)?$", name))


def _mask_quoted_cells(sample: str) -> list[str]:
    """Return the lines that are not blank, with `_` for each separator inside quotes."""
    masked = _QUOTED_CELL.sub(lambda cell: re.sub(r"[\t,;| \n]", "_", cell[0]), sample)
    return [line for line in map(str.strip, masked.split("\n")) if line]


def _cells(lines: list[str], delimiter: str) -> list[str]:
    return delimiter.join(lines).split(None if delimiter == SPACE else delimiter)


def _vocabulary_size(lines: list[str], delimiter: str) -> int:
    """Return the number of characters in the distinct cells, with a separator for each."""
    return sum(len(cell) + 1 for cell in set(_cells(lines, delimiter)))


def _encoding_cost(lines: list[str], delimiter: str) -> int:
    """Return about how many bytes the lines take as a vocabulary and a code for each cell."""
    return _vocabulary_size(lines, delimiter) + len(_cells(lines, delimiter))
