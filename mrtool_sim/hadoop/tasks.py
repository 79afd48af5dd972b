"""The stages of maps and of reduces. There are a few for each task, however many its bytes."""

import math

from mrtool_sim.config.cluster import ClusterConfig
from mrtool_sim.dataflow.records import Segment, framed_bytes
from mrtool_sim.dataflow.reduces import Pass, ReduceFlow
from mrtool_sim.hadoop.attempts import AttemptFailedError, Steps, TaskAttempt
from mrtool_sim.hadoop.hdfs import Hdfs
from mrtool_sim.hardware.resources import Demands

MEASURED, COPIERS = "measured time", "copiers"
_SOURCES = 4
_LARGEST_ROUND = 0.25
_MOST_PIPELINES = 4


def run_task(attempt: TaskAttempt, cluster: ClusterConfig, files: Hdfs) -> Steps:
    task, split = attempt.task, attempt.task.split
    if task.failures < len(split.failures):
        yield from attempt.work(0, {}, split.failures[task.failures], MEASURED)
        raise AttemptFailedError
    if task.kind == "map" and split.seconds is not None:
        yield from attempt.work(1, {}, split.seconds, MEASURED)
        return
    yield from attempt.work(0, {}, cluster.task_start_seconds)
    if task.kind == "map":
        yield from _map(attempt, files)
        return
    assert attempt.job.reduce_flow
    yield from _shuffle(attempt, attempt.job.reduce_flow, cluster)
    attempt.shuffled = attempt.env.now
    if split.seconds is None:
        yield from _sort_and_reduce(attempt, attempt.job.reduce_flow, files)
    else:
        yield from attempt.work(1, {}, split.seconds, MEASURED)


def _map(attempt: TaskAttempt, files: Hdfs) -> Steps:
    """Reading, mapping and all spills but the last overlap. The last spill and the merge follow."""
    job, host = attempt.job, attempt.host
    spec, flow, source = job.spec, job.map_flow, files.nearest(host, attempt.task.replicas)
    if source is None:
        raise AttemptFailedError
    demands: Demands = {}
    source.store(demands, flow.input_bytes, 0, math.ceil(flow.input_bytes / spec.block_bytes))
    source.send(demands, host, flow.input_bytes)
    mapping = flow.input_records * spec.algorithm.map_cost
    if not spec.number_of_reducers:
        attempt.compute(demands, mapping)
        size_bytes = flow.emitted * spec.map_record_bytes
        files.write(
            demands, host, size_bytes, math.ceil(size_bytes / spec.block_bytes), spec.replication
        )
        yield from attempt.work(1, demands)
        return
    last, early = flow.spills[-1], len(flow.spills) - 1
    spilling = _spill(attempt, demands, job.early_spills, early)
    # While a spill is sorted, the map can go on until the rest of the buffer is full.
    room = min(1, 1 / spec.io_sort_spill_percent - 1) * (host.machine.cpu.cores > 1)
    attempt.compute(
        demands, mapping + spilling - min(spilling, room * mapping * early / (early + 1))
    )
    yield from attempt.work(0.6, demands)
    demands = {}
    attempt.compute(demands, _spill(attempt, demands, last, 1))
    yield from attempt.work(0.7 if flow.merge_read else 1, demands)
    if flow.merge_read:
        demands = {}
        merge = Pass(flow.merge_read, flow.merge_read, flow.merge_written, len(flow.spills))
        _merge(attempt, demands, merge, 1, flow.combine_input - flow.emitted * spec.use_combiner)
        yield from attempt.work(1, demands)


def _spill(attempt: TaskAttempt, demands: Demands, run: Segment, files: int) -> float:
    """Add the writing of some spills, and return their work on the processor."""
    job, host = attempt.job, attempt.host
    costs, share = job.spec.algorithm, job.disk_share(host)
    host.store(demands, 0, run.records * job.record_bytes * share, files * share)
    sorting = run.raw * (costs.sort_cost + costs.combine_cost * job.spec.use_combiner)
    return sorting + _coding(attempt, run.records)


def _coding(attempt: TaskAttempt, records: float) -> float:
    """The work of compressing or decompressing."""
    spec = attempt.job.spec
    return (
        records * framed_bytes(spec) * spec.algorithm.compress_cost if spec.use_compression else 0
    )


def _merge(
    attempt: TaskAttempt, demands: Demands, merge: Pass, share: float, combined: float
) -> None:
    job, host = attempt.job, attempt.host
    costs, on_disk = job.spec.algorithm, share * job.disk_share(host)
    size_bytes = on_disk * job.record_bytes
    host.store(demands, merge.read * size_bytes, merge.written * size_bytes, merge.files * on_disk)
    work = merge.merged * costs.merge_cost + combined * costs.combine_cost
    attempt.compute(demands, share * (work + _coding(attempt, merge.read + merge.written)))


def _shuffle(attempt: TaskAttempt, flow: ReduceFlow, cluster: ClusterConfig) -> Steps:
    job, host = attempt.job, attempt.host
    maps, outputs, fetched = len(job.queues["map"].tasks), job.outputs, 0
    copiers = job.spec.map_reduce_parallel_copies
    while fetched < maps:
        while event := outputs.next_round(fetched):
            yield event
        count = min(outputs.available - fetched, math.ceil(_LARGEST_ROUND * maps))
        fetched, share = fetched + count, count / maps
        fetches, size_bytes = share * flow.segments, share * flow.shuffled_bytes
        demands: Demands = {}
        latency = 0.0
        for source, part in outputs.sources(count, _SOURCES):
            on_disk = job.disk_share(source) * part
            source.send(demands, host, size_bytes * part)
            seek = source.machine.hard_disk.seek_time * on_disk
            latency += (seek + 4 * cluster.prop_delay * part * (source is not host)) / 1000
            source.store(demands, size_bytes * on_disk, 0, fetches * on_disk)
        _merge(attempt, demands, flow.shuffle, share, flow.combine_input)
        attempt.compute(demands, _coding(attempt, share * flow.shuffled))
        yield from attempt.work(fetched / maps / 3, demands, latency * fetches / copiers, COPIERS)


def _sort_and_reduce(attempt: TaskAttempt, flow: ReduceFlow, files: Hdfs) -> Steps:
    job, host, spec = attempt.job, attempt.host, attempt.job.spec
    demands: Demands = {}
    _merge(attempt, demands, flow.sort, 1, 0)
    yield from attempt.work(2 / 3, demands)
    attempt.sorted = attempt.env.now
    blocks = math.ceil(flow.output_bytes / spec.block_bytes)
    steps = max(1, min(blocks, _MOST_PIPELINES)) if spec.replication > 1 else 1
    for step in range(1, steps + 1):
        demands = {}
        host.store(demands, flow.last_read * job.record_bytes * job.disk_share(host) / steps, 0, 0)
        work = flow.input_records * spec.algorithm.reduce_cost + _coding(attempt, flow.last_read)
        attempt.compute(demands, work / steps)
        files.write(demands, host, flow.output_bytes / steps, blocks / steps, spec.replication)
        yield from attempt.work((2 + step / steps) / 3, demands)
