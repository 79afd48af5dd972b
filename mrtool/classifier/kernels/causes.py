"""Tracing each row's prediction to its columns, and to the rules that did most for it.

`classifier.contributions` and `classifier.causes` explain the methods. Rows are not sorted by class
here, so the bit of row r in a bitset is bit r.
"""

from typing import NamedTuple

from mrtool.classifier.kernels.bitsets import Antecedents, ConditionBitsets
from mrtool.jit import Floats, Ints, helper, kernel


class RulePath(NamedTuple):
    """A model's rules, on the way from a typical row to a given one.

    An *entry* is a position in `conditions`: one condition of one rule. The default is not listed.
    """

    offsets: Ints
    conditions: Ints
    columns: Ints
    """The column of each entry."""
    shares: Floats
    """The share of typical rows that meets each entry."""
    points: Floats
    """Where the path is sampled, strictly between 0 and 1."""
    point_weights: Floats


class PathBuffers(NamedTuple):
    """Working memory for one row."""

    gaps: Floats
    """For each entry, 1 if the row meets it and else 0, less its share."""
    chances: Floats
    """For each rule, the chance that it matches at the current point."""
    slopes: Floats
    """For each rule, how fast the prediction grows with that chance."""


class CauseRankings(NamedTuple):
    """Lists of causes, strongest first. List n is `causes[offsets[n]:offsets[n + 1]]`.

    Cause r is that rule r matches, and cause `rules + r` is that it fails.
    """

    offsets: Ints
    causes: Ints


@helper
def _meets(bitsets: ConditionBitsets, condition: int, row: int) -> int:
    word: int = bitsets.bits[condition * bitsets.words + (row >> 6)]
    return (word >> (row & 63)) & 1


@helper
def _fill_gaps(bitsets: ConditionBitsets, path: RulePath, row: int, gaps: Floats) -> None:
    for entry in range(len(gaps)):
        gaps[entry] = _meets(bitsets, path.conditions[entry], row) - path.shares[entry]


@helper
def _fill_chances(path: RulePath, point: float, buffers: PathBuffers) -> None:
    for rule in range(len(buffers.chances)):
        chance = 1.0
        for entry in range(path.offsets[rule], path.offsets[rule + 1]):
            chance *= path.shares[entry] + point * buffers.gaps[entry]
        buffers.chances[rule] = chance


@helper
def _add_derivatives(path: RulePath, step: int, buffers: PathBuffers, totals: Floats) -> None:
    """Add to each column's total what its conditions do to the prediction at one point."""
    point = path.points[step]
    for rule in range(len(buffers.chances)):
        effect = path.point_weights[step] * buffers.slopes[rule] * buffers.chances[rule]
        for entry in range(path.offsets[rule], path.offsets[rule + 1]):
            gap = buffers.gaps[entry]
            # Dividing by a condition's own chance leaves the chance of the rule's other ones.
            totals[path.columns[entry]] += effect * gap / (path.shares[entry] + point * gap)


@kernel
def add_sum_contributions(
    bitsets: ConditionBitsets,
    path: RulePath,
    weights: Floats,
    directions: Floats,
    buffers: PathBuffers,
    totals: Floats,
) -> int:
    """Add to `totals`, a matrix of rows by columns, where the rules that match a row are summed.

    `weights` is a matrix of rules by classes, and `directions` one of rows by classes. What a rule
    is worth to a row is the dot product of the two.
    """
    rows = bitsets.class_rows[1]
    classes = len(directions) // rows
    columns = len(totals) // rows
    for row in range(rows):
        for rule in range(len(buffers.slopes)):
            slope = 0.0
            for label in range(classes):
                slope += weights[rule * classes + label] * directions[row * classes + label]
            buffers.slopes[rule] = slope
        _fill_gaps(bitsets, path, row, buffers.gaps)
        for step in range(len(path.points)):
            _fill_chances(path, path.points[step], buffers)
            _add_derivatives(path, step, buffers, totals[row * columns :])
    return 0


@helper
def _fill_list_slopes(outcomes: Floats, buffers: PathBuffers) -> None:
    """A rule counts by the chance of reaching it, and by how it differs from the rules after it."""
    rules = len(buffers.slopes)
    rest = outcomes[rules]
    for rule in range(rules - 1, -1, -1):
        buffers.slopes[rule] = outcomes[rule] - rest
        rest += buffers.chances[rule] * buffers.slopes[rule]
    reach = 1.0
    for rule in range(rules):
        buffers.slopes[rule] *= reach
        reach *= 1 - buffers.chances[rule]


