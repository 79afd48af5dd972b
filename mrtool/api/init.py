"""Making datasets: from raw input, or from nothing."""

import os
from functools import partial
from typing import Unpack

from mrtool.api.run import Options, RunOptions, running, split_options
from mrtool.dataset.generate import Recipe, generate_baskets
from mrtool.dataset.save import check_target, grow_dataset, growing, save_dataset
from mrtool.dataset.store import is_dataset
from mrtool.dataset.summary import DatasetSummary
from mrtool.errors import UsageError
from mrtool.output.delivery import Delivery
from mrtool.output.destination import STDOUT, format_suffix
from mrtool.output.writers.text import encode_baskets, unpacked
from mrtool.readers.prepare import Data, PathLike, input_paths, prepare


def init(
    data: Data,
    output: PathLike,
    *,
    append: bool = False,
    **options: Unpack[Options],
) -> DatasetSummary:
    """Read `data` once into the dataset folder `output`, which `mine` takes in its place.

    With `append` it is added to the dataset that is there, if there is one.
    """
    reading, run_options = split_options(options, data)
    path = os.fspath(output)
    if path in (STDOUT, ""):
        raise UsageError("a dataset is a folder; give -o a path for it")
    with running(input_paths(data) or [], path, **run_options) as runner:
        check_target(path, runner.files)
        if append and is_dataset(path, runner.files):
            with growing(path, runner.files) as manifest:
                dataset = prepare(data, reading, runner, after=path)
                grow_dataset(dataset, path, manifest, runner)
        else:
            dataset = prepare(data, reading, runner)
            save_dataset(dataset, path, runner)
        return DatasetSummary.of(dataset)


def generate(
    output: PathLike,
    *,
    baskets: int = 100_000,
    basket_length: float = 10,
    items: int = 1000,
    patterns: int = 2000,
    pattern_length: float = 4,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> None:
    """Write synthetic baskets by Agrawal and Srikant's method. The lengths are means.

    Items are separated by spaces, or by commas or tabs if the name ends in .csv or .tsv.
    """
    recipe = Recipe(baskets, basket_length, items, patterns, pattern_length, seed)
    path = os.fspath(output)
    suffix = format_suffix(path)
    if suffix in (".parquet", ".json", ".jsonl", ".xlsx", ".arff", ".html", ".htm"):
        raise UsageError(f"generate writes basket text, not {suffix}; end -o in .dat, .csv or .tsv")
    encode = partial(encode_baskets, {".csv": ",", ".tsv": "\t"}.get(suffix, " "))
    with (
        running([], path, **options) as runner,
        Delivery(path, suffix[1:] or "dat", runner) as delivery,
    ):
        delivery.deliver(partial(generate_baskets, recipe, runner, encode), unpacked)
