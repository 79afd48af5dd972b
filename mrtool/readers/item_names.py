"""Turning the bytes that were read into the names of items: decoding, trimming, NFC and case."""

import unicodedata
from collections import defaultdict

import numpy as np

from mrtool.dataset.items import Names, NameTable, concatenate_names
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs
from mrtool.readers.encoding import guess_encoding
from mrtool.readers.sources import InputFile

# The ASCII blanks are those that the parser trims. The rest are Unicode's, and the byte order mark.
_BLANKS = " \t\n\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)
_BYTES_IN_MESSAGE = 40


def clean_name(name: str) -> str:
    """Return a name as it is compared and shown: trimmed, and in Unicode's normal form NFC."""
    return unicodedata.normalize("NFC", name).strip(_BLANKS)


def decode_names(raw: Names, source: InputFile, files: FileSystem) -> tuple[Names, str]:
    """Return a file's distinct names, cleaned and in UTF-8, and the encoding that the file had.

    The encoding is guessed from these names, so one accent late in a file is enough to show it.
    """
    if raw.is_ascii():
        return raw, source.encoding or "utf-8"
    encoding = "utf-8"  # to which the text has been unpacked, if its encoding was known
    if not source.encoding:
        encoding = guess_encoding(raw.to_lines()) or "utf-8"
    try:
        chunks = [_decode_chunk(chunk, encoding) for chunk in raw.chunks()]
    except UnicodeDecodeError as error:
        # The file may have doubled the name's quotes, so the search is for a stretch without any.
        offset = _find_in_file(max(error.object.split(b'"'), key=len), source.path, files)
        raise InputError(
            f"{source.describe_offset(offset, files)}: {error.object[:_BYTES_IN_MESSAGE]!r} "
            f"is not {encoding} text; name the encoding with --encoding"
        ) from error
    return concatenate_names(chunks), source.encoding or encoding


def _decode_chunk(names: Names, encoding: str) -> Names:
    if names.is_ascii():
        return names
    return Names.from_iterable(clean_name(name.decode(encoding)).encode() for name in names)


def _find_in_file(text: bytes, path: str, files: FileSystem) -> int:
    """Return where some bytes first are in a file, or 0 if they are not there."""
    window = b""
    window_start = 0
    for chunk in files.chunks(path):
        window += chunk
        if text in window:
            return window_start + window.index(text)
        passed = max(0, len(window) - len(text))
        window = window[passed:]
        window_start += passed
    return 0


def group_by_case(names: Names) -> Ints | None:
    """Return a group number for each name, or None if every name would be alone in its group.

    Names share a group if they differ only in letter case or in no-break spaces.

    >>> group_by_case(Names.from_iterable([b"Tea", b"jam", b"tea"])).tolist()
    [0, 1, 0]
    """
    if names.is_ascii() and not ((names.data >= ord("A")) & (names.data <= ord("Z"))).any():
        return None
    table = NameTable()
    groups = np.concatenate([table.add(_fold_names(chunk)) for chunk in names.chunks()])
    return groups if len(table) < len(names) else None


def commonest_spellings(groups: Ints, counts: Longs) -> Longs:
    """Return the item of each group that is in most baskets. A tie goes to the first seen."""
    order = np.lexsort((-counts, groups))
    group_starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    return order[group_starts]


def list_case_variants(names: Names, groups: Ints, limit: int) -> tuple[list[list[str]], int]:
    """Return the first `limit` groups that have several names, and how many there are in all."""
    shared = np.flatnonzero(np.bincount(groups) > 1)
    examples = defaultdict(list)
    for item in np.flatnonzero(np.isin(groups, shared[:limit])).tolist():
        examples[groups[item]].append(names[item])
    return list(examples.values()), len(shared)


def _fold_names(names: Names) -> Names:
    if names.is_ascii():
        return Names(names.offsets, np.frombuffer(names.data.tobytes().lower(), np.uint8))
    spaced = (name.decode().replace("\xa0", " ").replace("\u202f", " ") for name in names)
    return Names.from_iterable(clean_name(name.casefold()).encode() for name in spaced)
