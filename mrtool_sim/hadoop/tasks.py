"""The stages of map and reduce tasks. A task has only a few, however many bytes it moves.

`dataflow` has said how many records go where. Here those become demands on processors, disks and
links. What Hadoop does at the same time is in one stage, which ends when its slowest part does.

    map:     start-up, map with all spills but the last, last spill, merge
    reduce:  start-up, a few rounds of shuffle, sort, reduce with its write to HDFS
"""

import math

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.dataflow.records import Segment, serialized_record_bytes
from mrtool_sim.dataflow.reduces import MergeWork, ReduceFlow
from mrtool_sim.hadoop.attempts import AttemptFailedError, Steps, TaskAttempt
from mrtool_sim.hadoop.hdfs import Hdfs
from mrtool_sim.hadoop.jobs import JobInProgress
from mrtool_sim.hadoop.wait_times import COPIERS, MEASURED_TIME
from mrtool_sim.hardware.resources import Demands
from mrtool_sim.hardware.topology import cpu_slowdown

_PROGRESS_AFTER_MAPPING = 0.6
_PROGRESS_BEFORE_MERGE = 0.7
_HOSTS_PER_ROUND = 4
_MAX_SHARE_PER_ROUND = 0.25
_TRIPS_PER_FETCH = 4  # A fetch takes two round trips.
_MAX_WRITE_PIPELINES = 4


