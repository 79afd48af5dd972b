"""The order in which the layouts are tried."""

from dataclasses import replace

from mrtool.data.layouts.choosing.baskets import basket_roles, listed_roles, padded_roles
from mrtool.data.layouts.choosing.lines import line_roles
from mrtool.data.layouts.choosing.sample import Sample
from mrtool.data.layouts.choosing.tables import is_table, table_roles
from mrtool.data.layouts.roles import Roles
from mrtool.errors import UsageError


def choose_roles(sample: Sample) -> Roles:
    roles = _choose(sample)
    used = {*roles.ids, *roles.values}
    return replace(roles, unused=tuple(name for name in sample.names if name not in used))


def _choose(sample: Sample) -> Roles:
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
