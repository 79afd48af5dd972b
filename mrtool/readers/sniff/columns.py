"""Matching the columns of several files by name, and choosing their roles."""

from collections import Counter
from dataclasses import replace

from mrtool.errors import InputError, UsageError
from mrtool.options.read import ReadOptions
from mrtool.readers.item_names import clean_name
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.choose import choose_roles
from mrtool.readers.sniff.layout.sample import ColumnSample
from mrtool.readers.sniff.order_lines import reject_restarting_ids
from mrtool.readers.sniff.plan import ReadPlan, SniffedFile
from mrtool.readers.sniff.roles import ColumnRoles, join_names

_NAMES_IN_MESSAGE = 3


def plan_columns(
    files: list[SniffedFile], reference: SniffedFile, options: ReadOptions
) -> ReadPlan:
    """Spell every file's column names as the reference file does, and choose their roles."""
    names = _distinct_names(reference)
    files = _match_names(files, names)
    schemas = [file.source.schema for file in files if file.source.schema]
    has_unnamed_index = not (reference.names and reference.names[0])
    sample = ColumnSample(
        source=reference.source.name,
        names=names,
        rows=_sample_rows(files, names),
        options=options,
        list_columns=[clean_name(name) for schema in schemas for name in schema.lists],
        index=names[0] if has_unnamed_index else None,
    )
    roles = choose_roles(sample)
    if options.missing_id == "above" and len(roles.ids) > 1:
        raise UsageError(
            "--missing-id above needs a single --basket-column; "
            "give only one, or fill in the missing ids"
        )
    for file in files:
        _require_columns(file, reference, roles, names)
    if roles.layout == "long" and options.ids_per_file is None:
        reject_restarting_ids(files, roles)
    return ReadPlan(files, roles)


def _distinct_names(file: SniffedFile) -> list[str]:
    """Return a name of its own for every column: `a,,a` gives `a`, `column2` and `a (2)`."""
    assert file.names
    names = [clean_name(name) for name in file.names]
    if file.has_header and len(file.rows) > 1:
        # Cells that every row has beyond the end of the header are columns with no name.
        names += [""] * (min(map(grid.width, file.rows)) - len(names))
    seen: Counter[str] = Counter()
    for position, name in enumerate(names):
        name = name or f"column{position + 1}"
        seen[name] += 1
        names[position] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def _match_names(files: list[SniffedFile], names: list[str]) -> list[SniffedFile]:
    """Respell names such as `Order ID` as `order_id`. A file with no header takes `names`."""
    known = set(names)
    spellings = {words.simplify(name): name for name in names}

    def respell(name: str) -> str:
        return name if name in known else spellings.get(words.simplify(name), name)

    matched = []
    for file in files:
        own_names = _distinct_names(file) if file.names else names
        matched.append(replace(file, names=[respell(name) for name in own_names]))
    return matched


def _sample_rows(files: list[SniffedFile], names: list[str]) -> list[list[str]]:
    """Return the first rows of the files whose columns are in this order, without a last total."""
    rows: list[list[str]] = []
    for file in files:
        if file.names == names:
            rows += file.rows[: grid.MAX_SAMPLE_ROWS - len(rows)]
    if len(rows) > 1 and grid.is_total_row(rows[-1], above=rows[:-1]):
        rows.pop()
    return rows


def _require_columns(
    file: SniffedFile, reference: SniffedFile, roles: ColumnRoles, names: list[str]
) -> None:
    """Raise an error if a file lacks a column that is needed, or is a table with an extra one."""
    assert file.names
    needed = roles.ids if roles.is_ragged else roles.ids + roles.values
    own_names = set(file.names)
    unmatched = [name for name in needed if name not in own_names]
    if roles.layout in ("table", "onehot"):
        known = set(names)
        unmatched += [name for name in file.names if name not in known]
    if unmatched:
        raise InputError(
            f"{file.source.name} and {reference.source.name} do not both have the column "
            f"{join_names(unmatched, _NAMES_IN_MESSAGE)}; "
            "give them the same columns, or read them in separate runs"
        )
