"""The options that say how a command runs. None of them changes its results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, ValueType, flag_of, option
from mrtool.options.values import SECONDS, SIZE, SWITCH, as_texts, parse_choice, path, whole_number

_RUNNING = "Running"
_RUNNERS = ("local", "spark")
_ONLY_FOR_SPARK = ("master", "spark_conf", "spark_timeout")
_MAX_TIMEOUT_SECONDS = 10**6


def _parse_runner(value: Any, flag: str) -> Any:
    if isinstance(value, str):
        return parse_choice(value, _RUNNERS, flag)
    if not type(value).__module__.startswith("pyspark."):
        raise UsageError(f"runner is {value!r}; give 'local', 'spark' or a SparkSession")
    return value


def _parse_spark_conf(values: Any, flag: str) -> tuple[tuple[str, str], ...]:
    if isinstance(values, Mapping):
        return tuple(
            (key, str(value).lower() if isinstance(value, bool) else str(value))
            for key, value in values.items()
        )
    pairs = []
    for setting in as_texts(values):
        key, equals_sign, value = setting.partition("=")
        if not equals_sign or not key.startswith("spark."):
            raise UsageError(
                f"{flag} {key} is not a setting; write it like spark.executor.memory=4g"
            )
        pairs.append((key, value))
    return tuple(pairs)


@dataclass(frozen=True)
class EngineOptions(OptionGroup):
    """How the engine may use the machine. `engine.Settings` fills in the defaults."""

    SECTION = _RUNNING

    workers: int | None = option(
        whole_number(1), "The number of processes. Default: the cores that this process may use."
    )
    memory: int | None = option(
        SIZE, "The budget for all processes, such as 256M. Default: half of the machine's memory."
    )
    scratch: str | None = option(path("DIR"), "Where temporary files go. Default: $TMPDIR.")
    split_size: int | None = option(SIZE, "The input for each map task. Default: up to 8M.")
    reducers: int | None = option(
        whole_number(1), "The number of reduce tasks. Default: one for each split, up to 16."
    )
    sort_factor: int = option(whole_number(2), "The most sorted runs to merge at once.", default=32)
    checkpoint: str | None = option(
        path("DIR"), "Keep finished tasks here, so that a killed run can carry on."
    )


@dataclass(frozen=True)
class EventOptions(OptionGroup):
    """Who is told of a run's events."""

    SECTION = _RUNNING

    events: str | None = option(path("FILE"), "Log the run's events as JSON Lines.")
    listeners: tuple[Callable[[Any], None], ...] = option(
        ValueType("FUNCTION", lambda values, flag: tuple(values), is_python_only=True),
        "Call each of these functions with every event.",
        default=(),
    )


@dataclass(frozen=True)
class RunOptions(EventOptions, EngineOptions):
    """The options of a command that runs jobs: those of the engine, of Spark and of the log."""

    profile: str | None = option(path("FILE"), "Save the run's jobs as JSON, for mrtool simulate.")
    runner: Any = option(
        ValueType("local|spark", _parse_runner, choices=_RUNNERS),
        "Where the jobs run. Default: local.",
    )
    """From Python it may also be a SparkSession."""
    master: str | None = option(
        ValueType("URL"), "Spark's master, such as spark://host:7077 or yarn."
    )
    spark_conf: tuple[tuple[str, str], ...] = option(
        ValueType("KEY=VALUE", _parse_spark_conf, is_repeatable=True),
        "A setting for Spark. Repeatable.",
        default=(),
    )
    spark_timeout: float | None = option(
        SECONDS, "How long to wait for Spark's executors. Default: 60."
    )

    @property
    def uses_spark(self) -> bool:
        """Whether the jobs run on Spark. An option that only Spark has is enough to choose it."""
        if self.runner is None:
            return any(map(self.is_set, _ONLY_FOR_SPARK))
        return bool(self.runner != "local")

    def check(self) -> None:
        if self.runner == "local":
            for name in _ONLY_FOR_SPARK:
                if self.is_set(name):
                    raise UsageError(f"{flag_of(name)} is for Spark; give --runner spark")
        if self.spark_timeout is not None and not 0 < self.spark_timeout < _MAX_TIMEOUT_SECONDS:
            raise UsageError(
                f"--spark-timeout must be above 0 and under {_MAX_TIMEOUT_SECONDS:,} seconds, "
                f"not {self.spark_timeout!r}"
            )
        if self.uses_spark and self.checkpoint:
            raise UsageError("--checkpoint is for the local runner, as Spark retries; leave it out")


@dataclass(frozen=True)
class TerminalOptions(OptionGroup):
    """What a command shows while it runs. The Python functions show nothing, and lack these."""

    SECTION = _RUNNING

    tui: bool = option(
        SWITCH, "Watch the run in the terminal, and then explore its results.", default=False
    )
    quiet: bool = option(SWITCH, "Say nothing but errors.", default=False, short_flag="-q")
