"""A job: the thesis's Figure 3-14. Settings that are left out have Hadoop's defaults."""

import math
import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from mrtool_sim.config.fields import LARGEST, Amount, Count, Part, Rate, Seconds, Share, Spec, Whole

MOST_TASKS = 2_000_000
MIB = 1 << 20


def _heap_mib(value: Any) -> Any:
    found = re.search(r"Xmx(\d+)([kmg]?)", value, re.I) if isinstance(value, str) else None
    return int(found[1]) * 1024 ** " kmg".index(found[2].lower() or " ") / MIB if found else value


def _version(value: Any) -> Any:
    """1.x has the rules of 0.20, and 2.x those of 3."""
    found = re.fullmatch(r"(0\.20?|1|2|3)(\.[\w.-]+)?", str(value))
    return ("3" if found[1] in "23" else "0.20") if found else value


_Heap = Annotated[Rate, BeforeValidator(_heap_mib)]
Version = Annotated[Literal["0.20", "3", "mrtool"], BeforeValidator(_version)]


class Data(Spec):
    name: str | None = None
    size: Amount
    records: Amount
    replica: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.records and self.size / self.records > LARGEST:
            raise ValueError(f"a record would have over {LARGEST:g} bytes; raise records")
        return self


class SplitConfig(Spec):
    """How one task differs from the rest."""

    weight: Amount = 1
    """Multiplies its work on the processor."""
    replica: list[str] = Field(default_factory=list)
    seconds: Seconds | None = None
    """A measured time in place of the model's: a whole map, or a reduce after its shuffle."""
    failures: list[Seconds] = Field(default_factory=list)
    """How long each of its failed attempts lasts."""


class Algorithm(Spec):
    IGNORED: ClassVar[tuple[str, ...]] = ("combineRecords", "combineOutAvRecordSize")
    map_cost: Amount = 1000
    map_records: Amount = 1
    map_out_av_record_size: Amount | None = None
    combine_cost: Amount = 0
    combine_groups: Annotated[Amount, Field(ge=1)] | None = None
    reduce_cost: Amount = 1000
    reduce_records: Amount = 1
    reduce_out_av_record_size: Amount | None = None
    sort_cost: Amount = 0
    merge_cost: Amount = 0
    compress_cost: Amount = 0
    compression_ratio: Part = 0.5


class JobConfig(Spec):
    job_name: str | None = None
    hadoop_version: Version = "0.20"
    data: Data
    algorithm: Algorithm = Algorithm()
    number_of_mappers: Count | None = None
    number_of_reducers: Whole = 1
    input_splits: list[SplitConfig] = Field(default_factory=list)
    output_splits: list[SplitConfig] = Field(default_factory=list)
    block_size: Rate | None = None
    replication: Annotated[Count, Field(le=512)] = 3
    input_replication: Annotated[Count, Field(le=512)] | None = None

    use_combiner: bool = False
    reduce_side_combine: bool | None = None
    min_spills_for_combine: Count = 3
    use_compression: bool = False
    io_sort_factor: Annotated[Count, Field(ge=2)] = 10
    io_sort_mb: Rate = 100
    io_sort_record_percent: Annotated[Part, Field(lt=1)] = 0.05
    io_sort_spill_percent: Part = 0.8
    mapred_child_java_opts: _Heap = 200
    reduce_java_opts: _Heap | None = None
    memory_limit: Rate | None = None
    mapred_inmem_merge_threshold: Whole = 1000
    mapred_job_reduce_input_buffer_percent: Share = 0
    mapred_job_shuffle_input_buffer_percent: Share = 0.7
    mapred_job_shuffle_merge_percent: Share = 0.66
    shuffle_memory_limit_percent: Share = 0.25
    map_reduce_parallel_copies: Count = 5

    map_tasks_max: Count | None = None
    reduce_tasks_max: Count | None = None
    slow_start: Share = 0.05
    speculation: bool = True
    max_attempts: Annotated[Count, Field(le=100)] = 4
    submit_time: Seconds = 0
    after: list[str] = Field(default_factory=list)
    weight: Rate = 1
    setup_seconds: Seconds | None = None
    cleanup_seconds: Seconds | None = None
    driver_seconds: Seconds = 0
    measured_seconds: Seconds | None = None
    measured_tasks_at_once: Count = 1

    @property
    def is_old(self) -> bool:
        return self.hadoop_version == "0.20"

    @property
    def block_bytes(self) -> float:
        return self.block_size or (64 if self.is_old else 128) * MIB

    @property
    def maps(self) -> int:
        blocks = math.ceil(self.data.size / self.block_bytes)
        return self.number_of_mappers or len(self.input_splits) or max(1, blocks)

    @property
    def map_record_bytes(self) -> float:
        usual = self.data.size / self.data.records if self.data.records else 0
        size = self.algorithm.map_out_av_record_size
        return usual if size is None else size

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.maps + self.number_of_reducers > MOST_TASKS:
            raise ValueError(f"it has over {MOST_TASKS:,} tasks, which is the limit; give fewer")
        if self.use_combiner and self.algorithm.combine_groups is None:
            raise ValueError("useCombiner needs algorithm.combineGroups; give the distinct keys")
        return self
