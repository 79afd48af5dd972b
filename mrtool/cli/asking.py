"""The options with which `mine` is asked a precise question."""

from mrtool.cli.completion import WORDS
from mrtool.cli.groups import group_of

THRESHOLDS = group_of(
    "Thresholds",
    support=("SHARE", "Least share of baskets, such as 0.01 or 1%. Default: chosen for you."),
    min_count=("N", "Least number of baskets, in place of --support."),
    support_at=("SIZE=SHARE", "Another support from this many items on, such as 3=0.5%."),
    confidence=("SHARE", "Least confidence of a rule. Default: 50%."),
    max_results=("N", "Stop with an error if there are more. Default: 500 million."),
)
CHOOSING = group_of(
    "Choosing items (each is repeatable, and takes a name or a '*pattern*')",
    include=("ITEM", "A result must have this."),
    exclude=("ITEM", "A result must not have this."),
    antecedent=("ITEM", "The left side must have this."),
    consequent=("ITEM", "The right side must have this."),
    exclude_antecedent=("ITEM", "The left side must not have this."),
    exclude_consequent=("ITEM", "The right side must not have this."),
)
LENGTHS = group_of(
    "Lengths",
    min_length=("N", "Fewest items in an itemset, or in a whole rule."),
    max_length=("N", "Most items in an itemset, or in a whole rule."),
    min_antecedent=("N", "Fewest items on the left."),
    max_antecedent=("N", "Most items on the left."),
    min_consequent=("N", "Fewest items on the right."),
    max_consequent=("N", "Most items on the right."),
)
MEASURING = group_of(
    "Measuring",
    measures=("NAMES", "More columns, such as leverage,conviction; or all."),
    sort=("MEASURE", f"Best first, by one of {', '.join(WORDS['--sort'].split())}."),
    where=("CONDITION", "Keep the results for which this holds, such as 'conviction>1.5'."),
    min_lift=("NUMBER", "The same as --where 'lift>=NUMBER'."),
    non_redundant=(" ", "Drop a rule if part of its left side does as well."),
    significant=("LEVEL", "Keep rules that pass Fisher's test, corrected, at a level such as 5%."),
    holdout=("SHARE", "Keep this share of baskets aside, and measure each result on it."),
    seed=("N", "Picks the holdout, and an estimate's sample. Default: 0."),
)
