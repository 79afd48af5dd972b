"""Checking plain baskets for a delimiter that comes only after the sample."""

from mrtool.dataset.items import Names
from mrtool.engine.storage.files import FileSystem
from mrtool.readers.sniff.dialect import PUNCTUATION
from mrtool.readers.sniff.grid import MAX_SAMPLE_ROWS
from mrtool.readers.sniff.single_file import SniffedFile
from mrtool.readers.sources import InputFile, TextSample

_MAX_LATE_LINES = MAX_SAMPLE_ROWS // 2  # so that the first lines still count among the rows


def add_late_lines(
    sample: TextSample, sniffed: SniffedFile, unpacked: InputFile, names: Names, files: FileSystem
) -> TextSample:
    """Return the sample with the first lines that have punctuation, if it has none itself.

    The parsed names show whether to look for those, unless the file starts with one item a line.
    Its tabs may then have been taken for spaces.
    """
    if sample.is_whole or sample.late_lines or _has_punctuation(sample.text.encode()):
        return sample
    if sniffed.shows_delimiter and not _has_punctuation(names.data.tobytes()):
        return sample
    _, lines = unpacked.find_line(_has_punctuation, files)
    late = (line.rstrip(b"\r\n").decode(errors="replace") for line in lines[:_MAX_LATE_LINES])
    return sample._replace(late_lines="".join(f"{line}\n" for line in late))


def _has_punctuation(text: bytes) -> bool:
    return any(mark in text for mark in PUNCTUATION.encode())
