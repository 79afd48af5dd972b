"""The order in which the layouts are tried."""

from dataclasses import replace

from mrtool.errors import UsageError
from mrtool.readers.sniff.layout.baskets import basket_roles, list_column_roles, padded_roles
from mrtool.readers.sniff.layout.order_lines import order_line_roles
from mrtool.readers.sniff.layout.other_roles import add_other_roles, reject_unfit_columns
from mrtool.readers.sniff.layout.tables import is_table, table_roles
from mrtool.readers.sniff.layout.weights import reject_counted_lists, reject_likely_weight
from mrtool.readers.sniff.roles import Guess
from mrtool.readers.sniff.sample import ColumnSample


def choose_roles(sample: ColumnSample) -> Guess:
    """Return the layout and the role of every column. The first case that fits is taken:

    1. A table or a one-hot table, if the user said so.
    2. Baskets with a list in one cell: `tid,items / 1,"tea,jam"`.
    3. Baskets in numbered columns: `Item 1,Item 2 / tea,jam / jam,`.
    4. Baskets with an item in every cell, if the user said `--layout baskets`.
    5. A table, if nothing suggests order lines: `age,town / 30,Ely`.
    6. Order lines: `order_id,item / 1,tea / 1,jam`.
    """
    reject_unfit_columns(sample)
    reject_counted_lists(sample)
    guess = _choose_layout(sample)
    used = {*guess.plan.id_columns, *guess.plan.item_columns}
    others = tuple(name for name in sample.names if name not in used)
    plan = replace(guess.plan, other_columns=others, options=sample.options.remembered())
    reject_likely_weight(plan, sample)
    return guess._replace(plan=add_other_roles(plan, sample))


def _choose_layout(sample: ColumnSample) -> Guess:
    layout = sample.options.layout
    if not sample.given_items and not sample.unassigned:
        raise UsageError(
            f"{sample.source} has no column left for the items; "
            "give fewer columns to --exclude-column or --basket-column"
        )
    if layout in ("table", "onehot"):
        return table_roles(sample, layout)
    if roles := list_column_roles(sample) or padded_roles(sample):
        return roles
    if layout == "baskets":
        ids = sample.given_ids or sample.row_id_columns(strict=True)[:1]
        items = sample.given_items or sample.data_columns(without=ids)
        return basket_roles(sample, ids, items, is_ragged=True)
    if is_table(sample):
        return table_roles(sample, "table")
    return order_line_roles(sample)
