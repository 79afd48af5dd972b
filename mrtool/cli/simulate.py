"""`mrtool simulate`."""

import sys
from typing import Any

from mrtool.cli.command import Argument, command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.errors import UsageError
from mrtool.escape import visible
from mrtool.options.declare import Option, flag_of
from mrtool.options.output import SIMULATION, OutputOptions
from mrtool.options.run import EventOptions, TerminalOptions
from mrtool.options.simulate import SimulateOptions
from mrtool.options.values import SWITCH

_JOBS = Argument("jobs", "JOB.json", "Jobs, or a profile.", is_repeatable=True, is_required=False)
_CALIBRATE = Option(
    "calibrate",
    SWITCH,
    "Only measure this machine, and write it as a cluster in JSON.",
    section=SimulateOptions.SECTION,
)
_FOR_CALIBRATE = ("output", "format", "workers", "quiet")


@command(
    OutputOptions.options_for(SIMULATION),
    SimulateOptions.options(),
    [_CALIBRATE],
    EventOptions.options(),
    TerminalOptions.options(),
    arguments=[_JOBS],
)
def simulate(calibrate: bool = False, **options: Any) -> None:
    """Simulate MapReduce jobs on a Hadoop cluster.

    It predicts their times, their counters, what limits them and what they cost. Start from an
    example, which --write saves as files to edit, or from the --profile of a real run.

    \b
    Examples:
      mrtool simulate --example wordcount --nodes 2,4,8,16
      mrtool simulate --example terasort-1tb --write sort/
      mrtool simulate sort/job.json --cluster sort/cluster.json --set uplink=8e9,40e9
    """
    if calibrate:
        _calibrate(options)
        return
    if options.get("tui") and options.get("write"):
        raise UsageError("--write simulates nothing to watch; leave out --tui")
    sweep = call("simulate", [], options, Product.DOCUMENT, has_notes=False)
    if sweep is not None and not options.get("quiet"):
        for warning in dict.fromkeys(warning for run in sweep.runs for warning in run.warnings):
            print(f"Warning: {visible(warning)}", file=sys.stderr)


def _calibrate(options: dict[str, Any]) -> None:
    for name in options:
        if name not in _FOR_CALIBRATE:
            extra = _JOBS.metavar if name == _JOBS.name else flag_of(name)
            raise UsageError(f"--calibrate only measures this machine; leave out {extra}")
    call("calibrate", [], options, Product.DOCUMENT, has_notes=False)
