"""Converting SPMF's text: baskets of numbers, with lines such as `@ITEM=7=tea` that name them."""

import re

import pyarrow as pa

from mrtool.readers.formats.converter import ConversionInput, ConvertedText

_METADATA_MARKS = b"@#%"
_METADATA_LINE = re.compile(
    rb"(?<![^\r\n])[ \t]*(?:@ITEM=(?P<id>[^=\r\n]*)=(?P<name>[^\r\n]*)|[@#%][^\r\n]*)"
)


def convert_spmf(original: ConversionInput, out: pa.NativeFile) -> ConvertedText:
    """Collect the names of items, and blank all lines but the baskets, which keep their numbers."""
    names: dict[bytes, bytes] = {}

    def collect_name(line: re.Match[bytes]) -> bytes:
        if line["id"] and line["name"].strip():
            names[line["id"].strip()] = line["name"]
        return b" "

    for _, text in original.read_blocks(original.span):
        if any(mark in text for mark in _METADATA_MARKS):
            text = _METADATA_LINE.sub(collect_name, text)
        out.write(text)
    item_names = dict(zip(original.decode(names), original.decode(names.values()), strict=True))
    return ConvertedText("SPMF", delimiter=" ", item_names=item_names)
