import pickle

import pytest

import mrtool
from mrtool.readers.ambiguity import AmbiguousInputError
from tests.support.inputs import as_csv, read, saved

BASKETS = [["tea", "jam"], ["jam"], ["egg", "tea", "jam"], ["tea"]]
IDS = ["1", "2", "3", "4"]
WITHOUT_IDS = {
    "numbered header": "Item 1,Item 2,Item 3\ntea,jam,\njam,,\negg,tea,jam\ntea,,\n",
    "numbered header, ragged": "item1;item2;item3\ntea;jam\njam\negg;tea;jam\ntea\n",
    "pandas's header": "0,1,2\ntea,jam,\njam,,\negg,tea,jam\ntea,,\n",
    "padded by R": "V1,V2,V3\ntea,jam,NA\njam,NA,NA\negg,tea,jam\ntea,NA,NA\n",
    "one column of lists": 'Products\n"tea,jam"\njam\n"egg, tea, jam"\ntea\n',
    "quoted lines": '"tea,jam"\n"jam"\n"egg,tea,jam"\n"tea"\n',
    "Python's lists": "['tea', 'jam']\n['jam']\n['egg', 'tea', 'jam']\n['tea']\n",
    "one-hot": "egg,tea,jam\n0,1,1\n0,0,1\n1,1,1\n0,1,0\n",
    "one-hot in words": "egg;tea;jam\nno;YES;True\nFALSE;;y\nx;1,0;t\n0;Yes;?\n",
}
WITH_IDS = {
    "a list in a cell": 'tid,items\n1,"tea,jam"\n2,jam\n3,"egg,tea,jam"\n4,tea\n',
    "a list with no quotes": "TID,Items\n1,tea,jam\n2,jam\n3,egg,tea,jam\n4,tea\n",
    "a list with semicolons": "id,basket\n1,tea;jam\n2,jam\n3,egg; tea; jam\n4,tea\n",
    "a list with commas": "tid;items\n1;tea,jam\n2;jam\n3;egg,tea,jam\n4;tea\n",
    "a list with spaces": "tid,items\n1,tea jam\n2,jam\n3,egg tea jam\n4,tea\n",
    "a list in braces": 'tid,items\n1,"{tea,jam}"\n2,{jam}\n3,"{egg,tea,jam}"\n4,{tea}\n',
    "a list among other columns": "Order ID,Product,Total\n"
    + "".join(f'{id},"{items}",9.5\n' for id, items in zip(IDS, BASKETS, strict=True)),
    "a list with no header": '1,"tea,jam"\n2,jam\n3,"egg,tea,jam"\n4,tea\n',
    "ragged after an id": "1,tea,jam\n2,jam\n3,egg,tea,jam\n4,tea\n",
    "padded with an id": "Receipt,Item1,Item2,Item3\n1,tea,jam,\n2,jam,,\n3,egg,tea,jam\n4,tea,,\n",
    "one-hot with an index": ",egg,tea,jam\n1,0,1,1\n2,0,0,1\n3,1,1,1\n4,0,1,0\n",
    "one-hot with an id": "egg,tea,jam,TransactionID\n0,1,1,1\n0,0,1,2\n1,1,1,3\n0,1,0,4\n",
}


@pytest.mark.parametrize("form", WITHOUT_IDS | WITH_IDS)
@pytest.mark.parametrize("split_size", [None, 9])
def test_a_plain_file_needs_no_option(tmp_path, form, split_size):
    path = saved(tmp_path, (WITHOUT_IDS | WITH_IDS)[form])
    found = read(path, split_size=split_size)
    assert list(map(sorted, found)) == list(map(sorted, BASKETS))
    if form in WITH_IDS:
        assert read(path, keep_ids=True) == list(zip(IDS, found, strict=True))


