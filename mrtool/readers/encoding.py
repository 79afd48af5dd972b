"""Guessing the encoding of text."""

import codecs

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MAX_MESS_IN_UTF16 = 0.2  # charset_normalizer's measure of how unlike text a decoding is


def guess_encoding(sample: bytes) -> str | None:
    """Return Python's name for UTF-8, Windows-1252 or UTF-16, or None if the bytes are not text.

    UTF-8 is preferred whenever it can decode the sample.
    """
    from charset_normalizer import from_bytes

    # Lists of names do not read like prose, so mess counts only in telling UTF-16 from binary.
    max_mess = float("inf")
    if sample.startswith(_UTF16_MARKS):
        candidates = ["utf_16"]
    elif b"\0" in sample:
        candidates = ["utf_16_le", "utf_16_be"]
        max_mess = _MAX_MESS_IN_UTF16
    else:
        candidates = ["utf_8", "cp1252"]
    matches = from_bytes(
        sample, cp_isolation=candidates, threshold=max_mess, preemptive_behaviour=False
    )
    encodings = [match.encoding for match in matches]
    if not encodings:
        return None
    return codecs.lookup("utf_8" if "utf_8" in encodings else encodings[0]).name


def is_utf16_or_binary(head: bytes) -> bool:
    """Tell whether the start of a file has a NUL byte or a byte order mark of UTF-16."""
    return b"\0" in head or head.startswith(_UTF16_MARKS)
