"""Decoding the distinct cells that a parser has found, which are still in the file's encoding."""

from mrtool.dataset.items import Names, concatenate_names
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.encoding import guess_encoding
from mrtool.readers.sources import InputFile

_BYTES_IN_MESSAGE = 40


def decode_names(raw: Names, source: InputFile, files: FileSystem) -> tuple[Names, str]:
    """Return a file's distinct names, in UTF-8, and the encoding that the file had.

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
    return Names.from_iterable(name.decode(encoding).encode() for name in names)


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
