"""Clusters and jobs that are ready to run: the thesis's word count, and Yahoo's sorts of 2009."""

import copy
from typing import Any, NamedTuple

from mrtool_sim.errors import SpecError


class Constant(NamedTuple):
    """This is one number about Yahoo's cluster, with the words that the docs list it under."""

    value: float
    meaning: str
    source: str


_THESIS = "The thesis, section 3.4.3"
_FITTED = "**Fitted**"
YAHOO = {
    "cores": Constant(8, "Cores", "Two of the quad-core Xeons of the thesis, section 3.4.3"),
    "speed": Constant(2.5e9, "Cycles a second", _THESIS),
    "disks": Constant(4, "Disks", "Yahoo's description of the nodes"),
    "disk_rate": Constant(
        70e6, "Bytes a second for a disk", "Assumed: a 7,200 rpm SATA disk of 2008"
    ),
    "seek": Constant(
        12.7, "Milliseconds for a seek", "Assumed: 8.5 to move, and half a turn at 7,200 rpm"
    ),
    "cache": Constant(4e9, "Bytes of page cache", "Assumed: half of the thesis's 8 GB"),
    "link": Constant(1e9, "Bits a second for a node", _THESIS),
    "uplink": Constant(8e9, "Bits a second for a rack", _THESIS),
    "rack": Constant(40, "Nodes in a rack", _THESIS),
    "heartbeat": Constant(1, "Seconds between heartbeats", "The thesis, Figure 3-12"),
    "task_start": Constant(3, "Seconds to start a task", "The original MRSim"),
    "ratio": Constant(0.5, "Size after LZO", "Assumed: the simulator's default"),
    "cycles": Constant(
        15_000, "Cycles for a record to be mapped, sorted, merged or reduced", _FITTED
    ),
    "slowdown": Constant(3.5, "Slowdown of a disk under many streams", _FITTED),
}
# This is Table 3-3 of the thesis, with a column for each of the four sorts.
_SORTS: dict[str, tuple[Any, ...]] = {
    "name": ("terasort-500gb", "terasort-1tb", "terasort-100tb", "terasort-1pb"),
    "size": (5e11, 1e12, 1e14, 1e15),
    "nodes": (1406, 1460, 3452, 3658),
    "measuredSeconds": (59, 62, 10_380, 58_500),
    "numberOfMappers": (8000, 8000, 190_000, 80_000),
    "numberOfReducers": (2600, 2700, 10_000, 20_000),
    "replication": (1, 1, 2, 2),
    "maxMapper": (6, 4, 4, 2),
    "ioSortFactor": (800, 100, 100, 100),
    "ioSortMb": (800, 300, 400, 1100),
    "ioSortSpillPercent": (0.95, 0.95, 0.85, 0.9),
    "ioSortRecordPercent": (0.2, 0.4, 0.4, 0.2),
    "useCompression": (True, True, False, False),
    "mapredJobShuffleInputBufferPercent": (0.95, 0.95, 0.8, 0.8),
    "mapredJobShuffleMergePercent": (0.95, 0.95, 0.8, 0.8),
    "mapredChildJavaOpts": (1024, 512, 200, 200),
}
# This is the 1 TB run's own configuration, which the 500 GB run is taken to share.
_SHORT_SORT_SETTINGS = {
    "reduceJavaOpts": 1024,
    "speculation": False,
    "slowStart": 0,
    "mapredJobReduceInputBufferPercent": 0.95,
    "setupSeconds": 0,
    "cleanupSeconds": 0,
}
_WORD_COUNT = (
    {
        "nodes": 4,
        "machine": {
            "baudRate": 1e9,
            "cpu": {"cores": 4, "speed": 5e8},
            "hardDisk": {"read": 40e6, "write": 20e6, "seekTime": 1},
            "maxMapper": 4,
            "maxReducer": 2,
        },
        "heartbeat": 1,
        "pricePerNodeHour": 0.2,
    },
    {
        "jobName": "wordcount",
        "numberOfMappers": 60,
        "numberOfReducers": 1,
        "useCombiner": True,
        "data": {"size": 478_627_929, "records": 1_620_000},
        "algorithm": {
            "mapCost": 10_000,
            "mapRecords": 50,
            "mapOutAvRecordSize": 12,
            "sortCost": 1000,
            "combineCost": 80,
            "combineGroups": 100_000,
            "reduceCost": 80,
            "reduceRecords": 0.01,
            "reduceOutAvRecordSize": 10.9,
        },
    },
)
EXAMPLES: tuple[str, ...] = ("wordcount", *_SORTS["name"])


def example(name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the cluster and the job of one of the `EXAMPLES`, as their files would hold them."""
    if name.lower() not in EXAMPLES:
        raise SpecError(f"there is no example {name}; choose from {', '.join(EXAMPLES)}")
    if name.lower() == "wordcount":
        return copy.deepcopy(_WORD_COUNT)
    column = _SORTS["name"].index(name.lower())
    sort = {key: values[column] for key, values in _SORTS.items()}
    return _yahoo_cluster(sort["nodes"], sort["maxMapper"]), _yahoo_job(sort)


def _yahoo_cluster(nodes: int, map_slots: int) -> dict[str, Any]:
    return {
        "nodes": nodes,
        "nodesPerRack": YAHOO["rack"].value,
        "uplink": YAHOO["uplink"].value,
        "heartbeat": YAHOO["heartbeat"].value,
        "taskStartSeconds": YAHOO["task_start"].value,
        "machine": {
            "baudRate": YAHOO["link"].value,
            "cpu": {"cores": YAHOO["cores"].value, "speed": YAHOO["speed"].value},
            "hardDisk": {
                "count": YAHOO["disks"].value,
                "read": YAHOO["disk_rate"].value,
                "write": YAHOO["disk_rate"].value,
                "seekTime": YAHOO["seek"].value,
                "slowdown": YAHOO["slowdown"].value,
            },
            "pageCache": YAHOO["cache"].value,
            "maxMapper": map_slots,
            "maxReducer": 2,
        },
    }


def _yahoo_job(sort: dict[str, Any]) -> dict[str, Any]:
    """Return the job of one column of `_SORTS`. TeraSort's records have 100 bytes."""
    costs = dict.fromkeys(["mapCost", "sortCost", "mergeCost", "reduceCost"], YAHOO["cycles"].value)
    job = {
        "jobName": sort["name"],
        "data": {"size": sort["size"], "records": sort["size"] / 100},
        "algorithm": costs | {"compressionRatio": YAHOO["ratio"].value},
        "mapReduceParallelCopies": 20,
        "mapredInmemMergeThreshold": 10_000,
    }
    for key, value in sort.items():
        if key not in ("name", "size", "nodes", "maxMapper"):
            job[key] = value
    if sort["name"] in ("terasort-500gb", "terasort-1tb"):
        job |= _SHORT_SORT_SETTINGS
    return job
