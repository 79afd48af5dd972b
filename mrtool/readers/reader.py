"""Reading files of any format and layout: sniff once into a plan, and then follow it.

Plain baskets are the commonest input, so what only other input needs is imported when it is used.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from mrtool.dataset.items import Names
from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import clean_name
from mrtool.engine import Runner
from mrtool.engine.storage.files import file_sha256
from mrtool.readers.applicability import check_formats, check_layout
from mrtool.readers.decompress import unpack_files
from mrtool.readers.folders import partition_values
from mrtool.readers.formats import open_typed_files
from mrtool.readers.notes import describe_text
from mrtool.readers.reading import Reading
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.sniff.headerless import add_late_lines
from mrtool.readers.sniff.single_file import SniffedFile
from mrtool.readers.sniff.sniffer import sniff_text
from mrtool.readers.sources import DATABASE, ID_MARK, InputFile, TextSample
from mrtool.readers.text.baskets import read_baskets


def read_files(
    samples: list[TextSample], request: ReadRequest, runner: Runner, given: list[str]
) -> Reading:
    """Read some files together. Plain baskets give a piece for each, and other files one in all.

    `given` has the paths as the user gave them, of which some may be folders.
    """
    for sample in samples:
        file = sample.source
        if file.format != DATABASE:  # of which only the rows that are read count
            runner.pin(f"the input {file.name}", partial(file_sha256, file.path, runner.files))
    check_formats(request, {sample.source.format for sample in samples})
    opened = [one for one in open_typed_files(samples, request, runner) if not _is_blank(one)]
    if not _are_lists_beside_plain_baskets(opened, request, runner):
        return _read_opened(opened, request, runner, given)
    whole = Reading()
    for _, group in groupby(opened, lambda one: isinstance(one, TextSample)):
        reading = _read_opened(list(group), request, runner, given=[])
        whole.pieces += reading.pieces
        whole.notes += reading.notes
    return whole


def _read_opened(
    opened: Sequence[TextSample | RowSource], request: ReadRequest, runner: Runner, given: list[str]
) -> Reading:
    texts = [one for one in opened if isinstance(one, TextSample)]
    typed = next((_as_reference(one) for one in opened if isinstance(one, RowSource)), None)
    sniffed = sniff_text(texts, request, runner.files, typed) if texts else []
    if not opened:
        return Reading()
    if sniffed and not sniffed[0].names:
        return _read_plain_baskets(texts, sniffed, request, runner)

    from mrtool.readers.planned import read_sources
    from mrtool.readers.text.delimited import DelimitedFile

    delimited = (
        DelimitedFile.from_sniffed(file, describe_text(file, text.encoding))
        for file, text in zip(sniffed, texts, strict=True)
    )
    sources = [one if isinstance(one, RowSource) else next(delimited) for one in opened]
    paths = [source.name for source in sources]
    sources = list(map(_with_constants, sources, partition_values(paths, given)))
    return read_sources(sources, request, runner)


def _are_lists_beside_plain_baskets(
    opened: list[TextSample | RowSource], request: ReadRequest, runner: Runner
) -> bool:
    """Tell whether there is text with no columns, and typed rows that are each only one list."""
    texts = [one for one in opened if isinstance(one, TextSample)]
    shapes = {(len(one.columns), one.kinds.get(0)) for one in opened if isinstance(one, RowSource)}
    if not texts or shapes != {(1, Kind.LIST)}:
        return False
    return not sniff_text(texts, request, runner.files)[0].names


def _with_constants(source: RowSource, values: dict[str, str]) -> RowSource:
    """Give a source the columns of its folders, but for any that it has itself."""
    if not values:
        return source
    own = {clean_name(name).casefold() for name in source.columns}
    constants = {key: value for key, value in values.items() if key.casefold() not in own}
    return replace(source, constants=constants)


def _is_blank(opened: TextSample | RowSource) -> bool:
    if isinstance(opened, RowSource):
        return not opened.columns
    return opened.is_whole and not opened.text.strip(' \t\n,;"')


def _as_reference(source: RowSource) -> SniffedFile:
    """Return a stand-in for a typed source, in whose light text files are sniffed."""
    return SniffedFile(InputFile(source.name, "", format="typed"), [], list(source.columns))


def _read_plain_baskets(
    texts: list[TextSample], sniffed: list[SniffedFile], request: ReadRequest, runner: Runner
) -> Reading:
    plan = ReadPlan(options=request.remembered())
    check_layout(request, plan, sniffed[0].source.name)
    files = unpack_files([one.source for one in sniffed], runner)
    parsed = read_baskets(files, runner)
    if not request.delimiter:
        each = zip(texts, sniffed, files, parsed, strict=True)
        fuller = [
            add_late_lines(text, one, file, dataset.names, runner.files)
            for text, one, file, (dataset, _) in each
        ]
        if fuller != texts and _is_read_otherwise(
            sniffed, sniff_text(fuller, request, runner.files)
        ):
            runner.discard(part.data for dataset, _ in parsed for part in dataset.parts)
            return _read_opened(fuller, request, runner, given=[])

    # A file that names no items itself takes the names that the others declare.
    all_names = {id: name for file in files for id, name in file.item_names.items()}
    reading = Reading()
    for one, (dataset, encoding) in zip(sniffed, parsed, strict=True):
        named = _name_items(dataset, one.source.item_names or all_names)
        reading.pieces.append(replace(named, plan=plan))
        reading.notes += describe_text(one, encoding)
    return reading


def _is_read_otherwise(before: list[SniffedFile], after: list[SniffedFile]) -> bool:
    pairs = zip(before, after, strict=True)
    return any(new.names or new.source != old.source for old, new in pairs)


def _name_items(dataset: Dataset, names_by_id: dict[str, str]) -> Dataset:
    """Put names in place of SPMF's ids. Each is followed by its id, so equal names stay apart."""
    if not names_by_id:
        return dataset
    ids = (name.decode() for name in dataset.names)
    names = (f"{names_by_id[id]}{ID_MARK}{id}" if id in names_by_id else id for id in ids)
    return replace(dataset, names=Names.from_iterable(map(str.encode, names)))
