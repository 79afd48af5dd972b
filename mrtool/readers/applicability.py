"""Refusing options that have no meaning for an input, so that none is ever ignored."""

from collections.abc import Collection

from mrtool.dataset.plan import ReadPlan
from mrtool.errors import UsageError
from mrtool.options.declare import flag_of
from mrtool.readers.request import ReadRequest
from mrtool.readers.sources import TEXT

_LAYOUT_NAMES = {
    "plain": "baskets with no header",
    "baskets": "a basket in each row",
    "long": "order lines",
    "table": "a table",
    "onehot": "a one-hot table",
}
_WITH_COLUMNS = ("baskets", "long", "table", "onehot")
_LAYOUTS_BY_OPTION = {
    "rows": _WITH_COLUMNS,
    "weight_column": _WITH_COLUMNS,
    "missing_values": _WITH_COLUMNS,
    "decimal": _WITH_COLUMNS,
    "date_order": _WITH_COLUMNS,
    "time_column": ("baskets", "long", "onehot"),
    "customer_column": ("baskets", "long", "onehot"),
    "item_separator": ("baskets", "long", "table"),
    "missing_id": ("long", "onehot"),
    "ids_per_file": ("long", "onehot"),
    "name_column": ("long",),
    "quantity_column": ("long",),
    "price_column": ("long",),
    "value_column": ("long",),
    "bins": ("table",),
    "text_column": ("table",),
    "keep_column": ("table",),
}
_FORMATS_BY_OPTION = {
    "sheet": ("workbook",),
    "table": ("database",),
    "query": ("database",),
    "delimiter": (TEXT,),
    "encoding": (TEXT, "ARFF", "JSON", "SPMF"),
}


def check_formats(request: ReadRequest, formats: Collection[str]) -> None:
    """Refuse an option that is for none of the formats that the input has."""
    for option, allowed in _FORMATS_BY_OPTION.items():
        if request.is_given(option) and not set(allowed).intersection(formats):
            raise UsageError(
                f"{flag_of(option)} is for a {allowed[0]} input, and this one is "
                f"{' and '.join(sorted(formats))}; leave it out"
            )


def check_layout(request: ReadRequest, plan: ReadPlan, source: str) -> None:
    """Refuse an option that is for other layouts than the plan's."""
    layout = plan.layout if plan.item_columns else "plain"
    for option, allowed in _LAYOUTS_BY_OPTION.items():
        is_for_names_file = option == "name_column" and request.names
        is_harmless = not getattr(request, option)  # such as --item-separator none
        if (
            request.is_given(option)
            and layout not in allowed
            and not (is_for_names_file or is_harmless)
        ):
            raise UsageError(
                f"{flag_of(option)} does not apply to {source}, which is read as "
                f"{_LAYOUT_NAMES[layout]}; leave it out, or check --layout and --header"
            )
    if request.is_given("returns") and request.returns == "drop" and not plan.quantity_column:
        raise UsageError(
            f"--returns drop needs order lines with a quantity, and {source} shows none; "
            "give --quantity-column, or leave it out"
        )
