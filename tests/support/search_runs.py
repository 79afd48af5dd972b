"""Whole runs of the hybrid miner, in a form that can be compared with `search_spec`."""

from collections import Counter
from typing import NamedTuple

import mrtool
from mrtool.engine.events import JobFinished
from mrtool.mining.kernels import state

MODE_BY_TARGET = {"itemsets": state.ALL, "closed": state.CLOSED, "maximal": state.MAXIMAL}


class HybridRun(NamedTuple):
    itemsets: list
    job_names: set
    counters: Counter


def mine_ints(baskets, **options):
    """Mine baskets of ints in this process. Return the itemsets in order, and what the jobs did."""
    events = []
    baskets = [sorted(basket) for basket in baskets if basket]
    result = mrtool.mine(baskets, workers=1, listeners=[events.append], **options)
    itemsets = [([int(item) for item in row["items"]], row["count"]) for row in result]
    jobs = [event for event in events if isinstance(event, JobFinished)]
    counters = Counter()
    for job in jobs:
        counters.update(job.counters)
    return HybridRun(itemsets, {job.name for job in jobs}, counters)
