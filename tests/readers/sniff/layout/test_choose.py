import pytest

from tests.support.inputs import read, save_file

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
    path = save_file(tmp_path, (WITHOUT_IDS | WITH_IDS)[form])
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
    assert read(save_file(tmp_path, text), **options) == baskets
