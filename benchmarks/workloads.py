"""The benchmark's inputs and questions."""

import gzip
import os
from dataclasses import dataclass, field
from pathlib import Path

import mrtool

ROOT = Path(__file__).parent.parent
WORK = ROOT / "build" / "bench"
PUBLIC_DATA = Path(os.environ.get("MRTOOL_SHARED", ROOT.parent / "shared")) / "data"
HADOOP = PUBLIC_DATA.parent / "hadoop"


@dataclass(frozen=True)
class Workload:
    name: str
    question: str
    min_count: int
    recipe: dict[str, int] = field(default_factory=dict)
    public_file: str = ""
    copies: int = 1
    confidence: str = ""
    target: str = "itemsets"
    """With `rules`, those of one consequent at 50%, which are all that PyFIM finds."""
    algorithms: tuple[str, ...] = ("hybrid",)
    rivals: tuple[str, ...] = ("pyfim.eclat", "pyfim.fpgrowth")
    """The ratio is to the fastest of these."""
    also_shown: tuple[str, ...] = ()

    def input_file(self) -> Path | None:
        """The plain text to mine, or None if it is public data that is not at hand."""
        path = WORK / f"{self.name}.dat"
        if self.recipe:
            mrtool.generate(path, **self.recipe)
            return path
        source = PUBLIC_DATA / self.public_file
        if not source.exists():
            return None
        if source.suffix != ".gz":
            return source
        path.write_bytes(gzip.decompress(source.read_bytes()) * self.copies)
        return path


LONG_BASKETS = {"baskets": 200_000, "basket_length": 50, "items": 1000, "pattern_length": 6}
SHORT_BASKETS = {"baskets": 5_000_000, "basket_length": 10, "items": 20_000, "patterns": 5000}
_OTHERS = ("rusket.eclat", "rusket.fpgrowth", "mlxtend.fpgrowth")
_LEVELS = {"algorithms": ("mrapriori", "apriori"), "rivals": ("efficient_apriori.apriori",)}

HEADLINE = [
    Workload("200K_f50", "itemsets at 0.2%", 400, LONG_BASKETS, also_shown=_OTHERS),
    Workload("5M_f10", "itemsets at 0.01%", 500, SHORT_BASKETS, also_shown=_OTHERS),
    Workload(
        "mushroom_x420", "itemsets at 10%", 341_208, public_file="fimi/mushroom.dat.gz", copies=420
    ),
    Workload(
        "retail_rules",
        "rules with one consequent at a count of 5 and 50%",
        5,
        public_file="fimi/retail.dat.gz",
        target="rules",
    ),
    *(
        Workload(
            f"{name}_{target}",
            f"{target} at {share}",
            count,
            public_file=f"fimi/{name}.dat.gz",
            target=target,
        )
        for name, target, share, count in [
            ("chess", "closed", "30%", 959),
            ("connect", "closed", "15%", 10_134),
            ("chess", "maximal", "20%", 640),
        ]
    ),
]
WORKLOADS = [
    Workload(
        "groceries",
        "rules at 0.1%, 50%",
        10,
        public_file="baskets/groceries.csv",
        confidence="0.5",
        rivals=("mlxtend.fpgrowth", "mlxtend.apriori"),
    ),
    Workload("retail", "itemsets at a count of 5", 5, public_file="fimi/retail.dat.gz"),
    Workload("chess", "itemsets at 40%", 1279, public_file="fimi/chess.dat.gz"),
    Workload("retail_levels", "itemsets at 0.2%", 177, public_file="fimi/retail.dat.gz", **_LEVELS),
    Workload(
        "mushroom_x100",
        "itemsets at 30%",
        243_720,
        public_file="fimi/mushroom.dat.gz",
        copies=100,
        **_LEVELS,
    ),
    Workload(
        "200K_f50_levels",
        "itemsets at 0.5%",
        1000,
        LONG_BASKETS,
        algorithms=("apriori",),
        rivals=("pyfim.apriori",),
    ),
]
