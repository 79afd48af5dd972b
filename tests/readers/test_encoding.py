import gzip

import pytest

import mrtool
from mrtool.readers.prepare import InputRead
from tests.support.inputs import read, save_file

FORMS = {
    "baskets": ("", "jam,{}\ntea\n"),
    "order lines": ("order_id,item\n", "7,{}\n7,tea\n"),
    "ARFF": ("@relation r\n@attribute a string\n@data\n", "{}\ntea\n"),
}


def save(tmp_path, form, *runs):
    """Save a file of runs, each of which is a name, its number of rows and their encoding."""
    header, rows = FORMS[form]
    body = b"".join(rows.format(name).encode(encoding) * count for name, count, encoding in runs)
    return save_file(tmp_path, gzip.compress(header.encode() + body, 1))


def items(path, **options):
    return {item.removeprefix("a=") for basket in read(path, **options) for item in basket}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_after_the_sample(tmp_path, form, encoding):
    names = ["€", "NESCAFÉ® Gold", "müsli"]
    runs = [("x" * 100, 700, "ascii"), *((name, 1, encoding) for name in names)]
    events = []
    path = save(tmp_path, form, *runs)
    assert items(path, split_size="20K", listeners=[events.append]) >= set(names)
    (forms,) = (event.forms for event in events if isinstance(event, InputRead))
    assert form == "ARFF" or encoding in forms


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [1, 700])
@pytest.mark.parametrize(("usual", "odd"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_row_in_another_encoding_is_refused(tmp_path, form, rows, usual, odd):
    name = "müsli" + "x" * 100
    path = save(tmp_path, form, (name, rows, usual), ("café", 1, odd), (name, 1, usual))
    first = FORMS[form][0].count("\n") + 1
    message = f"line {first + 2 * rows}: .* is not {usual} text, unlike line {first};"
    with pytest.raises(mrtool.InputError, match=message):
        read(path, split_size="20K")


def test_a_bad_byte_in_an_unused_column_is_harmless(tmp_path):
    text = "order_id,item,note\n1,café,\n".encode() + b"1,jam,\xe9\n2,jam,\n"
    assert read(save_file(tmp_path, text)) == [["café", "jam"], ["jam"]]


def test_an_early_nul_byte_has_a_line(tmp_path):
    with pytest.raises(mrtool.InputError, match="line 3: a NUL byte"):
        read(save_file(tmp_path, "tea,jam\r\njam\r\ntea,\0egg\r\n" + "tea,jam\r\n" * 50))


@pytest.mark.parametrize(
    ("first", "later", "name"),
    [
        ("shift_jis", "shift_jis", "ポット"),  # with the byte of the delimiter
        ("shift_jis", "utf-8", "ポット"),
        ("latin-1", "latin-1", "müsli"),
        ("koi8-u", "koi8-u", "чай"),
        ("utf-16", "cp1252", "café"),
    ],
)
def test_an_inherited_encoding_is_a_candidate(tmp_path, first, later, name):
    text, shop = f"{name}|jam\njam\n", tmp_path / "shop"
    mrtool.init(save_file(tmp_path, text.encode(first)), shop, encoding=first)
    mrtool.init(save_file(tmp_path, text.encode(later)), shop, append=True)
    assert read(shop) == [[name, "jam"], ["jam"]] * 2
