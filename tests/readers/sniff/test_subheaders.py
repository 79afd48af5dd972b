import pytest

from tests.support.inputs import read, save_file

HEADER = "name,town,weight,born\n"
ROWS = "Ann,Ely,60,1990-05-01\nBob,Rye,82.5,1985-11-21\nCy,Ely,71,2001-02-13\n"


@pytest.mark.parametrize(
    "subheader",
    [
        ",,kg,",
        "-,-,[m/s],",
        "(text),(text),(years),",
        "Surname,Place,kg,UTC",
        'Respondent,"Where do you live,\nif anywhere?",Response,Response',
        'Who?,Where is it?,Weight,Born\n{"id":1},{"id":2},{"id":3},{"id":4}',
    ],
)
def test_units_and_questions_are_not_data(tmp_path, subheader):
    expected = read(save_file(tmp_path, HEADER + ROWS))
    assert read(save_file(tmp_path, f"Survey\n\n{HEADER}{subheader}\n{ROWS}")) == expected


@pytest.mark.parametrize(
    "row", ["Di,York,unknown,1999-01-01", "Di,York,unknown,", "Di,Ely,unknown,never", "Di,York,,"]
)
def test_a_first_row_with_a_stray_word_is_data(tmp_path, row):
    assert len(read(save_file(tmp_path, f"{HEADER}{row}\n{ROWS}"), layout="table")) == 4


def test_units_come_again_with_the_header(cli):
    text = "order_id,item,qty,price\n,,pcs,€\n7,tea,1,2.5\n7,jam,2,3\n" * 2
    done = cli("init", "-", "-o", "shop", stdin=text.encode())
    assert "utf-8, without the units or labels under the header, id order_id" in done.stderr
    assert "1 basket, 2 items\nLeft out 1 repeated header" in done.stderr