@helper
def _fill_vote_slopes(outcomes: Floats, buffers: PathBuffers) -> None:
    """Differentiate the mean of the expected votes, in which the default votes if no rule does."""
    rules = len(buffers.slopes)
    votes, total, no_match = 0.0, 0.0, 1.0
    for rule in range(rules):
        votes += buffers.chances[rule]
        total += buffers.chances[rule] * outcomes[rule]
        no_match *= 1 - buffers.chances[rule]
    votes += no_match
    mean = (total + no_match * outcomes[rules]) / votes
    for rule in range(rules):
        no_other_match = no_match / (1 - buffers.chances[rule])
        displaced = no_other_match * (outcomes[rules] - mean)
        buffers.slopes[rule] = (outcomes[rule] - mean - displaced) / votes


@kernel
def add_list_contributions(
    bitsets: ConditionBitsets,
    path: RulePath,
    outcomes: Floats,
    is_vote: bool,
    targets: Ints,
    buffers: PathBuffers,
    totals: Floats,
) -> int:
    """Do the same for a decision list, and for the probability of each row's target class.

    `outcomes` is a matrix of classes by rules, with the default. It has what each rule predicts, or
    with `is_vote` what it votes for.
    """
    rules = len(buffers.slopes)
    columns = len(totals) // len(targets)
    for row in range(len(targets)):
        target_outcomes = outcomes[targets[row] * (rules + 1) :]
        _fill_gaps(bitsets, path, row, buffers.gaps)
        for step in range(len(path.points)):
            _fill_chances(path, path.points[step], buffers)
            if is_vote:
                _fill_vote_slopes(target_outcomes, buffers)
            else:
                _fill_list_slopes(target_outcomes, buffers)
            _add_derivatives(path, step, buffers, totals[row * columns :])
    return 0


@helper
def _matches(bitsets: ConditionBitsets, antecedents: Antecedents, rule: int, row: int) -> int:
    is_match = 1
    for entry in range(antecedents.offsets[rule], antecedents.offsets[rule + 1]):
        is_match &= _meets(bitsets, antecedents.conditions[entry], row)
    return is_match


@kernel
def find_main_causes(
    bitsets: ConditionBitsets,
    antecedents: Antecedents,
    rankings: CauseRankings,
    lists: Ints,
    condition_features: Ints,
    main_features: Ints,
    causes: Ints,
) -> int:
    """Give each row r the first cause of the ranking `lists[r]` that holds and is in its feature.

    A failure is in the features whose conditions fail. If no cause is in the feature, the row gets
    the first that holds. If none holds, it keeps the negative number that the caller gave it.
    """
    rules = len(antecedents.offsets) - 1
    for row in range(len(lists)):
        for at in range(rankings.offsets[lists[row]], rankings.offsets[lists[row] + 1]):
            cause = rankings.causes[at]
            needs_match = 1 if cause < rules else 0
            rule = cause if needs_match else cause - rules
            if _matches(bitsets, antecedents, rule, row) != needs_match:
                continue
            is_in_feature = False
            for entry in range(antecedents.offsets[rule], antecedents.offsets[rule + 1]):
                condition = antecedents.conditions[entry]
                if condition_features[condition] == main_features[row]:
                    is_in_feature |= _meets(bitsets, condition, row) == needs_match
            if is_in_feature or causes[row] < 0:
                causes[row] = cause
            if is_in_feature:
                break
    return 0


@kernel
def find_matching_causes(
    bitsets: ConditionBitsets,
    antecedents: Antecedents,
    rankings: CauseRankings,
    lists: Ints,
    main_causes: Ints,
    matches: Ints,
) -> int:
    """Fill each row of the matrix `matches` with the first rules of its ranking that match it.

    Its main cause goes first, if that is a match. Cells that are not needed are left as they are.
    """
    rules = len(antecedents.offsets) - 1
    depth = len(matches) // len(lists)
    for row in range(len(lists)):
        found = 0
        if 0 <= main_causes[row] < rules:
            matches[row * depth] = main_causes[row]
            found = 1
        for at in range(rankings.offsets[lists[row]], rankings.offsets[lists[row] + 1]):
            if found == depth:
                break
            rule = rankings.causes[at]
            is_other_rule = rule < rules and rule != main_causes[row]
            if is_other_rule and _matches(bitsets, antecedents, rule, row):
                matches[row * depth + found] = rule
                found += 1
    return 0
