"""A dataset's profile as text."""

import dataclasses

import orjson

from mrtool.dataset.summary import DatasetSummary
from mrtool.escape import visible


def profile_table(profile: DatasetSummary) -> bytes:
    width = len(f"{profile.baskets:,}")
    lines = [
        f"baskets  {profile.baskets:,}",
        f"items    {profile.items:,}",
        f"lengths  {profile.min_length:,} to {profile.max_length:,}, "
        f"median {profile.median_length:,}, mean {profile.mean_length:,.2f}",
        "commonest items",
        *(
            f"  {count:{width},}  {count / profile.baskets:7.2%}  {visible(name)}"
            for name, count in profile.commonest
        ),
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def profile_json(profile: DatasetSummary) -> bytes:
    commonest = [{"item": name, "count": count} for name, count in profile.commonest]
    text = orjson.dumps(dataclasses.asdict(profile) | {"commonest": commonest}).decode()
    return f"{visible(text)}\n".encode()
