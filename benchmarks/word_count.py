"""The manual's word count beside `tr | sort | uniq -c`, with the same memory."""

import os
import re
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.timing import timed
from benchmarks.workloads import ROOT, WORK

MEMORY = "256M"
TEXT_BYTES = 10**9
VOCABULARY = 1_000_000
WRITE_COUNTS = """
import sys
with LocalRunner(Settings.from_options(memory=sys.argv[2])) as runner:
    for batch in runner.stream(WordCount(), text_splits(sys.argv[1])):
        counts = pc.binary_join_element_wise(
            batch["count"].cast(pa.large_string()), batch["word"], pa.scalar(" ", pa.large_string())
        )
        print("\\n".join(counts.to_pylist()))
"""


def write_text(path):
    """Lines of 12 words by Zipf's law, the commoner words shorter, as in a language."""
    generator = np.random.default_rng(0)
    lengths = 2 + np.log10(np.arange(1, VOCABULARY + 1)).astype(int)
    lengths += generator.integers(0, 4, VOCABULARY)
    letters = generator.integers(97, 123, (VOCABULARY, 12), np.uint8)
    words = pa.array([bytes(row[:length]) for row, length in zip(letters, lengths, strict=True)])
    with open(path, "wb") as file:
        while file.tell() < TEXT_BYTES:
            ranks = (VOCABULARY ** generator.random(12 * 10**5)).astype(int) - 1
            lines = pa.ListArray.from_arrays(np.arange(0, len(ranks) + 1, 12), words.take(ranks))
            file.write(b"\n".join([*pc.binary_join(lines, b" ").to_pylist(), b""]))


def run(options):
    path = WORK / "words.txt"
    write_text(path)
    example = re.search(
        r"```python\n(.*?)\nwith ", (ROOT / "docs/reference/engine.md").read_text(), re.S
    )[1]
    ours, counted = timed([sys.executable, "-c", example + WRITE_COUNTS, path, MEMORY])
    pipeline = f"tr -s ' ' '\\n' < \"$0\" | sort -S {MEMORY} | uniq -c"
    theirs, expected = timed(["sh", "-c", pipeline, path], env=os.environ | {"LC_ALL": "C"})
    path.unlink()
    answers = [sorted(map(bytes.split, one.stdout.splitlines())) for one in (counted, expected)]
    agree = answers[0] == answers[1]
    print(f"\nword count of 1 GB in {MEMORY}: {len(answers[0]):,} distinct words")
    print(f"  {'mrtool.engine':18}{ours:7.2f} s")
    print(f"  {'tr | sort | uniq':18}{theirs:7.2f} s {theirs / ours:6.1f}x  ", end="")
    print("agrees" if agree else "DISAGREES", flush=True)
    return agree
