"""Clusters and jobs for the simulator whose times can be worked out by hand."""

IDEAL = {"heartbeat": 0, "taskStartSeconds": 0, "jobSetupSeconds": 0, "jobCleanupSeconds": 0}
FAST_DISK = {"read": 1e18, "write": 1e18, "seekTime": 0}


def cluster_of(nodes, machine=None, **settings):
    """Return a cluster with no overheads, in which only the two cores of a node take time."""
    default = {"cpu": {"cores": 2, "speed": 1}, "hardDisk": FAST_DISK, "baudRate": 1e18}
    return IDEAL | {"nodes": nodes, "machine": default | (machine or {})} | settings


def job_of(maps, seconds=10, reducers=0, size=0, **settings):
    """Return a job whose maps each have one record, and take some seconds of a core."""
    return {
        "numberOfMappers": maps,
        "numberOfReducers": reducers,
        "hadoopVersion": "3",
        "ioSortMb": 1e6,
        "mapredChildJavaOpts": 1e6,
        "data": {"size": size, "records": maps},
        "algorithm": {"mapCost": seconds, "reduceCost": 0},
    } | settings