@pytest.mark.parametrize(
    ("text", "options", "baskets"),
    [
        ("tea,jam\n", {}, [["tea", "jam"]]),
        ("book\na,b\nb\n", {}, [["book"], ["a", "b"], ["b"]]),
        ("book,ticket\nticket\na,book\n", {}, [["book", "ticket"], ["ticket"], ["a", "book"]]),
        ("bill,day\n9.5,Mon\n7,Tue\n", {}, [["bill=9.5", "day=Mon"], ["bill=7", "day=Tue"]]),
        ("a,b\nb,c\nc,a\n", {}, [["a", "b"], ["b", "c"], ["c", "a"]]),
        (
            "item,parent\nb,a\nc,b\n",
            {"layout": "baskets"},
            [["item", "parent"], ["b", "a"], ["c", "b"]],
        ),
        ("one,two\nb,a\nc,\n", {"layout": "baskets", "header": True}, [["b", "a"], ["c"]]),
        ("n,Item 1,Item 2\n2,b,a\n0,,\n", {"exclude_column": "N"}, [["b", "a"], []]),
        ("tea,jam\n0,0\n,\n1,0\n", {}, [[], ["tea"]]),
        ("101,102\n1,1\n0,1\n", {}, [["101", "102"], ["102"]]),
        ("tea,jam\n0,3\n0.5,1\n", {"layout": "onehot"}, [["jam"], ["tea", "jam"]]),
        ("who,a,b\nAnn,1,0\nBo,1,1\nCy,0,0\n", {}, [["a"], ["a", "b"], []]),
        ("order,a,b\n1,1,0\n2,1,0\n1,0,1\n", {"basket_column": "order"}, [["a", "b"], ["a"]]),
        (
            'order,item\n1,"salt, fine"\n2,"salt, coarse"\n2,a\n',
            {},
            [["salt, fine"], ["salt, coarse", "a"]],
        ),
        ('tid,items\n1,"""salt, fine"",a"\n2,\n', {}, [["salt, fine", "a"], []]),
        ('tid,items\n1,"[""caf\\u00e9"", ""a,b""]"\n2,[]\n', {}, [["café", "a,b"], []]),
        ('tid,items\n1,"a,b"\n2,c\n', {"item_separator": "none"}, [["a,b"], ["c"]]),
        ("tid,what\n1,a+b\n2,c\n", {"item_separator": "+"}, [["a", "b"], ["c"]]),
        ("user_id,movie\n1,Up\n2,Up\n1,Big\n", {}, [["Up", "Big"], ["Up"]]),
        ("order item\n1 a\n1 b\n", {"layout": "long"}, [["a", "b"]]),
        (
            "colour,size\nred,S\nred,M\nblue,S\n",
            {},
            [["colour=red", "size=S"], ["colour=red", "size=M"], ["colour=blue", "size=S"]],
        ),
        (
            "red,S\nred,\n",
            {"layout": "table", "header": False},
            [["column1=red", "column2=S"], ["column1=red"]],
        ),
    ],
)
def test_what_rows_mean(tmp_path, text, options, baskets):
    assert read(saved(tmp_path, text), **options) == baskets


AMBIGUOUS = {
    "several columns that could hold the items": "InvoiceNo,StockCode,Description\n1,a,b\n1,c,d\n",
    "what makes one basket is not plain": "Member,Date,Item\n1,2024-01-01,a\n1,2024-01-02,b\n",
    "a basket per receipt and store": "receipt,store,item\n1,N,a\n1,N,b\n1,S,a\n",
    "may be order lines": "foo,bar\n1,tea\n1,jam\n2,tea\n",
    "has ',' in the column item": 'order_id,item\n1,"a, b"\n2,"a, c"\n3,"c, b"\n',
    "has no header, and 2 cells": "1,tea\n1,jam\n2,tea\n",
    "which may be a header": "first,second\ntea,jam\njam,\n",
    "Count beside the columns of items": "Count,Item 1,Item 2\n2,tea,jam\n1,jam,\n",
    "several rows with the same tid": "tid,items\n"
    + "".join(f'{n % 1500},"a,b{n % 9}"\n' for n in range(1600)),
    "several rows with the same order_id": "order_id,colour,size\n"
    + "".join(f"{n % 1500},c{n % 5},s{n % 9}\n" for n in range(1600)),
    "only one item for each order_id": "order_id,product,region\n"
    + "".join(f"{n},p{n % 3},r{n % 2}\n" for n in range(9)),
    "line 3: jam is '2', in what looks like a one-hot": "tea,jam,egg\n1,0,0\n0,2,0\n0,0,1\n",
    "one-hot table but for day": "day,a,b,c,d,e,f,g,h\n" + 2 * "Mon,1,0,0,0,0,0,0,0\n",
    "line 5: 'ca. 3' is not a number": "n,c\n"
    + "".join(f"{n},a\n" for n in [5, 2, 1, "ca. 3", 9, 7, 8]),
    "1,234 in the column n can be read in two ways": "n\tc\n1,234\ta\n999\tb\n",
}


