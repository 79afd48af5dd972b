"""Which columns of order lines identify a basket, going by their names and their cells."""

from enum import IntEnum

from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.other_roles import find_scopes
from mrtool.readers.sniff.sample import ColumnSample

MIN_GROUPING = 0.1
"""A column groups the lines if at least this share of its ids have several adjacent lines."""
_IDS_PER_REUSED_ID = 20  # up to one order in twenty may span midnight, or be a slip
_MIN_DISTINCT_AMOUNT_SHARE = 0.9  # under a bare word such as `Purchase`


class IdKind(IntEnum):
    """What a column may identify. The later kinds are likelier to be a basket."""

    NOTHING = 0
    ANYTHING = 1
    CUSTOMER = 2
    GROUP = 3
    """It has no usual name, but codes whose lines stand together as those of an order do."""
    ORDER = 4


def id_kind(sample: ColumnSample, name: str) -> IdKind:
    if sample.is_order_id(name):
        return IdKind.ORDER
    if sample.is_customer(name):
        return IdKind.CUSTOMER
    if words.is_item_name(name) or words.is_order_name(name) or sample.is_yes_or_no(name):
        return IdKind.NOTHING
    may_be_id = words.is_id_name(name) or words.has_id_suffix(name) or name == sample.names[0]
    if may_be_id and _has_lines_of_orders(sample, name):
        return IdKind.GROUP
    return IdKind.ANYTHING if words.is_id_name(name) else IdKind.NOTHING


def _has_lines_of_orders(sample: ColumnSample, name: str) -> bool:
    """Tell whether codes group the lines, and more finely than a customer's postcode would."""
    has_role = words.rank(name, words.SHOPS + words.TIMES + words.MEASURES)
    if has_role or not sample.has_codes(name) or sample.grouping([name]) < MIN_GROUPING:
        return False
    if sample.has_dates(name) or sample.has_flags(name) or sample.has_fractions(name):
        return False
    customers = sample.named(words.CUSTOMERS, sample.unassigned)[:1]
    return words.is_row_number_name(name) or not customers or sample.varies_within(name, customers)


def unknown_columns(sample: ColumnSample, columns: list[str]) -> list[str]:
    """Return the columns that are not plainly customers, items, amounts, times or shops."""
    roles = words.CUSTOMERS + words.LIKELY_ITEMS + words.MEASURES + words.TIMES + words.SHOPS
    return [name for name in columns if not words.rank(name, roles) and not sample.has_dates(name)]


def find_id_candidates(sample: ColumnSample) -> list[list[str]]:
    """Return the sets of columns that may identify a basket, the likeliest first."""
    others = [name for name in sample.used_columns() if not words.is_item_name(name)]
    others = [name for name in others if not sample.is_yes_or_no(name)] or others
    found = find_id_columns(sample) or (unknown_columns(sample, others) or others)[:1]
    if found and _starts_again(sample, found[0]):
        return [scoped(sample, found[0]), *([name] for name in found)]
    return [[name] for name in found]


def find_id_columns(sample: ColumnSample) -> list[str]:
    """Return the likeliest id column, and then any that is as likely but gives other baskets.

    A column that is distinct on every line is passed over if another one groups the lines.
    """
    kinds = {
        name: id_kind(sample, name) for name in [*sample.data_columns(), *sample.given_customer]
    }
    columns = [name for name in kinds if kinds[name] and (sample.filled(name) or not sample.rows)]
    if any(_groups_lines(sample, name) for name in columns if kinds[name] >= IdKind.CUSTOMER):
        columns = [name for name in columns if not _is_line_id(sample, name)] or columns

    def score(name: str) -> tuple[int, ...]:
        cells = sample.filled(name)
        is_grouped = sample.grouping([name]) > 0
        return (
            kinds[name],
            sample.is_filled(name),
            len(set(cells)) > 1 and not sample.has_flags(name),
            not grid.are_distinct(cells),
            words.rank(name, words.CUSTOMERS),
            is_grouped,
            words.has_id_suffix(name),
            is_grouped and "order" in words.simplify(name),  # rather than one of its checks
        )

    return sample.best(columns, score)


def _groups_lines(sample: ColumnSample, name: str) -> bool:
    return sample.is_filled(name) and sample.grouping(scoped(sample, name)) >= MIN_GROUPING


def _is_line_id(sample: ColumnSample, name: str) -> bool:
    cells = sample.filled(name)
    share = 1 if words.has_id_suffix(name) else _MIN_DISTINCT_AMOUNT_SHARE
    is_distinct = sample.is_filled(name) and grid.are_distinct(cells, share)
    return is_distinct and not sample.grouping([name])


def scoped(sample: ColumnSample, id_column: str) -> list[str]:
    """Return an id column, and the date and the shop within which its ids may start again."""
    return [id_column, *sample.by_day(find_scopes(sample, id_column))]


def _starts_again(sample: ColumnSample, id_column: str) -> bool:
    """Tell whether the sample has the same ids on several days, or in several shops."""
    for scope in find_scopes(sample, id_column):
        groups = sample.group(scope, by=[id_column])
        reused = sum(len(set(map(words.strip_time, cells))) > 1 for cells in groups)
        if reused > (len(groups) / _IDS_PER_REUSED_ID if sample.is_order_id(id_column) else 0):
            return True
    return False
