"""What each job is doing, in a user's words."""

_ACTIVITIES = {
    "unpack": "Unpacking",
    "convert": "Converting",
    "survey": "Checking columns",
    "parse": "Reading",
    "join": "Joining order lines",
    "group": "Joining order lines",
    "order": "Ordering baskets",
    "filter": "Selecting rows",
    "locate": "Finding a fault",
    "cut": "Discretizing numbers",
    "itemize": "Making items",
    "deduplicate": "Merging items",
    "rank": "Indexing",
    "project": "Searching item by item",
    "singles": "Counting lone items",
    "pairs": "Testing pairs",
    "candidates": "Counting longer rules",
    "histories": "Ordering customers' baskets",
    "follow": "Pairing baskets",
    "repeats": "Counting repeats",
    "neighbours": "Sorting pairs",
    "sequences": "Testing sequences",
    "initialize": "Numbering baskets",
    "to_items": "Counting level",
    "to_lines": "Regrouping level",
    "count": "Counting level",
    "antecedents": "Finding rules",
    "consequents": "Measuring rules",
    "order_rules": "Ordering rules",
    "itemsets": "Finding itemsets",
    "rules": "Finding rules",
    "sample": "Sampling",
    "taxonomy": "Reading the taxonomy",
    "ancestors": "Adding groups",
    "subsets": "Comparing itemsets",
    "survivors": "Comparing itemsets",
    "arrange": "Arranging results",
    "recount": "Counting again",
    "check_values": "Checking values",
    "index_values": "Indexing values",
    "ties": "Finding each item's ties",
    "weights": "Weighing rules",
    "hours": "Counting baskets by hour",
    "period": "Dividing the baskets",
    "hide": "Hiding items",
    "suggestions": "Suggesting",
    "generate": "Generating",
    "tally": "Counting values",
    "associate": "Comparing columns with the label",
    "audit": "Checking the model",
    "guide": "Choosing from level",
    "cover": "Pruning by coverage",
    "thin": "Shortening the list",
    "describe": "Counting the rules' rows",
    "flags": "Checking columns",
    "labels": "Reading labels",
    "load": "Loading",
    "folds": "Cross-validating",
    "score": "Scoring",
    "predict": "Predicting",
    "explain": "Explaining",
}


def job_activity(job: str) -> str:
    """Return what a job does, with any number that ends its name. An unknown job keeps its name.

    >>> job_activity("parse"), job_activity("count_3")
    ('Reading', 'Counting level 3')
    """
    name = job.rstrip("0123456789").removesuffix("_")
    number = job.removeprefix(name).replace("_", " ")
    return _ACTIVITIES.get(name, name) + number
