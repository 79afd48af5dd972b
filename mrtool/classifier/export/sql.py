"""A model as one SELECT, which gives `label` and a `p_CLASS` for each class."""

import re
from collections.abc import Sequence

from mrtool.classifier import shares
from mrtool.classifier.export.cells import read_features
from mrtool.classifier.export.columns import used_columns
from mrtool.classifier.export.language import Expression
from mrtool.classifier.export.scoring import RuleExpressions
from mrtool.classifier.export.sql_language import MAX_CHAIN, SqlLanguage
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.classifier.text import if_then_text
from mrtool.errors import LimitError, UsageError
from mrtool.readers.formats.connections import quote_name

MAX_SUMMED_RULES = 20_000
"""More rules that add up or vote would take more steps than a database can plan."""
_RULES_PER_STEP = MAX_CHAIN - 1
_MIN_EXPONENT = -700.0  # PostgreSQL raises an error if `exp` underflows
_NAME = r'"((?:[^"]|"")+)"|([^."][^.]*)'
_TABLE = re.compile(rf"(?:{_NAME})(?:\.(?:{_NAME}))*")


def sql_query(model: Model, dialect: str, table: str, kept: Sequence[str] = ()) -> str:
    """Return the query that scores a table's rows. The `kept` columns come first in its result."""
    language = SqlLanguage(dialect)
    results = [(name, language.column(name)) for name in kept]
    features, readable = read_features(language, used_columns(model))
    scoring = RuleExpressions(language, model, features)
    score = _first_match if shares.is_first_match(model) else _all_matches
    label, probabilities = score(language, model, scoring, readable)
    results.append(("label", label))
    results += zip((f"p_{name}" for name in model.schema.classes), probabilities, strict=True)
    return language.query(_table_name(table), results)


def _table_name(table: str) -> str:
    """Quote a table's name, in which a point follows a schema unless it is in double quotes.

    >>> print(_table_name('sales.new rows'), _table_name('"v1.2"'))
    "sales"."new rows" "v1.2"
    """
    if not _TABLE.fullmatch(table):
        raise UsageError(f"--table {table} is not a table's name; write it like rows or sales.rows")
    parts = (quoted.replace('""', '"') or plain for quoted, plain in re.findall(_NAME, table))
    return ".".join(map(quote_name, parts))


def _first_match(
    language: SqlLanguage, model: Model, scoring: RuleExpressions, readable: Expression
) -> tuple[Expression, list[Expression]]:
    lines = [f"CASE WHEN {readable} IS NULL THEN NULL"]
    for number, rule in enumerate(model.rules, 1):
        case = f"WHEN {scoring.matches(rule)} THEN" if number < len(model.rules) else "ELSE"
        lines += [f"-- {if_then_text(model, rule)}", f"{case} {number}"]
    first = language.define("rule", Expression("\n      ".join(lines) + " END"))
    labels, probabilities = Predictor(model, explains=False).rule_outcomes()
    names = [language.text(model.schema.classes[label]) for label in labels.tolist()]
    chances = [language.pick(first, column, first=1) for column in probabilities.T.tolist()]
    return language.pick(first, names, first=1), chances


def _all_matches(
    language: SqlLanguage, model: Model, scoring: RuleExpressions, readable: Expression
) -> tuple[Expression, list[Expression]]:
    call, define = language.call, language.define
    scores = _scores(language, model, scoring)
    if model.is_additive:
        top = define("top", call("max", *scores))
        gaps = (call("max", call("-", score, top), _MIN_EXPONENT) for score in scores)
        odds = [define("odds", call("exp", gap)) for gap in gaps]
    else:
        has_no_votes = call("equal", define("votes", call("+", *scores)), 0)
        pairs = zip(shares.rule_probabilities(model)[-1].tolist(), scores, strict=True)
        odds = [define("odds", language.choose([(has_no_votes, one)], own)) for one, own in pairs]
    total = define("total", call("*", call("+", *odds), readable))
    probabilities = [define("p", call("/", one, total)) for one in odds]
    label = scoring.label(scoring.likeliest(scores), probabilities)
    label = define("label", call("*", label, readable))
    return language.pick(label, list(map(language.text, model.schema.classes))), probabilities


def _scores(language: SqlLanguage, model: Model, scoring: RuleExpressions) -> list[Expression]:
    """Define each class's sum of weights. They are added in order, as `predict` adds them."""
    if model.size > MAX_SUMMED_RULES:
        raise LimitError(
            f"SQL can add up {MAX_SUMMED_RULES:,} rules, and the model has {model.size:,}; "
            "train with fewer --rules, or give --format python"
        )
    weights = shares.rule_weights(model)
    zero = language.as_double(0)
    scores: list[Expression] = []
    for start in range(0, len(model.rules), _RULES_PER_STEP):
        group = weights[start : start + _RULES_PER_STEP]
        indicators = [scoring.indicator(start + offset) for offset in range(len(group))]
        sums = []
        for score, column in zip(
            scores or [zero] * weights.shape[1], group.T.tolist(), strict=True
        ):
            pairs = zip(indicators, column, strict=True)
            terms = [language.call("*", matches, weight) for matches, weight in pairs if weight]
            sums.append(language.define("score", language.call("+", score, *terms)))
        scores = sums
        language.pause()
    return scores
