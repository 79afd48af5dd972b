"""The formats other than delimited text, each of which is opened as a source of typed rows.

Parquet and Arrow files are read where they are, by `columnar`. A format that has no schema, or
that cannot be cut into spans, is first `staged` in scratch as Arrow batches. See `typed_rows`.
"""

from importlib import import_module

from mrtool.engine import Runner
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource
from mrtool.readers.sources import TextSample

_OPENERS = {
    "ARFF": ("arff", "open_arff"),
    "Arrow": ("columnar", "open_columnar"),
    "database": ("database", "open_databases"),
    "JSON": ("json", "open_json"),
    "Parquet": ("columnar", "open_columnar"),
    "SPMF": ("spmf", "open_spmf"),
    "workbook": ("excel", "open_workbooks"),
}
"""Each format has a module, which is imported only if it is needed, and a function in that.

The function takes all `InputFile`s of the format, the request and the runner. It returns for each
file a `RowSource`, or the `TextSample` of a file that is to be sniffed as text.
"""


def open_typed_files(
    samples: list[TextSample], request: ReadRequest, runner: Runner
) -> list[TextSample | RowSource]:
    """Replace the sample of each file that is not plain text by what its format opens it as."""
    opened: list[TextSample | RowSource] = list(samples)
    for format, (module, function) in _OPENERS.items():
        indices = [index for index, one in enumerate(samples) if one.source.format == format]
        if indices:
            opener = getattr(import_module(f"{__name__}.{module}"), function)
            files = [samples[index].source for index in indices]
            for index, result in zip(indices, opener(files, request, runner), strict=True):
                opened[index] = result
    return opened
