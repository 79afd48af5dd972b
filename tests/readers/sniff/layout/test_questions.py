"""A file with several likely readings stops, and each choice on offer reads it in that way."""

import pytest

from mrtool.readers.ambiguity import AmbiguousInputError
from tests.support.inputs import read, save_file

# The ids of these rows are distinct in the sample, and the last hundred repeat the first.
LATE_REPEATS = range(1600)
ROWS_BY_ID = [LATE_REPEATS[id::1500] for id in range(1500)]


def table_rows(text):
    """Return the baskets of a table whose cells all become items as they are."""
    names, *rows = (line.split(",") for line in text.splitlines())
    return [
        [f"{name}={cell}" for name, cell in zip(names, row, strict=True) if cell] for row in rows
    ]


def distinct(items):
    return list(dict.fromkeys(items))


# For the cause in each message, the file, and the baskets under each choice that is offered.
AMBIGUOUS = {
    "several columns that could hold the items": (
        text := "InvoiceNo,Qty,Colour,Size\n1,1,a,b\n1,2,c,d\n",
        {
            "--basket-column InvoiceNo --item-column Colour": [["a", "c"]],
            "--basket-column InvoiceNo --item-column Size": [["b", "d"]],
            "--layout table": table_rows(text),
        },
    ),
    "not clear which columns identify a basket": (
        text := "Member,Date,Item\n1,2024-01-01,a\n1,2024-01-02,b\n",
        {
            "--basket-column Member --basket-column Date": [["a"], ["b"]],
            "--basket-column Member": [["a", "b"]],
            "--layout table": table_rows(text),
        },
    ),
    "a basket per receipt and store": (
        text := "receipt,store,item\n1,N,a\n1,N,b\n1,S,a\n",
        {
            "--basket-column receipt --basket-column store": [["a", "b"], ["a"]],
            "--basket-column receipt": [["a", "b"]],
            "--layout table": table_rows(text),
        },
    ),
    "may be order lines": (
        text := "foo,bar\n1,tea\n1,jam\n2,tea\n",
        {
            "--basket-column foo --item-column bar": [["tea", "jam"], ["tea"]],
            "--layout table": table_rows(text),
        },
    ),
    "has ',' in the column item": (
        'order_id,item\n1,"a, b"\n2,"a, c"\n3,"c, b"\n',
        {
            "--item-separator ,": [["a", "b"], ["a", "c"], ["c", "b"]],
            "--item-separator none": [["a, b"], ["a, c"], ["c, b"]],
        },
    ),
    "has no header, and 2 cells": (
        text := "1,tea\n1,jam\n2,tea\n",
        {
            "--layout baskets": [["1", "tea"], ["1", "jam"], ["2", "tea"]],
            "--no-header --basket-column 1 --item-column 2": [["tea", "jam"], ["tea"]],
            "--no-header --layout table": table_rows("column1,column2\n" + text),
        },
    ),
    "which may be a header": (
        text := "first,second\ntea,jam\njam,\n",
        {
            "--layout baskets": [["first", "second"], ["tea", "jam"], ["jam"]],
            "--layout baskets --header": [["tea", "jam"], ["jam"]],
            "--layout table": table_rows(text),
            "--layout long": [["jam"], []],
        },
    ),
    "Mood beside the columns of items": (
        text := "Mood,Item 1,Item 2\nsad,tea,jam\nglad,jam,\n",
        {"--exclude-column Mood": [["tea", "jam"], ["jam"]], "--layout table": table_rows(text)},
    ),
    "several rows with the same tid": (
        "tid,items\n" + "".join(f'{n % 1500},"a,b{n % 9}"\n' for n in LATE_REPEATS),
        {
            "--layout long": [["a", *(f"b{n % 9}" for n in rows)] for rows in ROWS_BY_ID],
            "--layout baskets": [["a", f"b{n % 9}"] for n in LATE_REPEATS],
        },
    ),
    "several rows with the same order_id": (
        "order_id,colour,size\n" + "".join(f"{n % 1500},c{n % 5},s{n % 9}\n" for n in LATE_REPEATS),
        {
            "--basket-column order_id --item-column size": [
                distinct(f"s{n % 9}" for n in rows) for rows in ROWS_BY_ID
            ],
            "--basket-column order_id --item-column colour": [
                distinct(f"c{n % 5}" for n in rows) for rows in ROWS_BY_ID
            ],
            "--layout table": [[f"colour=c{n % 5}", f"size=s{n % 9}"] for n in LATE_REPEATS],
        },
    ),
    "only one item for each order_id": (
        "order_id,product,region\n" + "".join(f"{n},p{n % 3},r{n % 2}\n" for n in range(9)),
        {
            "--layout table": [[f"product=p{n % 3}", f"region=r{n % 2}"] for n in range(9)],
            "--layout long": [[f"p{n % 3}"] for n in range(9)],
        },
    ),
    "line 3: '2' in the column jam is neither true nor false, in what looks like a one-hot": (
        text := "tea,jam,egg\n1,0,0\n0,2,0\n0,0,1\n",
        {"--layout onehot": [["tea"], ["jam"], ["egg"]], "--layout table": table_rows(text)},
    ),
    "one-hot table, except for day": (
        text := "day,a,b,c,d,e,f,g,h\n" + 2 * "Mon,1,0,0,0,0,0,0,0\n",
        {"--exclude-column day": [["a"], ["a"]], "--layout table": table_rows(text)},
    ),
    "1,234 in the column n can be read in two ways": (
        "n\tc\n1,234\ta\n999\tb\n",
        {
            "--decimal point": [["n=1234", "c=a"], ["n=999", "c=b"]],
            "--decimal comma": [["n=1.234", "c=a"], ["n=999", "c=b"]],
        },
    ),
}


def to_keywords(arguments):
    """Return the Python keywords that mean the same as some command-line arguments."""
    keywords = {}
    remaining = iter(arguments)
    for option in remaining:
        name = option.removeprefix("--").replace("-", "_")
        if name.endswith("header"):
            keywords["header"] = name == "header"
        elif name.endswith("column"):
            keywords.setdefault(name, []).append(next(remaining))
        else:
            keywords[name] = next(remaining)
    return keywords


@pytest.mark.parametrize("cause", AMBIGUOUS)
def test_an_ambiguous_file_stops_with_options_that_work(tmp_path, cause):
    content, expected = AMBIGUOUS[cause]
    path = save_file(tmp_path, content)
    with pytest.raises(AmbiguousInputError, match=cause) as raised:
        read(path)
    found = {
        " ".join(arguments): read(path, **to_keywords(arguments))
        for arguments in raised.value.choices.values()
    }
    assert found == expected
