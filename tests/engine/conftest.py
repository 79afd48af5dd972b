"""Fixtures that run a test of the engine on both runners."""

import random
from collections import Counter

import pytest

from mrtool.engine import LocalRunner, Settings, SparkRunner
from tests.support.clusters import ON_SPARK


@pytest.fixture(params=["local", pytest.param("spark", marks=ON_SPARK)])
def make_runner(request):
    """Return a function that makes a runner from options. A test runs once for each kind."""
    if request.param == "spark":
        session = request.getfixturevalue("spark")
        return lambda listeners=(), **options: SparkRunner(session, listeners, **options)
    return lambda listeners=(), **options: LocalRunner(Settings.from_options(**options), listeners)


@pytest.fixture
def run(make_runner):
    """Return a function that runs one job, and returns its rows, counters and events."""

    def run(job, splits, **options):
        events = []
        with make_runner([events.append], **{"workers": 1} | options) as runner:
            events.clear()
            result = runner.run(job, splits)
            return result.table().to_pylist(), result.counters, events

    return run


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    generator = random.Random(0)
    lines = [
        " ".join(f"w{int(generator.paretovariate(0.3))}" for _ in range(generator.randint(1, 12)))
        for _ in range(8000)
    ]
    path = tmp_path_factory.mktemp("corpus") / "words.txt"
    path.write_text("\n".join(lines))
    return path, Counter(" ".join(lines).split())
