"""Telling the encoding of text, which is left to charset-normalizer.

A file has the encoding of its first line that is not ASCII, wherever that is. All of it is then
decoded strictly, so that a line in another encoding is refused rather than garbled.
"""

import codecs
import re
from collections.abc import Iterator

WINDOWS_1252 = "cp1252"
_NON_ASCII_BYTES = bytes(range(128, 256))
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MAX_MESS_IN_UTF16 = 0.2  # charset_normalizer's measure of how unlike text a decoding is
# Bytes such as those of Ã©. É and ß are left out, since signs do follow them, as in CAFÉ®.
_LIKE_UTF8 = re.compile(rb"[\xc2-\xc8\xca-\xde][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_REST_OF_LINE = re.compile(rb"[^\0\r\n]*")


def detect_encoding(text: bytes, legacy: str = WINDOWS_1252) -> str | None:
    """Return Python's name for UTF-8, UTF-16 or `legacy`, or None if the bytes are in none."""
    from charset_normalizer import from_bytes

    # Lists of names do not read like prose, so mess counts only in telling UTF-16 from binary.
    max_mess = float("inf")
    if text.startswith(_UTF16_MARKS):
        candidates = ["utf-16"]
    elif b"\0" in text:
        candidates = ["utf-16-le", "utf-16-be"]
        max_mess = _MAX_MESS_IN_UTF16
    else:
        candidates = ["utf-8", legacy]
    matches = from_bytes(
        text, cp_isolation=candidates, threshold=max_mess, preemptive_behaviour=False
    )
    found = {codecs.lookup(match.encoding).name for match in matches}
    return next((one for one in candidates if one in found), None)


def first_non_ascii_line(chunks: Iterator[bytes]) -> bytes:
    """Return the line that settles a file's encoding, which is empty if all of it is ASCII."""
    text = next((chunk for chunk in chunks if not chunk.isascii()), b"")
    if more := next(chunks, b""):
        text += more.rstrip(_NON_ASCII_BYTES) or more  # its end may cut a character in half
    return next((line for line in text.splitlines() if not line.isascii()), b"")


def is_utf16_or_binary(head: bytes) -> bool:
    """Tell whether the start of a file has a NUL byte or a byte order mark of UTF-16."""
    return b"\0" in head or head.startswith(_UTF16_MARKS)


def to_utf8(lines: bytes, detected: str) -> bytes:
    """Transcode whole lines, or names between NULs, or raise a UnicodeDecodeError.

    Windows-1252 can decode nearly any bytes, so the library is asked about any that may be UTF-8.
    """
    text = lines.decode(detected)
    if detected != WINDOWS_1252:
        return lines
    for suspect in _LIKE_UTF8.finditer(lines):
        rest = _REST_OF_LINE.match(lines, suspect.start())
        if rest and detect_encoding(rest[0]) != detected:
            raise UnicodeDecodeError(detected, lines, *suspect.span(), "mixed encodings")
    return text.encode()
