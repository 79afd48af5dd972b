"""A job's file: that of the thesis's Figure 3-14. What is left out has Hadoop's default."""

import math
import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from mrtool_sim.config.fields import (
    MAX_AMOUNT,
    Amount,
    ConfigModel,
    Count,
    Duration,
    PositiveAmount,
    PositiveCount,
    PositiveShare,
    Share,
)

MAX_TASKS = 2_000_000
MIB = 1 << 20
_BYTES_PER_UNIT = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def _parse_heap_mib(value: Any) -> Any:
    """Turn Java's `-Xmx200m` into mebibytes. Anything else is left for pydantic to judge."""
    if not isinstance(value, str):
        return value
    match = re.search(r"Xmx(\d+)([kmg]?)", value, re.IGNORECASE)
    if match is None:
        return value
    return int(match[1]) * _BYTES_PER_UNIT[match[2].lower()] / MIB


def _parse_version(value: Any) -> Any:
    """Return the version whose rules apply: 1.x has those of 0.20, and 2.x those of 3."""
    match = re.fullmatch(r"(0\.20?|1|2|3)(\.[\w.-]+)?", str(value))
    if match is None:
        return value
    return "3" if match[1] in ("2", "3") else "0.20"


_HeapMib = Annotated[PositiveAmount, BeforeValidator(_parse_heap_mib)]
_Version = Annotated[Literal["0.20", "3", "mrtool"], BeforeValidator(_parse_version)]


class InputConfig(ConfigModel):
    """A job's whole input has `size` bytes. The hosts in `replica`, if any, hold all of it."""

    name: str | None = None
    size: Amount
    records: Amount
    replica: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_record_size(self) -> Self:
        if self.records and self.size / self.records > MAX_AMOUNT:
            raise ValueError(f"a record would have over {MAX_AMOUNT:g} bytes; raise records")
        return self


class SplitConfig(ConfigModel):
    """This says how one task differs from the rest."""

    weight: Amount = 1
    """The task's work on the processor is multiplied by this."""
    replica: list[str] = Field(default_factory=list)
    seconds: Duration | None = None
    """This measured time replaces the model's, for a whole map or a reduce after its shuffle."""
    failures: list[Duration] = Field(default_factory=list)
    """The task's first attempts fail, each after so many seconds."""


class AlgorithmConfig(ConfigModel):
    """This says what the job's own code costs, and what it emits.

    A cost is units of work for a record, or for a byte in `compress_cost`. `map_records` and
    `reduce_records` are records out for each record in. Record sizes are bytes.
    """

    IGNORED_KEYS: ClassVar[tuple[str, ...]] = ("combineRecords", "combineOutAvRecordSize")
    map_cost: Amount = 1000
    map_records: Amount = 1
    map_out_av_record_size: Amount | None = None
    combine_cost: Amount = 0
    combine_groups: Annotated[Amount, Field(ge=1)] | None = None
    """The maps emit this many distinct keys."""
    reduce_cost: Amount = 1000
    reduce_records: Amount = 1
    reduce_out_av_record_size: Amount | None = None
    sort_cost: Amount = 0
    merge_cost: Amount = 0
    compress_cost: Amount = 0
    compression_ratio: PositiveShare = 0.5


class JobConfig(ConfigModel):
    """This describes one job. A scheduler may read it, as the job's `spec`."""

    job_name: str | None = None
    hadoop_version: _Version = "0.20"
    """The version "mrtool" stands for mrtool's own engine, whose maps never merge their spills."""
    data: InputConfig
    algorithm: AlgorithmConfig = AlgorithmConfig()
    number_of_mappers: PositiveCount | None = None
    number_of_reducers: Count = 1
    input_splits: list[SplitConfig] = Field(default_factory=list)
    output_splits: list[SplitConfig] = Field(default_factory=list)
    block_size: PositiveAmount | None = None
    replication: Annotated[PositiveCount, Field(le=512)] = 3
    input_replication: Annotated[PositiveCount, Field(le=512)] | None = None

    # These are Hadoop's settings for the sort and the shuffle. A "percent" is from 0 to 1.
    use_combiner: bool = False
    reduce_side_combine: bool | None = None
    min_spills_for_combine: PositiveCount = 3
    use_compression: bool = False
    io_sort_factor: Annotated[PositiveCount, Field(ge=2)] = 10
    io_sort_mb: PositiveAmount = 100
    io_sort_record_percent: Annotated[PositiveShare, Field(lt=1)] = 0.05
    io_sort_spill_percent: PositiveShare = 0.8
    mapred_child_java_opts: _HeapMib = 200
    reduce_java_opts: _HeapMib | None = None
    memory_limit: PositiveAmount | None = None
    mapred_inmem_merge_threshold: Count = 1000
    mapred_job_reduce_input_buffer_percent: Share = 0
    mapred_job_shuffle_input_buffer_percent: Share = 0.7
    mapred_job_shuffle_merge_percent: Share = 0.66
    shuffle_memory_limit_percent: Share = 0.25
    map_reduce_parallel_copies: PositiveCount = 5

    # These say when the job and its tasks may run, and what a real run of it took.
    map_tasks_max: PositiveCount | None = None
    reduce_tasks_max: PositiveCount | None = None
    slow_start: Share = 0.05
    speculation: bool = True
    max_attempts: Annotated[PositiveCount, Field(le=100)] = 4
    submit_time: Duration = 0
    after: list[str] = Field(default_factory=list)
    weight: PositiveAmount = 1
    setup_seconds: Duration | None = None
    cleanup_seconds: Duration | None = None
    driver_seconds: Duration = 0
    measured_seconds: Duration | None = None
    measured_tasks_at_once: PositiveCount = 1

    @property
    def is_old(self) -> bool:
        """Tell whether the job follows the rules of Hadoop 0.20."""
        return self.hadoop_version == "0.20"

    @property
    def is_mrtool(self) -> bool:
        """Tell whether the job follows the rules of mrtool's own engine."""
        return self.hadoop_version == "mrtool"

    @property
    def block_bytes(self) -> float:
        """Return the size of an HDFS block."""
        if self.block_size is not None:
            return self.block_size
        return 64 * MIB if self.is_old else 128 * MIB

    @property
    def maps(self) -> int:
        """Return the number of map tasks: as given, or else one for each split or block."""
        if self.number_of_mappers is not None:
            return self.number_of_mappers
        if self.input_splits:
            return len(self.input_splits)
        return max(1, math.ceil(self.data.size / self.block_bytes))

    @property
    def map_record_bytes(self) -> float:
        """Return the size of a record that a map emits, by default that of an input record."""
        if self.algorithm.map_out_av_record_size is not None:
            return self.algorithm.map_out_av_record_size
        return self.data.size / self.data.records if self.data.records else 0

    @model_validator(mode="after")
    def _check_tasks_and_combiner(self) -> Self:
        if self.maps + self.number_of_reducers > MAX_TASKS:
            raise ValueError(f"it has over {MAX_TASKS:,} tasks, which is the limit; give fewer")
        if self.use_combiner and self.algorithm.combine_groups is None:
            raise ValueError("useCombiner needs algorithm.combineGroups; give the distinct keys")
        return self
