"""The notes on mining that no other test reads."""

import pytest

from mrtool.mining.events import (
    ConstantItemsLeftOut,
    SignificanceSet,
    SuggestionsMade,
    SupportChosen,
    TaxonomyRead,
    ThresholdsAdvised,
)
from mrtool.output.messages import notes_of


@pytest.mark.parametrize(
    ("event", "ending"),
    [
        (
            SignificanceSet(level=0.05, tests=250, lengths=[2, 3], max_p=[1e-4, 1e-307]),
            "5% shared among all possible rules allows a p of 1.0e-04 for 2 items, "
            "<1e-300 for 3 items",
        ),
        (
            ConstantItemsLeftOut([f"c{n}" for n in range(22)]),
            "c19 and 2 more; to keep such an item, name it with --include or give a support",
        ),
        (
            TaxonomyRead(source="t.csv", items=9, placed=7, groups=1, unplaced=["a", "\x1b"]),
            r"1 group, holding 7 of 9 items; items in no group include a, \u001b",
        ),
        (
            SupportChosen(min_count=5, baskets=50, target="rules", wanted=9, stopped_by="work"),
            "give --min-count to go lower",
        ),
        (
            SuggestionsMade(rules=3, suggestions=0, served=0, baskets=2, known_items=0, items=4),
            "or try --ignore-case or --delimiter",
        ),
        (
            ThresholdsAdvised(min_count=None, baskets=50, confidence=2 / 3),
            "run again with --confidence 66.6%",
        ),
    ],
)
def test_a_note_ends_with_its_figures_or_its_remedy(event, ending):
    (note,) = notes_of(event)
    assert note.endswith(ending)
