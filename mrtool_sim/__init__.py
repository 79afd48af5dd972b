"""MRSim: a discrete-event simulator of Hadoop clusters.

>>> run = simulate({"nodes": 4}, {"numberOfMappers": 8, "data": {"size": 1e9, "records": 1e7}})
>>> run.jobs[0].counters["MAP_INPUT_RECORDS"]
10000000

`config` reads and validates the input. `dataflow` works out how many records and bytes each task
moves, `hardware` shares processors, disks and links in time, and `hadoop` schedules and runs the
tasks on them. `simulation` puts these together, on SimPy's event loop.
"""

from mrtool_sim.config.examples import EXAMPLES, example
from mrtool_sim.config.rumen import read_rumen
from mrtool_sim.errors import SpecError
from mrtool_sim.hadoop.schedulers import Fair, Fifo, Scheduler
from mrtool_sim.results import AttemptRecord, JobRun, Run
from mrtool_sim.simulation import simulate
from mrtool_sim.sweeps import Sweep, sweep

__all__ = [
    "EXAMPLES",
    "AttemptRecord",
    "Fair",
    "Fifo",
    "JobRun",
    "Run",
    "Scheduler",
    "SpecError",
    "Sweep",
    "example",
    "read_rumen",
    "simulate",
    "sweep",
]
