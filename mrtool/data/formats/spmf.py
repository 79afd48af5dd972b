"""SPMF's text: baskets of numbers, with lines such as `@ITEM=7=tea` that name them."""

import re
from itertools import islice

import pyarrow as pa

from mrtool.data.formats.rewriting import Original, Rewritten

_NOTE = re.compile(r"^[ \t]*(?:@ITEM=([^=\n]*)=(.*)|[@#%].*)", re.MULTILINE)
_LINES_AT_ONCE = 4096


def rewrite(original: Original, out: pa.NativeFile) -> Rewritten:
    """Blank the lines that are not baskets, so that the others keep their numbers."""
    names: dict[str, str] = {}

    def take_note(note: re.Match[str]) -> str:
        if note[1] and note[2].strip():
            names[note[1].strip()] = note[2]
        return ""

    lines = original.source.lines(original.files)
    while text := "".join(islice(lines, _LINES_AT_ONCE)):
        text = _NOTE.sub(take_note, text) if any(mark in text for mark in "@#%") else text
        out.write(text.encode(errors="surrogateescape"))
    shown = dict(zip(original.decoded(names), original.decoded(names.values()), strict=True))
    return Rewritten("SPMF", delimiter=" ", item_names=shown)