@pytest.mark.parametrize("cause", AMBIGUOUS)
def test_an_ambiguous_file_stops_with_options_that_work(tmp_path, cause):
    path = saved(tmp_path, AMBIGUOUS[cause])
    with pytest.raises(AmbiguousInputError, match=cause) as raised:
        read(path)
    for words in raised.value.choices.values():
        options, rest = {}, iter(words)
        for word in rest:
            name = word[2:].replace("-", "_")
            if name.endswith("header"):
                options["header"] = name == "header"
            elif name.endswith("column"):
                options.setdefault(name, []).append(next(rest))
            else:
                options[name] = next(rest)
        assert read(path, **options)


def test_a_header_longer_than_the_usual_sample(tmp_path):
    names = [f"the product with the number {n}" for n in range(3000)]
    rows = [[str(int(n == row)) for n in range(len(names))] for row in range(5)]
    path = saved(tmp_path, "".join(",".join(row) + "\n" for row in [names, *rows]))
    assert read(path) == [[name] for name in names[:5]]


def test_a_choice_is_a_command_line():
    error = pickle.loads(pickle.dumps(AmbiguousInputError("odd", {"for x": ["--sheet", "a b"]})))
    assert str(error) == "odd; for x, add `--sheet 'a b'`"
    assert error.with_command(["mrtool", "init"]) == "odd; for x, run `mrtool init --sheet 'a b'`"


