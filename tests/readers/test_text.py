import bz2
import csv
import gzip
import lzma
import random

import pyarrow as pa
import pytest

import mrtool
from mrtool.readers.prepare import CaseVariantsFound
from tests.conftest import GROCERIES
from tests.support import oracle
from tests.support.inputs import as_csv, saved
from tests.support.inputs import read as baskets_of
from tests.support.oracle import found

BASKETS = [["café au lait", "jam", "£5 card"], ["jam"], ["café au lait", "jam"], ["tea", "jam"]]
TEXT = "".join(",".join(basket) + "\n" for basket in BASKETS)


def read(tmp_path, content, name="in.csv", **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return mrtool.mine(path, min_count=1, target="itemsets", **options)


SAVED_FORMS = {
    "plain": TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "blank rows": "\n" + TEXT.replace("\n", "\n \n,,\n"),
    "title": "Baskets for May,,\r\nShop 4,,\r\n,,\r\n" + TEXT,
    "a gap that is no title": TEXT.replace("\n", "\n\n", 1),
    "comments": "# Exported: 1 May\n# Shop 4\n" + TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "pipes": TEXT.replace(",", "|"),
    "declared separator": "sep=:\r\n" + TEXT.replace(",", ":"),
    "spaces around": TEXT.replace(",", " , "),
    "no-break spaces": TEXT.replace(",", "\xa0,", 1) + "\xa0\n",
    "all quoted": "".join(",".join(f'" {item}"' for item in basket) + "\n" for basket in BASKETS),
    "padded": "".join(",".join([*basket, "", ""][:3]) + "\n" for basket in BASKETS),
    "decomposed": TEXT.replace("é", "e\u0301", 1),
    "both forms in a basket": TEXT.replace("£5 card", "£5 card,cafe\u0301 au lait"),
    "utf-8 mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 unmarked": TEXT.encode("utf-16-be"),
    "windows-1252": TEXT.encode("cp1252"),
    "gzip": gzip.compress(TEXT[:9].encode()) + gzip.compress(TEXT[9:].encode()),
    "gzip of utf-16": gzip.compress(TEXT.encode("utf-16")),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zstd": pa.compress(TEXT.encode(), "zstd", asbytes=True),
    "lz4": pa.compress(TEXT.encode(), "lz4", asbytes=True),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize("split_size", [None, 7])
def test_a_file_as_people_save_it(tmp_path, form, split_size):
    result = read(tmp_path, SAVED_FORMS[form], split_size=split_size)
    assert (result.baskets, found(result)) == (4, oracle.itemsets(BASKETS, 1))


@pytest.mark.parametrize("seed", range(25))
def test_what_the_csv_module_writes_is_read_back(tmp_path, seed):
    generator = random.Random(seed)
    names = [
        "x" + "".join(generator.choices('ab é,;"\n', k=generator.choice([0, 2, 6, 14, 40]))) + "y"
        for _ in range(30)
    ]
    baskets = [generator.sample(names, generator.randint(1, 4)) for _ in range(150)]
    with open(tmp_path / "in.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(baskets)
    options = {"delimiter": ",", "split_size": generator.choice([200, 1000, "1M"]), "workers": 1}
    result = mrtool.mine(tmp_path / "in.csv", min_count=1, target="itemsets", **options)
    assert found(result) == oracle.itemsets(baskets, 1)


@pytest.mark.parametrize(
    ("name", "text", "baskets"),
    [
        ("a.dat", "1  2\t3 \n2\n", [["1", "2", "3"], ["2"]]),
        ("a.txt", '"whole milk" tea\n"odd tea\n', [["whole milk", "tea"], ['"odd', "tea"]]),
        ("a.csv", "whole milk\ntea\nwhole milk\n", [["whole milk"], ["tea"], ["whole milk"]]),
        ("a.csv", "aa bb\naa cc\nbb cc\n", [["aa", "bb"], ["aa", "cc"], ["bb", "cc"]]),
        ("a.csv", '12" pan,"Best" tea\nx\n', [['12" pan', '"Best" tea'], ["x"]]),
        ("a.csv", "a, b;c\nc;d;a, b\nd\n", [["a, b", "c"], ["c", "d", "a, b"], ["d"]]),
        ("a.txt", "007 7\n", [["007", "7"]]),
    ],
)
def test_the_delimiter_is_worked_out(tmp_path, name, text, baskets):
    assert found(read(tmp_path, text, name)) == oracle.itemsets(baskets, 1)


def test_many_names_and_a_late_accent(tmp_path):
    names = [f"product-{n}" for n in range(70_000)] + ["Öl"]
    result = read(tmp_path, "\n".join(names).encode("cp1252"), memory="64M")
    assert sorted(row["items"][0] for row in result) == sorted(names)


def test_a_folder_of_mixed_parts(tmp_path):
    (tmp_path / "day=2").mkdir()
    (tmp_path / "a.txt").write_bytes(TEXT.encode("cp1252"))
    (tmp_path / "b.txt").write_text("café au lait\n", "utf-8")
    (tmp_path / "day=2" / "c.gz").write_bytes(gzip.compress(TEXT.replace(",", ";").encode()))
    (tmp_path / "empty.txt").touch()
    (tmp_path / "_SUCCESS").write_text("not a basket")
    result = mrtool.mine(tmp_path, min_count=1, target="itemsets")
    assert found(result) == oracle.itemsets([*BASKETS, *BASKETS, ["café au lait"]], 1)


def test_standard_input_may_be_compressed(cli):
    piped = cli("mine", "-", "--support", "2%", stdin=gzip.compress(GROCERIES.read_bytes()))
    assert piped.stdout == cli("mine", GROCERIES, "--support", "2%").stdout


def test_letter_case_is_kept_apart_unless_ignored(tmp_path):
    text, events = "Tea tea jam\ntea\nSTRASSE straße\nstraße\n", []
    assert len(found(read(tmp_path, text, "a.txt", listeners=[events.append]))) == 10
    assert CaseVariantsFound([["Tea", "tea"], ["STRASSE", "straße"]], 2) in events
    merged = oracle.itemsets([["tea", "jam"], ["tea"], ["straße"], ["straße"]], 1)
    assert found(read(tmp_path, text, "a.txt", ignore_case=True)) == merged


def test_a_named_encoding(tmp_path):
    result = read(tmp_path, "茶 ポ\n".encode("shift_jis"), "a.txt", encoding="Shift-JIS")
    assert found(result) == oracle.itemsets([["茶", "ポ"]], 1)


LONG = "".join(f"a,b{n}\nc\n" for n in range(20_000)).encode()
REFUSED = {
    "is empty": b" \n\n",
    "is binary": random.Random(0).randbytes(2000),
    "cut short or damaged": gzip.compress(LONG)[:-100],
    "is cut short": pa.compress(LONG, "zstd", asbytes=True)[:-100],
    "line 40001: a NUL byte": LONG + b"d\0\0",
    "line 40001: the file ends inside a quote": LONG + b'd,"e\nf\n',
    "line 2: a quoted name does not end": b'a\r\n"b,c\r\nd,"e"\r\n',
    "line 40001: a name is longer": LONG + b"x" * 70_000,
    "line 40001: .* is not utf-8": LONG + b"d\x81\n",
    "line 40001: the text is cut short": LONG.decode().encode("utf-16") + b"d",
    "looks like XML": b"<?xml version='1.0'?>\n<a/>\n",
    "commas or by semicolons": b"a,b;c\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_names_its_cause(tmp_path, message):
    with pytest.raises(mrtool.InputError, match=rf"in\.csv.* {message}|in\.csv {message}"):
        read(tmp_path, REFUSED[message], split_size="50K")


def test_rows_of_one_width_are_baskets_if_the_user_says_so(tmp_path):
    result = read(tmp_path, "a,b\nc,d\n", layout="baskets")
    assert found(result) == oracle.itemsets(["ab", "cd"], 1)


@pytest.mark.parametrize(("name", "items"), [("in.csv", 100_000), ("in.txt", 300)])
def test_long_names_that_share_most_of_their_words(tmp_path, name, items):
    generator = random.Random(0)
    baskets = [
        [
            f"Woven article no. {n} of our own make and design"
            for n in generator.sample(range(items), size)
        ]
        for size in generator.choices(range(1, 12), k=60)
    ]
    assert baskets_of(saved(tmp_path, as_csv(baskets), name)) == baskets
