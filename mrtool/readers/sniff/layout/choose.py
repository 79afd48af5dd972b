"""The order in which the layouts are tried."""

from dataclasses import replace

from mrtool.errors import UsageError
from mrtool.readers.sniff.layout.baskets import basket_roles, listed_roles, padded_roles
from mrtool.readers.sniff.layout.order_lines import line_roles
from mrtool.readers.sniff.layout.sample import ColumnSample
from mrtool.readers.sniff.layout.tables import is_table, table_roles
from mrtool.readers.sniff.roles import Roles


def choose_roles(sample: ColumnSample) -> Roles:
    roles = _choose(sample)
    used = {*roles.ids, *roles.values}
    return replace(roles, unused=tuple(name for name in sample.names if name not in used))


def _choose(sample: ColumnSample) -> Roles:
    layout = sample.options.layout
    if not sample.items and not sample.free:
        raise UsageError(f"{sample.source} has no column left for the items; name fewer")
    if layout in ("table", "onehot"):
        return table_roles(sample, layout)
    roles = listed_roles(sample) or padded_roles(sample)
    if roles is None and layout == "baskets":
        ids = sample.ids or sample.row_ids(strictly=True)[:1]
        return basket_roles(sample, ids, sample.items or sample.others(ids), is_ragged=True)
    return roles or (table_roles(sample, "table") if is_table(sample) else line_roles(sample))
