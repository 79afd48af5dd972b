import orjson
import pytest

from mrtool.dataset.plan import ColumnType, Kind, ReadPlan


def test_a_plan_comes_back_from_its_json():
    plan = ReadPlan(
        layout="long",
        id_columns=("order", "shop"),
        price_column="price",
        is_ragged=True,
        bins=7,
        types={
            "price": ColumnType(Kind.NUMBER, "comma"),
            "day": ColumnType(Kind.TIME, date_order="dmy"),
        },
        options={"missing_values": (), "item_separator": "", "delimiter": "\t", "header": False},
    )
    parsed = ReadPlan.from_json(orjson.loads(orjson.dumps(plan.to_json())))
    assert parsed == plan
    assert parsed.types["day"].kind is Kind.TIME


@pytest.mark.parametrize(
    "described",
    [
        [],
        {"colour": "red"},
        {"layout": "round"},
        {"id_columns": "order"},
        {"id_columns": [1]},
        {"is_ragged": 1},
        {"padding": None},
        {"bins": 1},
        {"item_separator": "é"},
        {"types": {"a": {"kind": "colour"}}},
        {"types": {"a": {"decimal": "dash"}}},
        {"options": {"colour": "red"}},
        {"options": {"layout": 7}},
        {"options": {"encoding": "base64"}},
    ],
    ids=str,
)
def test_a_wrong_plan_is_refused(described):
    with pytest.raises(ValueError, match=r"read plan|valid Kind"):
        ReadPlan.from_json(described)
