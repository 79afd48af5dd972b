"""Each case: a command, and what it is measured against.

`@name` is a generated input, and `OUT` a path to write. A baseline is a function of `baselines`, or
another of our commands. `RESULTS` is what the plain run of `mine` finds, as Parquet.
"""

MINE = "mine @baskets.mrt --support 0.03%"
PLAIN, SETS = f"{MINE} -o OUT.tsv", f"{MINE} --target itemsets -o OUT.tsv"
TRAIN, FOLDS = "classify train @table.csv -o OUT.json", "evaluate @table.csv --folds 3 -o OUT.json"
RECOMMEND = "recommend @few-rules.parquet @baskets.dat -o OUT.csv"


def init(name, baseline="read"):
    return f"init @{name} -o OUT.mrt", f"{baseline} @{name}"


def reading(words, name="orders.csv"):
    return option(words, init(name)[0])


def written(suffix):
    baseline = suffix if suffix.endswith(("parquet", "gz", "zst")) else "csv"
    return f"{MINE} -o OUT.{suffix}", f"write RESULTS OUT.{baseline}"


def option(words, plain=PLAIN):
    return f"{plain} {words}", plain


def trained(name, words, baseline=""):
    return f"classify train @{name} {words} -o OUT.json", f"tree @{name} {baseline}"


def learning(words, plain=TRAIN):
    return option(words, plain)


def predicted(model, suffix):
    baseline = f"write @table.csv OUT.{suffix.replace('jsonl', 'csv')}"
    return f"classify predict @{model}.json @table.csv -o OUT.{suffix}", baseline


