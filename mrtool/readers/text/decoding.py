"""Decoding the distinct cells that a parser has found, which are still in the file's encoding."""

import re

import numpy as np

from mrtool.dataset.items import Names, concatenate_names
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.encoding import to_utf8
from mrtool.readers.sources import InputFile

_BYTES_IN_MESSAGE = 40
_NOT_AS_IN_FILE = re.compile(rb"""[\0\n"'\\]""")  # parsing may have added or changed these


class NameDecoder:
    """Turns names from an unpacked file into UTF-8."""

    def __init__(self, file: InputFile, files: FileSystem) -> None:
        self._file = file
        self._files = files
        # Unpacking has transcoded any file whose encoding was known from the start.
        self._encoding = "utf-8" if file.encoding else file.detected_encoding

    @property
    def encoding(self) -> str:
        """The encoding that the original file has shown so far."""
        return self._file.encoding or self._encoding or "utf-8"

    def find_encoding(self) -> str:
        """Return the unpacked file's encoding, reading on if its sample had only ASCII."""
        self._encoding = self._encoding or self._file.find_encoding(self._files) or "utf-8"
        return self._encoding

    def decode(self, raw: Names) -> Names:
        """Return the names in UTF-8, or raise an error with the line of one that is not text."""
        if raw.is_ascii():
            return raw
        encoding = self.find_encoding()
        try:
            return concatenate_names([_transcode(chunk, encoding) for chunk in raw.chunks()])
        except UnicodeDecodeError as error:
            raise self._locate(error) from error

    def decode_texts(self, raw: list[bytes]) -> list[str]:
        """Return a few names as Python's text."""
        return [name.decode() for name in self.decode(Names.from_iterable(raw))]

    def _locate(self, error: UnicodeDecodeError) -> InputError:
        before = _NOT_AS_IN_FILE.split(error.object[: error.start])[-1]
        fault = before + _NOT_AS_IN_FILE.split(error.object[error.start :], maxsplit=1)[0]
        offset, _ = self._file.find_line(lambda text: fault in text, self._files)
        first, _ = self._file.find_line(lambda text: not text.isascii(), self._files)
        cause = f"{fault[:_BYTES_IN_MESSAGE]!r} is not {self._encoding} text"
        if first < offset and not self._file.encoding:
            cause += f", unlike line {self._file.line_at(first, self._files)}"
        return InputError(
            f"{self._file.describe_offset(offset, self._files)}: {cause}; "
            "save all of the file in one encoding, or name that with --encoding"
        )


def _transcode(raw: Names, encoding: str) -> Names:
    """Transcode all names in one call, with a NUL after each, which no name holds."""
    joined = np.insert(raw.data, raw.offsets[1:], 0).tobytes()
    text = np.frombuffer(to_utf8(joined, encoding), np.uint8)
    ends = np.flatnonzero(text == 0) - np.arange(len(raw))
    return Names(np.append(0, ends), text[text != 0])
