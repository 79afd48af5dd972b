"""What a library takes for the least of a job: `python baselines.py KIND FILE...`."""

import io
import lzma
import os
import sys

import pyarrow as pa


def read(path):
    """Into a table, with the usual library for its format."""
    from pyarrow import csv

    if path.endswith("csv-parts"):
        return [csv.read_csv(f"{path}/{name}") for name in os.listdir(path)]
    if path.endswith((".parquet", "parquet-parts")):
        from pyarrow import parquet

        return parquet.read_table(path)
    if path.endswith(".arrow"):
        return pa.ipc.open_file(path).read_all()
    if path.endswith(".jsonl"):
        from pyarrow import json

        return json.read_json(path)
    if path.endswith(".json"):
        import json

        with open(path) as file:
            return json.load(file)
    if path.endswith(".xlsx"):
        from python_calamine import CalamineWorkbook

        return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    if path.endswith(".sqlite"):
        import sqlite3

        return sqlite3.connect(path).execute("select * from lines").fetchall()
    if path.endswith(".duckdb"):
        import duckdb

        return pa.table(duckdb.connect(path, read_only=True).table("lines"))
    if path.endswith(".arff"):
        return csv.read_csv(path, csv.ReadOptions(skip_rows=19, autogenerate_column_names=True))
    if path.endswith(".xz"):
        with lzma.open(path) as file:
            return csv.read_csv(io.BytesIO(file.read()))
    if path.endswith("commas.csv"):
        return csv.read_csv(
            path, None, csv.ParseOptions(delimiter=";"), csv.ConvertOptions(decimal_point=",")
        )
    encoding = {"utf16.csv": "utf-16", "1252.csv": "cp1252"}.get(path.rpartition("-")[2], "utf8")
    return csv.read_csv(path, csv.ReadOptions(encoding=encoding))


def split(path):
    """Ragged lines into lists of numbered names."""
    import pyarrow.compute as pc
    from pyarrow import csv

    whole_lines = (
        csv.ReadOptions(column_names=["line"], block_size=1 << 22),
        csv.ParseOptions(delimiter="\x01"),
    )
    lines = csv.read_csv(path, *whole_lines, csv.ConvertOptions(column_types={"line": pa.string()}))
    lists = pc.split_pattern(lines["line"], "," if path.endswith(".csv") else " ")
    return pc.list_flatten(lists).dictionary_encode()


def write(path, output):
    """A table, as Parquet or else as CSV. Lists are joined."""
    import pyarrow.compute as pc
    from pyarrow import csv, parquet

    table = read(path)
    if output.endswith(".parquet"):
        return parquet.write_table(table, output)
    columns = [pc.binary_join(x, ",") if pa.types.is_list(x.type) else x for x in table.columns]
    with pa.output_stream(output) as file:
        return csv.write_csv(pa.table(columns, table.column_names), file)


def tree(path, folds="0", boosted=""):
    """scikit-learn's tree, or its boosting, on columns of numbers and of numbered names."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_val_score
    from sklearn.tree import DecisionTreeClassifier

    frame = read(path).to_pandas(strings_to_categorical=True)
    features = frame.apply(lambda x: x.cat.codes if x.dtype == "category" else x)
    labels = features.pop("label")
    model = HistGradientBoostingClassifier() if boosted else DecisionTreeClassifier(max_depth=8)
    if int(folds):
        return cross_val_score(model, features, labels, cv=int(folds), n_jobs=-1)
    return model.fit(features, labels)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
