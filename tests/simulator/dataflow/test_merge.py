import pytest

from mrtool_sim.dataflow.merge import intermediate_merges
from mrtool_sim.dataflow.records import Segment


@pytest.mark.parametrize(
    ("runs", "factor", "widths"), [(17, 10, [8]), (6, 3, [2, 3]), (19, 10, [10]), (9, 10, [])]
)
def test_the_widths_of_merges(runs, factor, widths):
    assert intermediate_merges([Segment(1, 1)] * runs, factor).widths == widths
