"""SPMF's text: baskets of numbers, with lines such as `@ITEM=7=tea` that name them."""

import re

import pyarrow as pa

from mrtool.readers.to_text import Original, Rewritten

_NOTE = re.compile(rb"(?<![^\r\n])[ \t]*(?:@ITEM=([^=\r\n]*)=([^\r\n]*)|[@#%][^\r\n]*)")


def rewrite(original: Original, out: pa.NativeFile) -> Rewritten:
    """Blank the lines that are not baskets, so that the others keep their numbers."""
    names: dict[bytes, bytes] = {}

    def take_note(note: re.Match[bytes]) -> bytes:
        if note[1] and note[2].strip():
            names[note[1].strip()] = note[2]
        return b" "

    for _, text in original.blocks(original.share):
        out.write(_NOTE.sub(take_note, text) if any(mark in text for mark in b"@#%") else text)
    shown = dict(zip(original.decoded(names), original.decoded(names.values()), strict=True))
    return Rewritten("SPMF", delimiter=" ", item_names=shown)
