"""Guessing the encoding of text."""

import codecs


def guess_encoding(sample: bytes) -> str | None:
    """UTF-8, Windows-1252 or UTF-16, as Python names them. None if the bytes are not text."""
    from charset_normalizer import from_bytes

    has_mark = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    is_unmarked_wide = b"\0" in sample and not has_mark
    allowed = ["utf_16_le", "utf_16_be"] if is_unmarked_wide else ["utf_8", "cp1252"]
    matches = from_bytes(
        sample,
        cp_isolation=["utf_16"] if has_mark else allowed,
        # Lists of names do not read like prose, so that test only tells wide text from binary.
        threshold=0.2 if is_unmarked_wide else float("inf"),
        preemptive_behaviour=False,
    )
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    return codecs.lookup(best.encoding).name if best else None


def looks_wide(head: bytes) -> bool:
    """Whether the start of a file is either UTF-16 or not text."""
    return b"\0" in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
