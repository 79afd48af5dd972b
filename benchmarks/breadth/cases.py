"""Each case: a command, and what it is measured against.

`@name` is a generated input, and `OUT` a path to write. A baseline is a function of `baselines`, or
another of our commands. `RESULTS` is what the plain run of `mine` finds, as Parquet.
"""

MINE = "mine @baskets.mrt --support 0.03%"
PLAIN, SETS = f"{MINE} -o OUT.tsv", f"{MINE} --target itemsets -o OUT.tsv"


def init(name, baseline="read"):
    return f"init @{name} -o OUT.mrt", f"{baseline} @{name}"


def written(suffix):
    baseline = suffix if suffix.endswith(("parquet", "gz", "zst")) else "csv"
    return f"{MINE} -o OUT.{suffix}", f"write RESULTS OUT.{baseline}"


def option(words, plain=PLAIN):
    return f"{plain} {words}", plain


def trained(name, words, baseline=""):
    return f"classify train @{name} {words} -o OUT.json", f"tree @{name} {baseline}"


def predicted(model, suffix):
    baseline = f"write @table.csv OUT.{suffix.replace('jsonl', 'csv')}"
    return f"classify predict @{model}.json @table.csv -o OUT.{suffix}", baseline


CASES = {
    "Reading, with `init`": {
        "Baskets": init("baskets.dat", "split"),
        "Names of 85 letters": init("long-names.csv", "split"),
        "A million items": init("million-items.csv", "split"),
        "Five baskets of 100,000": init("long-baskets.csv", "split"),
        "SPMF": init("spmf.txt", "split"),
        "Order lines": init("orders.csv"),
        "gzip": init("orders.csv.gz"),
        "zstd": init("orders.csv.zst"),
        "xz": init("orders.csv.xz"),
        "UTF-16": init("orders-utf16.csv"),
        "Parquet": init("orders.parquet"),
        "Parquet lists": init("lists.parquet"),
        "Arrow": init("orders.arrow"),
        "JSON Lines": init("orders.jsonl"),
        "JSON": init("orders.json"),
        "Workbook": init("orders.xlsx"),
        "Table": init("table.csv"),
        "ARFF": init("table.arff"),
        "A thousand columns": init("wide.csv"),
        "A thousand one-hot columns": init("onehot.csv"),
    },
    "Mining and writing rules": {
        name: written(name)
        for name in (
            "tsv",
            "csv",
            "jsonl",
            "json",
            "fimi",
            "parquet",
            "txt",
            "html",
            "csv.gz",
            "csv.zst",
        )
    },
    "Options of `mine`, against the run without": {
        "No support": ("mine @baskets.mrt -o OUT.tsv", PLAIN),
        "`--estimate`": ("mine @baskets.mrt --estimate -o OUT.tsv", PLAIN),
        "`--top`": option("--top 100"),
        "`--sort`": option("--sort conviction"),
        "`--measures all`": option("--measures all"),
        "`--where`": option("--where lift>500"),
        "`--antecedent`": option("--antecedent 1*"),
        "`--non-redundant`": option("--non-redundant"),
        "`--significant`": option("--significant 1%"),
        "`--holdout`": option("--holdout 20%"),
        "`--taxonomy`": option("--taxonomy @taxonomy.csv", f"{SETS} --max-length 3"),
        "`--target closed`": option("--target closed", SETS),
        "`--target maximal`": option("--target maximal", SETS),
        "`--target generators`": option("--target generators", SETS),
        "`--algorithm apriori`": option("--algorithm apriori", SETS),
        "`--algorithm mrapriori`": option("--algorithm mrapriori", SETS),
        "`--memory 64M`": option("--memory 64M", SETS),
        "`--checkpoint`": option("--checkpoint OUT.kept"),
        "`--events`": option("--events OUT.jsonl"),
    },
    "Mining other shapes, against reading them": {
        "A million items": (
            "mine @million-items.csv --min-count 20 -o OUT.tsv",
            "split @million-items.csv",
        ),
        "Five baskets of 100,000": (
            "mine @long-baskets.csv --min-count 50 -o OUT.tsv",
            "split @long-baskets.csv",
        ),
        "Names of 85 letters": (
            "mine @long-names.csv --support 0.1% -o OUT.tsv",
            "split @long-names.csv",
        ),
        "A thousand columns": ("mine @wide.csv --support 10% -o OUT.tsv", "read @wide.csv"),
    },
    "Classifiers": {
        "`mrmcar`": trained("table.csv", ""),
        "`mrmcar` at 1% and 50%": trained("table.csv", "--support 1% --confidence 50%"),
        "`compact`": trained("table.csv", "--learner compact"),
        "`boosted`": trained("table.csv", "--learner boosted", "0 boosted"),
        "`--updatable`": trained("table.csv", "--updatable"),
        "`mrmcar`, a thousand columns": trained("wide.csv", ""),
        "`boosted`, a thousand columns": trained("wide.csv", "--learner boosted", "0 boosted"),
        "`mrmcar`, fifty classes": trained("classes.csv", ""),
        "`compact`, fifty classes": trained("classes.csv", "--learner compact"),
        "`evaluate`, 3 folds": ("evaluate @table.csv --folds 3 -o OUT.json", "tree @table.csv 3"),
        "`evaluate --model`": (
            "evaluate @table.csv --model @mrmcar.json -o OUT.json",
            "read @table.csv",
        ),
        "`predict` to CSV": predicted("mrmcar", "csv"),
        "`predict` to JSON Lines": predicted("mrmcar", "jsonl"),
        "`predict` to Parquet": predicted("mrmcar", "parquet"),
        "`predict`, boosted": predicted("boosted", "csv"),
    },
    "The rest": {
        "`recommend`": (
            "recommend @few-rules.parquet @baskets.dat -o OUT.csv",
            "split @baskets.dat",
        ),
        **{
            f"A million rules in {name}": (
                f"recommend @rules.{suffix} @taxonomy.csv --layout baskets -o OUT.csv",
                f"read @rules.{suffix}",
            )
            for name, suffix in (("CSV", "csv"), ("JSON Lines", "jsonl"), ("Parquet", "parquet"))
        },
        "`generate`": ("generate --baskets BASKETS -o OUT.dat", "split @baskets.dat"),
    },
}
