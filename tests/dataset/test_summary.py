import json


def test_the_summary(cli):
    done = cli("init", "-", "-o", "shop", "--format", "json", stdin=b"a b c d\nb\nb a\n")
    assert json.loads(done.stdout) == {
        "baskets": 3,
        "items": 4,
        "min_length": 1,
        "median_length": 2,
        "mean_length": 7 / 3,
        "max_length": 4,
        "commonest": [{"item": i, "count": n} for i, n in zip("bacd", [3, 2, 1, 1], strict=True)],
    }
    assert b"1 to 4, median 2, mean 2.33" in cli("init", "shop", "-o", "copy").stdout