ROWS = "".join(f"{n // 3},item {n % 50},1\n" for n in range(9000))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"order,item,n\n{ROWS}7,tea\n", {}, "line 9002: the row has fewer cells"),
        (f"May\n\norder,item,n\n{ROWS}7,salt, fine,1\n", {}, "line 9004: the row has more cells"),
        (f'order,item,n\n{ROWS}7,"tea,1\n', {}, "line 9002: the file ends inside a quote"),
        ("age,town\n30,Ely\n41\n52,Rye\n", {}, "line 3: the row has fewer cells"),
        ("order,item\n", {}, "is empty"),
        ("a,b\n", {"layout": "table"}, "is empty"),
        ("order,item\n1,a\n", {"item_column": "sku"}, "no column sku; .* one of order, item"),
        ("order,item\n1,a\n", {"item_column": 1, "basket_column": 1}, "given to two options"),
        ("a,b\n1,0\n1,maybe\n", {"layout": "onehot"}, "line 3: 'maybe' .* neither true nor false"),
        ("1 2 -1 3 -1 -2\n4 -1 -2\n", {}, "looks like SPMF's sequences"),
        ("a\n", {"layout": "wide"}, "choose from baskets, long, table, onehot"),
        ("a\n", {"bins": 1}, "--bins must be"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause(tmp_path, text, options, message):
    with pytest.raises((mrtool.InputError, mrtool.UsageError), match=message):
        read(saved(tmp_path, text), split_size="30K", **options)


def test_files_must_agree_on_their_columns(tmp_path):
    paths = [saved(tmp_path, f"order,{name}\n1,a\n", f"{name}.csv") for name in ("item", "sku")]
    with pytest.raises(mrtool.InputError, match="do not both have the column item"):
        read(paths)


@pytest.mark.parametrize(
    "cells",
    [
        ["['tea', 'a, b']", "['tea']", "NA"],
        ["['tea' 'a, b']", "tea", "nan"],
        ['c("tea", "a, b")', "tea", "character(0)"],
        ['{tea,"a, b"}', "{tea}", "\\N"],
        ["('tea', 'a, b')", "('tea',)", "()"],
        ["frozenset({'tea', 'a, b'})", "frozenset({'tea'})", "frozenset()"],
        ["array(['tea', 'a, b'], dtype=object)", "array(['tea'], dtype='<U3')", "array([])"],
        ["[np.str_('tea'), np.str_('a, b')]", "[np.str_('tea')]", "[]"],
    ],
    ids=lambda cells: cells[0],
)
def test_lists_as_other_programs_print_them(tmp_path, cells):
    path = saved(tmp_path, as_csv([["order_id", "items"], *enumerate(cells, 1)]))
    assert read(path) == [["tea", "a, b"], ["tea"], []]


def test_whole_numbers_in_lists_have_no_point(tmp_path):
    cells = ["[1. 2.5]", "[1.0, 2]", "[np.int64(2)]", "c(1, 2)"]
    path = saved(tmp_path, as_csv([["order_id", "items"], *enumerate(cells, 1)]))
    assert read(path) == [["1", "2.5"], ["1", "2"], ["2"], ["1", "2"]]


def test_a_few_names_in_brackets_are_not_lists(tmp_path):
    lines = [[1, "[old, broken]"], [1, "tea"], [2, "jam"], [2, "tea"], [3, "c(1)"], [3, "eggs"]]
    lines += [[4, "tea"], [4, "jam"]]
    baskets = read(saved(tmp_path, as_csv([["order_id", "item"], *lines])))
    assert baskets[::2] == [["[old, broken]", "tea"], ["c(1)", "eggs"]]


def test_lists_of_objects_in_cells_are_refused(tmp_path):
    text = as_csv([["order_id", "items"], [1, '[{"sku": "tea", "qty": 1}]'], [2, "[]"]])
    with pytest.raises(mrtool.InputError, match="objects, not names, in the column items"):
        read(saved(tmp_path, text))


@pytest.mark.parametrize("name", ["0.csv", "2.csv"])
@pytest.mark.parametrize("title", ["Sales 2 May,\n,\n", "Sales 2 May\n\n"])
@pytest.mark.parametrize(
    "text", ["order_id,item\n1,tea\n1,jam\n2,tea\n", "colour,size\nred,1\nblue,2\nred,2\nred,1\n"]
)
def test_a_day_with_a_title_and_no_rows_adds_nothing(tmp_path, name, title, text):
    expected = read(saved(tmp_path, text, "1.csv"))
    saved(tmp_path, title + text.partition("\n")[0] + "\n", name)
    assert read(tmp_path) == expected


@pytest.mark.parametrize(
    "text",
    ["tea,jam\nham,eggs\n", "tea,bread,eggs\nbun,pie,ham\nfig,pie,milk\nbun,nut\nfig,jam,ham\n"],
)
def test_items_of_the_files_before_are_no_header(tmp_path, text):
    first = "jam,milk\nham\nham,tea,bread,jam\neggs,tea\n"
    saved(tmp_path, first, "a.csv")
    saved(tmp_path, text, "b.csv")
    assert read(tmp_path) == [line.split(",") for line in (first + text).splitlines()]


def test_a_list_with_a_quote_that_runs_on_is_refused(tmp_path):
    cells = ["tea,jam"] * 30 + ['tea,"jam' + ",eggs" * 30_000]
    path = saved(tmp_path, as_csv([["tid", "items"], *enumerate(cells)]))
    with pytest.raises(mrtool.InputError, match=r"in.csv: the list that starts with 'tea,\"jam"):
        read(path)
