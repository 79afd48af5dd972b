"""From the names that were read to the items that they mean: encoding, trimming, NFC and case."""

import unicodedata
from collections import defaultdict

import numpy as np

from mrtool.dataset.items import Names, NameTable, joined
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs
from mrtool.readers.encoding import guess_encoding
from mrtool.readers.sources import TextSource

# The ASCII blanks are those that the parser trims. The rest are Unicode's, and the byte order mark.
_BLANKS = " \t\n\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)


def clean(name: str) -> str:
    """A name as it is compared and shown."""
    return unicodedata.normalize("NFC", name).strip(_BLANKS)


def decode(raw: Names, source: TextSource, files: FileSystem) -> tuple[Names, str]:
    """A file's distinct names, cleaned and in UTF-8, and the encoding that it had."""
    if raw.is_ascii():
        return raw, source.encoding or "utf-8"
    # Where the encoding was known, the text has been unpacked to UTF-8 already.
    encoding = "utf-8" if source.encoding else guess_encoding(raw.lines()) or "utf-8"
    try:
        chunks = [
            chunk
            if chunk.is_ascii()
            else Names.of(clean(name.decode(encoding)).encode() for name in chunk)
            for chunk in raw.chunks()
        ]
    except UnicodeDecodeError as error:
        offset = _find(max(error.object.split(b'"'), key=len), source.path, files)
        raise InputError(
            f"{source.place_of(offset, files)}: "
            f"{error.object[:40]!r} is not {encoding} text; name the encoding with --encoding"
        ) from error
    return joined(chunks), source.encoding or encoding


def _find(text: bytes, path: str, files: FileSystem) -> int:
    """Where some bytes first are in a file, or 0."""
    start, held = 0, b""
    for chunk in files.chunks(path):
        held += chunk
        if text in held:
            return start + held.index(text)
        passed = max(0, len(held) - len(text))
        start, held = start + passed, held[passed:]
    return 0


def case_classes(names: Names) -> Ints | None:
    """A number for each name, shared by those that differ only in case or in no-break spaces.

    None if no two do.
    """
    if names.is_ascii() and not ((names.data >= ord("A")) & (names.data <= ord("Z"))).any():
        return None
    table = NameTable()
    classes = np.concatenate([table.add(_folded(chunk)) for chunk in names.chunks()])
    return classes if len(table) < len(names) else None


def commonest_spellings(classes: Ints, counts: Longs) -> Longs:
    """For each class, its name that is in most baskets, or of those the first seen."""
    order = np.lexsort((-counts, classes))
    return order[np.flatnonzero(np.diff(classes[order], prepend=-1))]


def case_variants(names: Names, classes: Ints, most: int) -> tuple[list[list[str]], int]:
    """Some of the groups of names that differ only in case, and how many there are."""
    shared = np.flatnonzero(np.bincount(classes) > 1)
    groups = defaultdict(list)
    for name in np.flatnonzero(np.isin(classes, shared[:most])).tolist():
        groups[classes[name]].append(names[name])
    return list(groups.values()), len(shared)


def _folded(names: Names) -> Names:
    if names.is_ascii():
        return Names(names.offsets, np.frombuffer(names.data.tobytes().lower(), np.uint8))
    spaced = (name.decode().replace("\xa0", " ").replace("\u202f", " ") for name in names)
    return Names.of(clean(name.casefold()).encode() for name in spaced)
