import bz2
import csv
import gzip
import lzma
import random

import pyarrow as pa
import pytest

import mrtool
from tests.support import oracle
from tests.support.inputs import mine_saved_file
from tests.support.oracle import as_mapping

BASKETS = [["café au lait", "jam", "£5 card"], ["jam"], ["café au lait", "jam"], ["tea", "jam"]]
TEXT = "".join(",".join(basket) + "\n" for basket in BASKETS)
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
    result = mine_saved_file(tmp_path, SAVED_FORMS[form], split_size=split_size)
    assert (result.baskets, as_mapping(result)) == (4, oracle.itemsets(BASKETS, 1))


@pytest.mark.oracle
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
    assert as_mapping(result) == oracle.itemsets(baskets, 1)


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
        mine_saved_file(tmp_path, REFUSED[message], split_size="50K")
