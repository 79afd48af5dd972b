"""Sniffing all text files of an input together, so that they are read in one way."""

from dataclasses import replace

from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.request import ReadRequest
from mrtool.readers.sniff.headerless import infer_column_names, share_delimiter
from mrtool.readers.sniff.single_file import OtherFiles, SniffedFile, sniff_file
from mrtool.readers.sources import TextSample, read_sample

_MAX_REMEMBERED_ITEMS = 100_000
_REMEMBERED_TOP_ROWS = 4  # of each file


def sniff_text(
    samples: list[TextSample],
    options: ReadRequest,
    file_system: FileSystem,
    typed: SniffedFile | None = None,
) -> list[SniffedFile]:
    """Return how some files of text are written. Either all have names, or they are plain baskets.

    `typed` stands for a file of a typed format among them, whose names the others may share.
    """
    files, reference = _sniff_each(samples, options, file_system, OtherFiles(typed))
    if reference is None:
        files = share_delimiter(files)
        names = infer_column_names(files, options)
    else:
        names = reference.names
    return [file if file.names else replace(file, names=names) for file in files]


def _sniff_each(
    samples: list[TextSample], options: ReadRequest, file_system: FileSystem, others: OtherFiles
) -> tuple[list[SniffedFile], SniffedFile | None]:
    """Sniff each file in the light of the others. Also return the first that names its columns."""
    files: list[SniffedFile] = []
    for sample in samples:
        file = None
        if sample.is_shortened and files:
            file = _sniff_if_like(files[-1], sample, options, others)
        if file is None:
            full = read_sample(sample.source, file_system) if sample.is_shortened else sample
            file = sniff_file(full._replace(late_lines=sample.late_lines), options, others)

        if others.reference is None:
            if file.names:
                others.reference = file
                files = _find_missed_headers(files, samples, options, others)
            elif not sample.is_shortened and len(others.items) < _MAX_REMEMBERED_ITEMS:
                others.items.update(*file.rows)
                others.top_rows.extend(file.rows[:_REMEMBERED_TOP_ROWS])
        files.append(file)
    return files, others.reference


def _sniff_if_like(
    previous: SniffedFile, sample: TextSample, options: ReadRequest, others: OtherFiles
) -> SniffedFile | None:
    """Sniff a shortened sample, but trust it only if the file is written like the previous one."""
    try:
        file = sniff_file(sample, options, others)
    except InputError:
        return None
    is_alike = (
        file.source.delimiter == previous.source.delimiter
        and file.source.skipped_lines == previous.source.skipped_lines
        and file.names == previous.names
    )
    return file if is_alike else None


def _find_missed_headers(
    files: list[SniffedFile], samples: list[TextSample], options: ReadRequest, others: OtherFiles
) -> list[SniffedFile]:
    """Sniff the small files before the reference again, now that the columns' names are known.

    A file with only the line `colour,size` has a header only in the light of one that has rows.
    """
    corrected = []
    for file, sample in zip(files, samples, strict=False):
        again = sniff_file(sample, options, others) if sample.is_whole else None
        corrected.append(again if again and again.has_header else file)
    return corrected
