"""The options of `generate`."""

from dataclasses import dataclass

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, ValueType, option
from mrtool.options.values import whole_number

_MAX_ITEMS = 100_000_000
_MAX_MEAN_LENGTH = 100_000
_MEAN = ValueType("MEAN", word_type=float)


@dataclass(frozen=True)
class GenerateOptions(OptionGroup):
    """The parameters of Agrawal and Srikant's generator, with the paper's symbols in the help."""

    baskets: int = option(whole_number(1), "The number of baskets (Tn).", default=100_000)
    basket_length: float = option(_MEAN, "The mean number of items in a basket (Ts).", default=10)
    items: int = option(whole_number(1), "The number of items (N).", default=1000)
    patterns: int = option(
        whole_number(1), "The number of patterns that baskets are made of (L).", default=2000
    )
    pattern_length: float = option(_MEAN, "The mean number of items in a pattern (P).", default=4)
    seed: int = option(whole_number(0), "The same seed gives the same file.", default=0)

    def check(self) -> None:
        longest = min(self.items, _MAX_MEAN_LENGTH)
        lengths = {"--basket-length": self.basket_length, "--pattern-length": self.pattern_length}
        for flag, length in lengths.items():
            if not 1 <= length <= longest:
                raise UsageError(
                    f"{flag} must be from 1 to {longest:,}, with {self.items:,} items, "
                    f"not {length:g}"
                )
        if max(self.items, self.patterns * self.pattern_length) > _MAX_ITEMS or self.seed >= 2**63:
            raise UsageError(
                f"--items, and --patterns times --pattern-length, can be {_MAX_ITEMS:,} at most, "
                "and --seed must be under 2^63"
            )