CASES = {
    "Reading, with `init`": {
        "Baskets": init("baskets.dat", "split"),
        "Baskets, in a thousand files": (init("basket-parts")[0], "split @baskets.dat"),
        "Names of 85 letters": init("long-names.csv", "split"),
        "A million items": init("million-items.csv", "split"),
        "Five baskets of 100,000": init("long-baskets.csv", "split"),
        "SPMF": init("spmf.txt", "split"),
        "Order lines": init("orders.csv"),
        "Order lines, shuffled": init("shuffled.csv"),
        "Order lines, in a thousand files": init("csv-parts"),
        "Order lines with names, prices and times": init("shop.csv"),
        "Lists in a cell": init("cells.csv", "split"),
        "Lists in brackets": init("brackets.csv", "split"),
        "gzip": init("orders.csv.gz"),
        "zstd": init("orders.csv.zst"),
        "xz": init("orders.csv.xz"),
        "bzip2": init("orders.csv.bz2"),
        "LZ4": init("orders.csv.lz4"),
        "Windows-1252": init("orders-1252.csv"),
        "UTF-16": init("orders-utf16.csv"),
        "Parquet": init("orders.parquet"),
        "Parquet, in a thousand files": init("parquet-parts"),
        "Parquet lists": init("lists.parquet"),
        "Arrow": init("orders.arrow"),
        "JSON Lines": init("orders.jsonl"),
        "JSON Lines with lists": init("lists.jsonl"),
        "JSON": init("orders.json"),
        "Workbook": init("orders.xlsx"),
        "SQLite": init("orders.sqlite"),
        "DuckDB": init("orders.duckdb"),
        "Table": init("table.csv"),
        "Decimal commas": init("commas.csv"),
        "ARFF": init("table.arff"),
        "Sparse ARFF": (init("sparse.arff")[0], "read @onehot.csv"),
        "A thousand columns": init("wide.csv"),
        "A thousand one-hot columns": init("onehot.csv"),
    },
    "Options for reading, against the run without": {
        "`--ignore-case`": reading("--ignore-case", "million-items.csv"),
        "Two `--basket-column`": reading("--basket-column 1 --basket-column 3 --item-column 2"),
        "Two `--item-column`": reading("--item-column 2 --item-column 3"),
        "`--missing-id above`": reading("--missing-id above"),
        "`--ids-per-file`": reading("--ids-per-file", "csv-parts"),
        "`--rows`": reading("--rows (price>2)and(time>='2023-11-15')", "shop.csv"),
        "`--drop-item`": reading("--drop-item *7"),
        "`--names`": reading("--names @products.csv"),
        "`--weight-column`": reading("--weight-column quantity"),
        "`--bins 1000`": reading("--bins 1000", "table.csv"),
        "`--text-column`": reading("--text-column c1", "table.csv"),
        "`--exclude-column`": reading("--exclude-column c1", "table.csv"),
        "`--workers 1`": reading("--workers 1"),
        "`--split-size 256K`": reading("--split-size 256K", "shuffled.csv"),
        "`--reducers 200`": reading("--reducers 200", "shuffled.csv"),
        "`--sort-factor 2`": reading("--sort-factor 2", "shuffled.csv"),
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
    }
    | {"A folder of parts": (f"{MINE} --format csv -o OUT/", "write RESULTS OUT.csv")},
    "Options of `mine`, against the run without": {
        "Findings": ("mine @baskets.mrt -o OUT.tsv", PLAIN),
        "`--target negative`": ("mine @baskets.mrt --target negative -o OUT.tsv", PLAIN),
        "`--target next`": option("--target next", "mine @shop.csv -o OUT.tsv"),
        "No support": ("mine @baskets.mrt --target rules -o OUT.tsv", PLAIN),
        "`--estimate`": ("mine @baskets.mrt --estimate -o OUT.tsv", PLAIN),
        "`--top`": option("--top 100"),
        "`--sort`": option("--sort conviction"),
        "`--measures all`": option("--measures all"),
        "`--measures value`": option(
            "--measures value", "mine @shop.csv --support 0.03% -o OUT.tsv"
        ),
        "`--where`": option("--where lift>500"),
        "`--antecedent`": option("--antecedent 1*"),
        "`--consequent`": option("--consequent 1*"),
        "`--include`": option("--include 1*"),
        "`--exclude`": option("--exclude 1*"),
        "`--exclude-consequent`": option("--exclude-consequent 1*"),
        "`--exclude-antecedent`": option("--exclude-antecedent 1*"),
        "`--min-antecedent`": option("--min-antecedent 3"),
        "`--min-lift`": option("--min-lift 500"),
        "`--min-length`": option("--min-length 4"),
        "`--max-length`": option("--max-length 3"),
        "`--max-antecedent`": option("--max-antecedent 2"),
        "`--min-consequent`": option("--min-consequent 2"),
        "`--support-at`": option("--support-at 3=0.05%"),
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
        "`--profile`": option("--profile OUT.json"),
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
        "`evaluate`, 3 folds": (FOLDS, "tree @table.csv 3"),
        "`evaluate --model`": (
            "evaluate @table.csv --model @mrmcar.json -o OUT.json",
            "read @table.csv",
        ),
        "`predict` to CSV": predicted("mrmcar", "csv"),
        "`predict` to JSON Lines": predicted("mrmcar", "jsonl"),
        "`predict` to Parquet": predicted("mrmcar", "parquet"),
        "`predict`, boosted": predicted("boosted", "csv"),
    },
    "Options of classifiers, against the run without": {
        "`--rank`": learning("--rank supp-conf-att"),
        "`--match any`": learning("--match any"),
        "`--predict group`": learning("--predict group"),
        "`--max-length`": learning("--max-length 2"),
        "`--rules`": learning("--rules 20"),
        "`--like`": learning("--like @mrmcar.json"),
        "`--repeats 2`": learning("--repeats 2", FOLDS),
        "A grid of six": learning("--support 1%,2% --confidence 40%,50%,60%", FOLDS),
        "`--fold-file`": ("evaluate @table.csv --fold-file @folds.txt -o OUT.json", FOLDS),
        "`--test`": ("evaluate @table.csv --test @table.csv -o OUT.json", TRAIN),
        "`--costs`": learning("--costs @costs.csv", predicted("mrmcar", "csv")[0]),
        "`evaluate` to HTML": (FOLDS.replace(".json", ".html"), FOLDS),
    },
    "The rest": {
        **{
            f"`classify show` to {suffix}": (
                f"classify show @boosted.json -o OUT.{suffix}",
                "read @boosted.json",
            )
            for suffix in ("txt", "csv", "html")
        },
        "`compare --by`": ("compare @shop.csv --by country -o OUT.csv", "read @shop.csv"),
        "`recommend`": (RECOMMEND, "split @baskets.dat"),
        "`recommend` to Parquet": (RECOMMEND.replace(".csv", ".parquet"), RECOMMEND),
        "`recommend` from a history": ("recommend @baskets.mrt @baskets.dat -o OUT.csv", RECOMMEND),
        "`recommend --top 50`": option("--top 50", RECOMMEND),
        "`recommend --taxonomy`": option("--taxonomy @taxonomy.csv", RECOMMEND),
        **{
            f"A million rules in {name}": (
                f"recommend @rules.{suffix} @taxonomy.csv --layout baskets -o OUT.csv",
                f"read @rules.{suffix}",
            )
            for name, suffix in (("CSV", "csv"), ("JSON Lines", "jsonl"), ("Parquet", "parquet"))
        },
        "A million rules in FIMI": (
            "recommend @rules.fimi @taxonomy.csv --layout baskets -o OUT.csv",
            "split @rules.fimi",
        ),
        "`generate`": ("generate --baskets BASKETS -o OUT.dat", "split @baskets.dat"),
    },
}
