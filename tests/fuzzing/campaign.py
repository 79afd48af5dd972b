"""Trying many cases on one parser."""

import random

from tests.fuzzing.targets import TARGETS


def outcomes(sandbox, target, numbers):
    """Each case's number, which is its seed, with its files and what came of them."""
    for number in numbers:
        files = TARGETS[target].make(random.Random(f"{target} {number}"))
        yield number, files, sandbox.attempt(target, files)
