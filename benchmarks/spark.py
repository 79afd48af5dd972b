"""The Spark runner beside MLlib's FPGrowth, in one warm session."""

import re
import statistics
import threading
import time
from collections import Counter

import mrtool
from benchmarks.mining import REPEATED_SECONDS, our_answer
from benchmarks.workloads import LONG_BASKETS, WORK, Workload
from mrtool.engine.runners.spark.session import SessionRequest, session_for
from mrtool.engine.settings import available_memory_bytes
from mrtool.sizes import MIB

# A task of MLlib's that is cancelled keeps its core, so the slow workload comes last.
LIMIT_SECONDS, WARMING = 120, 20
WORKLOADS = [
    Workload("retail", "itemsets at a count of 5", 5, public_file="fimi/retail.dat.gz"),
    Workload("200K_f50", "itemsets at 0.5%", 1000, LONG_BASKETS),
]


def ours(session, path, min_count):
    """From the text to a file of all itemsets."""
    started, output = time.perf_counter(), WORK / "ours.fimi"
    mrtool.mine(path, min_count=min_count, target="itemsets", runner=session, output=output)
    return time.perf_counter() - started, output


def mllib(session, path, min_count):
    """From cached baskets of integers, to how many itemsets have each size and count."""
    from pyspark.ml.fpm import FPGrowth

    items = "array_distinct(cast(split(trim(value), ' ') as array<int>)) as items"
    partitions = 4 * session.sparkContext.defaultParallelism
    baskets = session.read.text(str(path)).selectExpr(items).repartition(partitions).cache()
    support = (min_count - 0.5) / baskets.count()
    started = time.perf_counter()
    itemsets = FPGrowth(minSupport=support).fit(baskets).freqItemsets
    rows = itemsets.selectExpr("size(items) as size", "freq").groupBy("size", "freq").count()
    limit = threading.Timer(LIMIT_SECONDS, session.sparkContext.cancelAllJobs)
    limit.start()
    try:
        spectrum = Counter({(size, count): many for size, count, many in rows.collect()})
    except Exception:
        if time.perf_counter() - started < LIMIT_SECONDS:
            raise
        return LIMIT_SECONDS, None
    finally:
        limit.cancel()
    return time.perf_counter() - started, spectrum


def run(options):
    conf = {
        "spark.driver.memory": f"{available_memory_bytes() // 2 // MIB}m",
        "spark.driver.extraJavaOptions": "-Xss64m",  # MLlib's trees are recursive
    }
    agree = True
    with session_for(SessionRequest(conf=conf)) as session:
        for workload in (one for one in WORKLOADS if re.search(options.only, one.name)):
            if not (path := workload.input_file()):
                print(f"\n{workload.name} on Spark: skipped, as its data is not at hand")
                continue
            count = WARMING * workload.min_count
            warm = ours(session, path, count)[1]
            agrees = our_answer(workload, warm) == mllib(session, path, count)[1]
            times, answers = {ours: [], mllib: []}, {}
            for contender, seconds in times.items():
                while len(seconds) < options.repeats and max(seconds, default=0) < REPEATED_SECONDS:
                    elapsed, answers[contender] = contender(session, path, workload.min_count)
                    seconds.append(elapsed)
            own, theirs = map(statistics.median, times.values())
            found = our_answer(workload, answers[ours])
            over = "over " if answers[mllib] is None else ""
            agrees &= answers[mllib] in (None, found)
            print(f"\n{workload.name} on Spark, {workload.question}: {found.total():,} results")
            print(f"  mrtool {own:.2f} s, MLlib's FPGrowth {over}{theirs:.2f} s", end=": ")
            print(f"{over}{theirs / own:.1f}x" if agrees else "they DISAGREE", flush=True)
            agree &= agrees
    return agree
