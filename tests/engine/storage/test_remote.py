import gc
import random

import pytest

from mrtool.engine.storage.files import FileSystem
from tests.support.clusters import ON_SPARK

pytestmark = ON_SPARK  # to share the server


def test_reading_at_random_gives_the_bytes(bucket):
    generator = random.Random(0)
    content = generator.randbytes(700_000)
    with FileSystem().open(bucket.put("a b%20#.gz", content)) as file:
        assert file.size() == len(content)
        for _ in range(200):
            at = file.seek(generator.randrange(10**6)) if generator.random() < 0.2 else file.tell()
            size = generator.choice([0, 1, 5000, 90_000])
            assert file.read(size) == content[at : at + size]


def test_a_file_that_fails_half_way_never_appears(bucket):
    bucket.put("out", b"precious")

    def write():
        with FileSystem().create_atomically(bucket / "out") as file:
            file.write(b"half")
            raise KeyError

    with pytest.raises(KeyError):
        write()
    gc.collect()
    assert (bucket.files(), bucket.get("out")) == (["out"], b"precious")
