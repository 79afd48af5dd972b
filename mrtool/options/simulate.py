"""The options of `simulate`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, ValueType, option
from mrtool.options.values import (
    SECONDS,
    SIZE,
    SWITCH,
    as_texts,
    join_choices,
    path,
    path_or_object,
    whole_number,
)

EXAMPLE_NAMES = ("wordcount", "terasort-500gb", "terasort-1tb", "terasort-100tb", "terasort-1pb")
"""The keys of `mrtool_sim.EXAMPLES`, which takes too long to import for the help."""
_WHAT_IF = "What if. Values with commas make a sweep"


def _parse_overrides(values: Any, flag: str) -> tuple[tuple[str, Any], ...]:
    if isinstance(values, Mapping):
        return tuple(values.items())
    return tuple(text.partition("=")[::2] for text in as_texts(values))


@dataclass(frozen=True)
class SimulateOptions(OptionGroup):
    """What to simulate. From Python, `nodes`, `scale` and `price` may be numbers or lists."""

    SECTION = "What to simulate"

    cluster: Any = option(path_or_object("FILE"), "The cluster, as JSON.")
    example: str | None = option(
        ValueType("NAME", choices=EXAMPLE_NAMES), f"{join_choices(EXAMPLE_NAMES)}."
    )
    rumen: str | None = option(path("FILE"), "Replay a job history in Rumen's JSON.")
    topology: str | None = option(
        path("FILE"), "The history's racks and hosts, as Rumen writes them."
    )
    nodes: Any = option(
        ValueType("VALUES"), "The number of nodes, such as 8 or 2,4,8.", section=_WHAT_IF
    )
    scale: Any = option(ValueType("VALUES"), "Multiply the input by this.", section=_WHAT_IF)
    set: tuple[tuple[str, Any], ...] = option(
        ValueType("KEY=VALUES", _parse_overrides, is_repeatable=True),
        "Change any setting, such as ioSortMb=100,200. Repeatable.",
        default=(),
        section=_WHAT_IF,
    )
    price: Any = option(ValueType("PRICE"), "The price of a node for an hour.", section=_WHAT_IF)
    workers: int | None = option(
        whole_number(1), "The map slots and reduce slots of each machine.", section=_WHAT_IF
    )
    memory: int | None = option(
        SIZE, "The memory budget, for jobs from --profile.", section=_WHAT_IF
    )
    chain: bool = option(SWITCH, "Run the jobs one after another.", default=False)
    seed: int = option(whole_number(0), "Seeds placement, heartbeats and faults.", default=0)
    max_seconds: float | None = option(
        SECONDS, "Exit with status 3 if the jobs take longer.", section=""
    )
    timeline: str | None = option(
        path("FILE"), "Also write a row for each attempt at a task.", section=""
    )
    write: str | None = option(
        path("DIR"), "Only save cluster.json and job.json in this folder, to be edited."
    )

    def check(self) -> None:
        if self.example is not None and self.rumen is not None:
            raise UsageError("--example and --rumen each give the jobs; choose one")
        if self.topology is not None and self.rumen is None:
            raise UsageError("--topology goes with --rumen; for other jobs give --cluster")
