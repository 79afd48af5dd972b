"""Learning rules from past orders within a run of `recommend`, and matching new baskets to them."""

from dataclasses import replace

import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.mining.measures import DEFAULT_MEASURES, SIDES, WEIGHT, compute_measure
from mrtool.mining.query.input import MiningInput
from mrtool.mining.recommend.pipeline import RecommendationPipeline
from mrtool.mining.results.job import identity_encoder
from mrtool.mining.saved.load import SavedResults, require_memory
from mrtool.options.query import QueryOptions
from mrtool.readers.naming.shown import find_names, item_codes

LEARNT_MEASURES = ("count", *DEFAULT_MEASURES["rules"], WEIGHT)


def learn_rules(history: Dataset, source: str, runner: Runner) -> SavedResults:
    """Return the rules of `mine --target recommendations`, as if they had been saved and read."""
    query = QueryOptions.from_options(target="recommendations")
    mining_input = MiningInput.from_dataset(history, query, runner, ignore_case=False)
    pipeline = RecommendationPipeline(mining_input, query, runner)
    if not len(pipeline.items):
        raise InputError(f"{source} has no items to learn from; check how it is read")
    result = runner.run(*pipeline.prepare_last_job(identity_encoder, runner.emit))
    found = sum(part.records for part in result.parts())
    require_memory(f"the rules from {source}", found, 2 * found, runner)
    rules = pa.concat_batches(list(result.batches()))
    return SavedResults(
        source,
        "rules",
        names=[name.decode() for name in pipeline.items.names],
        sides={side: rules[side] for side in SIDES["rules"]},
        measures={
            name: compute_measure(name, rules, mining_input.totals) for name in LEARNT_MEASURES
        },
    )


def named_as_in(history: Dataset, baskets: Dataset) -> Dataset:
    """Return the baskets with the history's name for each item that has one of its codes."""
    known_codes = item_codes(history)
    if known_codes is None:
        return baskets
    positions = find_names(item_codes(baskets) or baskets.names, known_codes)
    pairs = zip(positions.tolist(), baskets.names, strict=True)
    known = list(history.names)
    names = Names.from_iterable(own if at < 0 else known[at] for at, own in pairs)
    return replace(baskets, names=names)
