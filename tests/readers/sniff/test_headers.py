import pytest

from mrtool.options.read import ReadOptions
from mrtool.readers.sniff import grid
from mrtool.readers.sniff.headers import Evidence, find_header


@pytest.mark.parametrize(
    ("lines", "evidence"),
    [
        ("tea,jam / tea,ham", Evidence.LIKE_DATA),
        ("book,ticket / ticket / a,book", Evidence.LIKE_DATA),
        ("tea,jam / ham / egg,bun,pie", Evidence.NONE),
        ("first,second / tea,jam / jam,", Evidence.UNLIKE_DATA),
        ("colour,size / red,S / red,M / blue,S", Evidence.ABOVE_TABLE),
        ("age,town / 30,Ely / 41,Rye", Evidence.WORD_ABOVE_NUMBERS),
        ("101,102 / 1,1 / 0,1", Evidence.WORD_ABOVE_NUMBERS),
        ("order_id,item / 1,tea", Evidence.KNOWN_NAMES),
        ("Item 1,Item 2 / tea,jam", Evidence.KNOWN_NAMES),
    ],
)
def test_the_evidence_that_a_first_row_is_a_header(lines, evidence):
    header = find_header(grid.read_rows(lines.replace(" / ", "\n"), ","), ReadOptions())
    assert (header.line, header.evidence) == (1, evidence)
