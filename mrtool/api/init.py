"""`init`: read input once into a dataset."""

import os
from typing import Any

from mrtool.api.run import paths_of, run_options_for, start_run
from mrtool.dataset.save import check_target, lock_for_append, save_dataset, save_in_place
from mrtool.dataset.store import is_dataset
from mrtool.dataset.summary import DatasetSummary
from mrtool.errors import UsageError
from mrtool.options.declare import takes_options
from mrtool.options.init import InitOptions
from mrtool.options.output import STDOUT
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.readers.inputs import Data, PathLike
from mrtool.readers.prepare import prepare


@takes_options(InitOptions, ReadOptions, RunOptions)
def init(data: Data, output: PathLike, **keywords: Any) -> DatasetSummary:
    """Read `data` once into the dataset folder `output`, which `mine` then takes in its place.

    With `append`, the data is added to the dataset that is there, if there is one.
    """
    options = InitOptions.from_keywords(keywords)
    read_options = ReadOptions.from_keywords(keywords)
    path = os.fspath(output)
    if path in (STDOUT, ""):
        raise UsageError("a dataset is a folder; give -o a path for it")
    inputs = paths_of(data, read_options.names)
    with start_run(run_options_for(data, keywords), inputs, path) as runner:
        check_target(path, runner.files)
        if options.append and is_dataset(path, runner.files):
            with lock_for_append(path, runner.files) as manifest:
                dataset = prepare(data, read_options, runner, keep_details=True, after=path)
                save_in_place(dataset, path, manifest, runner)
        else:
            dataset = prepare(data, read_options, runner, keep_details=True)
            save_dataset(dataset, path, runner)
        return DatasetSummary.from_dataset(dataset)
