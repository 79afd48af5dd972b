"""The column `rules` of saved findings, which has a list of rules for each finding.

The readers of input flatten lists of lists, and so would lose where one rule's items end and the
next one's begin. This module reads that one column as it is stored.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson
import pyarrow as pa

from mrtool.engine import Runner
from mrtool.engine.storage.files import FileSystem
from mrtool.readers.decompress import unpack_files
from mrtool.readers.formats.staged import read_whole
from mrtool.readers.sources import InputFile, TextSample

RULES_BEHIND = "rules"
_FINDINGS_PER_BATCH = 64


def wrap_lone_result(sample: TextSample, runner: Runner) -> TextSample:
    """Return JSON Lines of just one result as an array, and any other file as it is.

    A lone object would be taken for a document, whose rows are those of its member `rules`.
    """
    if sample.source.format != "JSON" or not sample.is_whole:
        return sample
    record = _parse(sample.text)
    if not isinstance(record, dict) or "antecedent" not in record:
        return sample
    text = f"[{sample.text.strip()}]"
    path = runner.new_path("result")
    with runner.files.create_atomically(path) as file:
        file.write(text.encode())
    source = replace(sample.source, path=path, compression=None, encoding=None)
    return sample._replace(source=source, text=text)


def read_nested_rules(samples: list[TextSample], runner: Runner) -> Iterator[list[Any]]:
    """Yield each finding's list of rules, as records, from those files that can hold them.

    The files must have been read as results already, which is where damage to them is reported.
    """
    for sample in samples:
        for finding in _records(sample, runner):
            if isinstance(finding, dict) and isinstance(finding.get(RULES_BEHIND), list):
                yield finding[RULES_BEHIND]


def _records(sample: TextSample, runner: Runner) -> Iterable[Any]:
    if sample.source.format == "workbook":
        from mrtool.mining.saved.workbook import findings_with_rules

        return findings_with_rules(sample, runner)
    if sample.source.format not in ("JSON", "Parquet"):
        return []
    (source,) = unpack_files([sample.source], runner)
    if source.format == "Parquet":
        return _parquet_records(source, runner.files)
    if sample.text.lstrip().startswith("["):
        text = read_whole(source, runner.files, runner.settings.memory_bytes, "save JSON Lines")
        return _parse(text.decode("utf-8-sig", "replace")) or []
    return (_parse(line.decode("utf-8-sig", "replace")) for line in source.lines(runner.files))


def _parquet_records(source: InputFile, files: FileSystem) -> Iterator[Any]:
    from pyarrow import parquet

    with files.open(source.path) as file, suppress(pa.ArrowException, OSError, UnicodeError):
        reader = parquet.ParquetFile(file)
        if RULES_BEHIND in reader.schema_arrow.names:
            batches = reader.iter_batches(
                _FINDINGS_PER_BATCH, columns=[RULES_BEHIND], use_threads=False
            )
            for batch in batches:
                batch.validate(full=True)
                yield from batch.to_pylist()


def _parse(text: str) -> Any:
    """Return the value of some JSON, or None if the text is anything else."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
