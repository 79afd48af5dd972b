import pytest

import mrtool


def test_an_astronomical_answer_is_refused_without_a_search():
    events = []
    with pytest.raises(mrtool.LimitError, match="more than 500,000,000 itemsets"):
        mrtool.mine([range(40)] * 2, min_count=2, listeners=[events.append])
    assert "itemsets" not in {getattr(event, "name", None) for event in events}


def test_a_long_basket_that_is_not_frequent_is_not_refused():
    baskets = [range(40)] + [[item] for item in range(40)]
    assert len(mrtool.mine(baskets, min_count=2, target="itemsets")) == 40
