"""Shops in which nothing goes together, and ways to plant something that does."""

import math
import random
from itertools import accumulate


def random_shop(seed, baskets=3000, items=150, median_size=4, spread=0.8):
    """Return sets of items that are drawn by Zipf's law, in baskets of very uneven size."""
    generator = random.Random(seed)
    names = [f"i{number}" for number in range(items)]
    weights = list(accumulate(1 / (rank + 3) for rank in range(items)))
    sizes = (generator.lognormvariate(math.log(median_size), spread) for _ in range(baskets))
    return [set(generator.choices(names, cum_weights=weights, k=math.ceil(size))) for size in sizes]


def plant(shop, bundle, baskets, seed=0):
    """Add a bundle to some of the baskets, and return it as a set."""
    for basket in random.Random(f"{seed}{bundle}").sample(shop, baskets):
        basket.update(bundle)
    return set(bundle)


def shuffled(shop, seed, trades_per_basket=10):
    """Return the shop after random trades that keep every basket's size and item's count."""
    generator = random.Random(seed)
    shop = [set(basket) for basket in shop]
    for _ in range(trades_per_basket * len(shop)):
        one, other = generator.sample(range(len(shop)), 2)
        shared = shop[one] & shop[other]
        traded = sorted(shop[one] ^ shop[other])
        generator.shuffle(traded)
        kept = len(shop[one]) - len(shared)
        shop[one], shop[other] = shared.union(traded[:kept]), shared.union(traded[kept:])
    return shop


def as_lists(shop):
    return [sorted(basket) for basket in shop]


def count_of(items, shop):
    return sum(set(items) <= basket for basket in shop)


def plain_surprise(baskets, first, second, both, expected):
    """Half of the G statistic, less the log of Stirling's factor if that is over 1."""

    def cells(count):
        return count, first - count, second - count, baskets - first - second + count

    pairs = zip(cells(both), cells(expected), strict=True)
    half_g = sum(seen * math.log(seen / due) for seen, due in pairs if seen)

    def roots(*counts):
        return math.prod(math.sqrt(2 * math.pi * count) for count in counts)

    totals = roots(first, baskets - first, second, baskets - second) / roots(baskets)
    factor = totals / roots(*(cell + 1 / (2 * math.pi) for cell in cells(both)))
    return half_g - math.log(max(1, factor))
