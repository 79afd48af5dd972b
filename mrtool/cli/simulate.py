"""`mrtool simulate`."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from mrtool.cli import options
from mrtool.cli.groups import arguments_of, group_of, with_options
from mrtool.cli.results import results_of
from mrtool.cli.startup import started
from mrtool.errors import UsageError
from mrtool.escape import visible

_INPUT = group_of(
    "What to simulate",
    cluster=("FILE", "The cluster, as JSON."),
    example=("NAME", "wordcount, terasort-500gb, terasort-1tb, terasort-100tb or terasort-1pb."),
    rumen=("FILE", "Replay a job history in Rumen's JSON."),
    topology=("FILE", "The history's racks and hosts, as Rumen writes them."),
    chain=(" ", "Run the jobs one after another."),
    write=("DIR", "Only save cluster.json and job.json there, to edit."),
    calibrate=(" ", "Only measure this machine, and write it as a cluster in JSON."),
    seed=("N", "For placement, heartbeats and faults. Default: 0."),
)
_WHAT_IF = group_of(
    "What if. Values with commas make a sweep",
    nodes=("VALUES", "The number of nodes, such as 8 or 2,4,8."),
    scale=("VALUES", "Times as much input."),
    set=("KEY=VALUES", "Any setting, such as ioSortMb=100,200. Repeatable."),
    price=("PRICE", "Of a node for an hour."),
    workers=("N", "Map and reduce slots on each machine."),
    memory=("SIZE", "The budget, for jobs from --profile."),
)


@with_options(
    results_of("simulate"),
    _INPUT,
    _WHAT_IF,
    {name: options.RUNNING[name] for name in ("tui", "events", "quiet")},
)
def simulate(
    jobs: Annotated[
        list[str] | None,
        Argument(metavar="JOB.json", help="Jobs, or a profile.", show_default=False),
    ] = None,
    timeline: Annotated[
        str | None, Option(metavar="FILE", help="Also write a row for each attempt at a task.")
    ] = None,
    max_seconds: Annotated[
        float | None, Option(metavar="SECONDS", help="Exit with status 3 if the jobs take longer.")
    ] = None,
    **shared: Any,
) -> None:
    """Simulate MapReduce jobs on a Hadoop cluster.

    It predicts their times, their counters, what limits them and what they cost. Start from an
    example, which --write saves as files to edit, or from the --profile of a real run.

    \b
    Examples:
      mrtool simulate --example wordcount --nodes 2,4,8,16
      mrtool simulate --example terasort-1tb --write sort/
      mrtool simulate sort/job.json --cluster sort/cluster.json --set uplink=8e9,40e9
    """
    arguments, is_quiet = arguments_of(locals()), shared["quiet"]
    if arguments.pop("calibrate"):
        _calibrate(arguments)
        return
    if shared["tui"] and shared["write"]:
        raise UsageError("--write simulates nothing to watch; leave out --tui")
    with started(arguments) as api:
        if not shared["tui"]:  # nothing else would be said, and the events take time to make
            arguments["listeners"] = []
        found = api.simulate(**arguments)
    warnings = (warning for run in found.runs for warning in run.warnings) if found else ()
    for warning in () if is_quiet else dict.fromkeys(warnings):
        print(f"Warning: {visible(warning)}", file=sys.stderr)


def _calibrate(arguments: dict[str, Any]) -> None:
    own = {name: arguments.pop(name) for name in ("output", "format", "workers", "quiet")}
    for name in (name for name, value in arguments.items() if value):
        extra = "JOB.json" if name == "jobs" else f"--{name.replace('_', '-')}"
        raise UsageError(f"--calibrate only measures this machine; leave out {extra}")
    with started(own) as api:
        api.calibrate(own["output"], format=own["format"], workers=own["workers"])