class AttemptRunner:
    """This takes one attempt through its stages.

    As in Hadoop, the shuffle, the sort and the reduce are each a third of a reduce's progress.
    """

    __slots__ = ("_attempt", "_cluster", "_hdfs", "_host", "_job", "_spec", "_task")

    def __init__(
        self, job: JobInProgress, attempt: TaskAttempt, cluster: ClusterConfig, hdfs: Hdfs
    ) -> None:
        self._job = job
        self._spec = job.spec
        self._task = job.task_of(attempt)
        self._attempt = attempt
        self._host = attempt.host
        self._cluster = cluster
        self._hdfs = hdfs

    def run(self) -> Steps:
        """Run the attempt, or raise `AttemptFailedError`. Measured times replace the model's."""
        attempt = self._attempt
        task = self._task
        split = task.split
        if task.failed_attempts < len(split.failures):
            yield from attempt.run_stage(0, {}, split.failures[task.failed_attempts], MEASURED_TIME)
            raise AttemptFailedError
        if task.kind == "map" and split.seconds is not None:
            yield from attempt.run_stage(1, {}, split.seconds, MEASURED_TIME)
            return

        yield from attempt.run_stage(0, {}, self._cluster.task_start_seconds)
        flow = self._job.reduce_flow
        if flow is None:
            yield from self._map_to_hdfs()
        elif task.kind == "map":
            yield from self._map_and_spill()
        else:
            yield from self._shuffle(flow)
            if split.seconds is None:
                yield from self._sort(flow)
                yield from self._reduce(flow)
            else:
                yield from attempt.run_stage(1, {}, split.seconds, MEASURED_TIME)

    def _map_to_hdfs(self) -> Steps:
        """Run a map of a job with no reducers, which reads, maps and writes in one stage."""
        spec = self._spec
        flow = self._job.map_flow
        demands = self._input_demands()
        self._add_cpu_work(demands, flow.input_records * spec.algorithm.map_cost)
        output_bytes = flow.emitted_records * spec.map_record_bytes
        blocks = math.ceil(output_bytes / spec.block_bytes)
        self._hdfs.add_write(demands, self._host, output_bytes, blocks, spec.replication)
        yield from self._attempt.run_stage(1, demands)

    def _map_and_spill(self) -> Steps:
        spec = self._spec
        flow = self._job.map_flow
        demands = self._input_demands()
        early_spills = len(flow.spills) - 1
        map_work = flow.input_records * spec.algorithm.map_cost
        spill_work = self._add_spills(demands, self._job.spills_before_last, early_spills)
        overlapped_work = 0.0
        if self._host.machine.cpu.cores > 1:
            # While another core sorts a spill, the map goes on until the buffer is quite full.
            headroom = min(1, 1 / spec.io_sort_spill_percent - 1)
            work_during_spills = headroom * map_work * early_spills / (early_spills + 1)
            overlapped_work = min(spill_work, work_during_spills)
        self._add_cpu_work(demands, map_work + spill_work - overlapped_work)
        yield from self._attempt.run_stage(_PROGRESS_AFTER_MAPPING, demands)

        demands = {}
        spill_work = self._add_spills(demands, flow.spills[-1], 1)
        self._add_cpu_work(demands, spill_work)
        if flow.merge_read_records:
            yield from self._attempt.run_stage(_PROGRESS_BEFORE_MERGE, demands)
            yield from self._merge_spills()
        else:
            yield from self._attempt.run_stage(1, demands)

    def _merge_spills(self) -> Steps:
        flow = self._job.map_flow
        merge = MergeWork(
            merged_records=flow.merge_read_records,
            read_records=flow.merge_read_records,
            written_records=flow.merge_written_records,
            files=len(flow.spills),
        )
        combined_records = 0.0
        if self._spec.use_combiner:  # The spills have paid for combining the emitted records.
            combined_records = flow.combine_input_records - flow.emitted_records
        demands: Demands = {}
        self._add_merge(demands, merge, combined_records)
        yield from self._attempt.run_stage(1, demands)

    def _shuffle(self, flow: ReduceFlow) -> Steps:
        map_outputs = self._job.map_outputs
        maps = self._spec.maps
        fetched = 0
        while fetched < maps:
            while milestone := map_outputs.next_milestone(fetched):
                yield milestone
            outputs = min(map_outputs.available - fetched, math.ceil(_MAX_SHARE_PER_ROUND * maps))
            fetched += outputs
            share = outputs / maps
            demands: Demands = {}
            copier_seconds = self._add_fetches(demands, flow, outputs, share)
            self._add_merge(demands, flow.shuffle, flow.combine_input_records, share)
            self._add_cpu_work(demands, self._codec_work(share * flow.shuffled_records))
            yield from self._attempt.run_stage(fetched / maps / 3, demands, copier_seconds, COPIERS)
        self._attempt.shuffled = self._attempt.env.now

    def _sort(self, flow: ReduceFlow) -> Steps:
        demands: Demands = {}
        self._add_merge(demands, flow.sort, combined_records=0)
        yield from self._attempt.run_stage(2 / 3, demands)
        self._attempt.sorted = self._attempt.env.now

    def _reduce(self, flow: ReduceFlow) -> Steps:
        """Run the final pass in a few equal stages, each of which writes to other replicas."""
        job = self._job
        spec = self._spec
        host = self._host
        blocks = math.ceil(flow.output_bytes / spec.block_bytes)
        stages = max(1, min(blocks, _MAX_WRITE_PIPELINES)) if spec.replication > 1 else 1
        read_bytes = flow.final_read_records * job.stored_record_bytes * job.uncached_share(host)
        work = flow.input_records * spec.algorithm.reduce_cost
        work += self._codec_work(flow.final_read_records)
        for stage in range(1, stages + 1):
            demands: Demands = {}
            host.add_disk_io(demands, read_bytes=read_bytes / stages)
            self._add_cpu_work(demands, work / stages)
            self._hdfs.add_write(
                demands, host, flow.output_bytes / stages, blocks / stages, spec.replication
            )
            yield from self._attempt.run_stage((2 + stage / stages) / 3, demands)

    def _input_demands(self) -> Demands:
        """Return the demands of reading a map's split. With no live replica, the attempt fails."""
        source = self._hdfs.nearest_replica(self._host, self._task.replicas)
        if source is None:
            raise AttemptFailedError
        input_bytes = self._job.map_flow.input_bytes
        blocks = math.ceil(input_bytes / self._spec.block_bytes)
        demands: Demands = {}
        source.add_disk_io(demands, read_bytes=input_bytes, seeks=blocks)
        source.add_transfer(demands, self._host, input_bytes)
        return demands

    def _add_spills(self, demands: Demands, spilled: Segment, files: int) -> float:
        """Add the writing of some spills. Their work on the processor is returned, not added."""
        costs = self._spec.algorithm
        uncached = self._job.uncached_share(self._host)
        written_bytes = spilled.records * self._job.stored_record_bytes * uncached
        self._host.add_disk_io(demands, written_bytes=written_bytes, seeks=files * uncached)
        cost_per_record = costs.sort_cost
        if self._spec.use_combiner:
            cost_per_record += costs.combine_cost
        return spilled.raw_records * cost_per_record + self._codec_work(spilled.records)

    def _add_fetches(self, demands: Demands, flow: ReduceFlow, outputs: int, share: float) -> float:
        """Add one round of copying, from so many maps, which are a `share` of them all.

        Return the seconds for which each copier thread waits on seeks and round trips.
        """
        job = self._job
        fetches = share * flow.segments
        size_bytes = share * flow.shuffled_bytes
        seconds_per_fetch = 0.0
        for source, source_share in job.map_outputs.choose_sources(outputs, _HOSTS_PER_ROUND):
            from_disk = job.uncached_share(source) * source_share
            source.add_transfer(demands, self._host, size_bytes * source_share)
            source.add_disk_io(
                demands, read_bytes=size_bytes * from_disk, seeks=fetches * from_disk
            )
            milliseconds = source.machine.hard_disk.seek_time * from_disk
            if source is not self._host:
                milliseconds += _TRIPS_PER_FETCH * self._cluster.prop_delay * source_share
            seconds_per_fetch += milliseconds / 1000
        return seconds_per_fetch * fetches / self._spec.map_reduce_parallel_copies

    def _add_merge(
        self, demands: Demands, merge: MergeWork, combined_records: float, share: float = 1
    ) -> None:
        """Add a share of some merging, and of the combining that goes with it."""
        costs = self._spec.algorithm
        on_disk = share * self._job.uncached_share(self._host)
        bytes_per_record = on_disk * self._job.stored_record_bytes
        self._host.add_disk_io(
            demands,
            read_bytes=merge.read_records * bytes_per_record,
            written_bytes=merge.written_records * bytes_per_record,
            seeks=merge.files * on_disk,
        )
        work = merge.merged_records * costs.merge_cost + combined_records * costs.combine_cost
        work += self._codec_work(merge.read_records + merge.written_records)
        self._add_cpu_work(demands, share * work)

    def _add_cpu_work(self, demands: Demands, work: float) -> None:
        # Costs that were measured on busy cores already include a slowdown, which the simulated
        # processor would otherwise apply a second time.
        measured_slowdown = cpu_slowdown(self._host.machine.cpu, self._spec.measured_tasks_at_once)
        self._host.add_cpu_work(demands, work * self._task.split.weight / (1 + measured_slowdown))

    def _codec_work(self, records: float) -> float:
        """Return the work of compressing or decompressing intermediate records."""
        spec = self._spec
        if not spec.use_compression:
            return 0
        return records * serialized_record_bytes(spec) * spec.algorithm.compress_cost
