"""Every export gives what `predict` gives, in the program that it is meant for."""

import datetime
import random
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest

import mrtool
from mrtool.classifier.data.schema import Feature, FeatureSchema
from mrtool.classifier.decision import with_decision
from mrtool.classifier.model import FeatureCondition, Model, Rule
from mrtool.dataset.plan import ColumnType, Kind, ReadPlan
from mrtool.dataset.values import parse_value
from mrtool.options.classify import DecisionOptions
from mrtool.options.learners import LEARNERS, TrainingOptions
from tests.support import scorers
from tests.support.classifier_tables import mixed_rows

FIXTURES = Path(__file__).parents[3] / "fixtures"
CLASSES = ("it's", 'a "b" <c> & d', "\\N é\n--")
ODD = 'o\'k "x"; -- <a> & {0} %s\\'
NUMBER, WORDS = ColumnType(Kind.NUMBER), ColumnType(Kind.NUMBER, has_words=True)


def times(kind, *texts):
    return tuple(parse_value(text, kind) for text in texts)


DAYS = times(Kind.TIME, "1999-12-31", "2024-03-01", "2024-03-04 08:30:00.25", "2024-03-04 20:00")
COLUMNS = {
    # Each has its type, its values or its cuts, and some cells as text.
    ODD: (
        ColumnType(),
        ("O'Neil", 'say "hi"', "a\\b", "x\ty\nz", "]]><!--", "École", "ЖУК", "two words", "None"),
        ["O'Neil", "o'neil", ' SAY "HI" ', "a\\b", "x\ty\nz", "]]><!--", "ÉCOLE", "école",
         "E\u0301cole", "жук", "Two\xa0Words", "None", "none", "NULL", "n/a", "?", "", None, "new"],
    ),
    "twins": (
        ColumnType(keeps_na=True), ("aa", "AA", "NA", "EU"), ["aa", "AA", "Aa", "NA", "eu", "na"]
    ),
    "code": (
        ColumnType(), ("4", "007", "2.5", "x"), ["4", "4.0", "04", "007", "7", "2,5", "-4", "X"]
    ),
    "flag": (NUMBER, ("0", "1"), ["0", "1", "1.0", "TRUE", "false", "-", "none", "2", None]),
    "wed": (ColumnType(), ("No", "Yes"), ["Yes", "no", "true", "FALSE", "1", "0", "maybe", None]),
    "amount": (
        NUMBER,
        (-3.0, 0.1, 12.0, 1200.5),
        ["0.1", " 12 ", "12.01", "1e3", "$1,200.50", "1,200.51", "(3)", "2-", "12%", ".05", "+13",
         "1 300", "N/A", "-", "NONE", "", None],
    ),
    "price": (
        ColumnType(Kind.NUMBER, decimal="comma", knows_decimal=True),
        (1.3, 1000.0),
        ["1,25", "1,250", "1.250", "1.000,01", "2 €", "0,5"],
    ),
    "years": (WORDS, (1.5, 10.0), ["1", "10", "11", "10+", "Under One", "5-10", "x", "NA", None]),
    "day": (
        ColumnType(Kind.TIME, date_order="mdy"),
        DAYS,
        ["2024-03-01", "2024-03-01 00:00:01", "2024-03-04T08:30:00.25Z", "3/2/2024", "2/3/24",
         "2024-03-04 08:30:00.26-05:00", "12/31/99", "3/4/2024 8:15 PM", "3/4/2024 12:15 am",
         "02.03.2024", "1 March 2024", "Mar 2, 2024", "2024-03", "NULL", None],
    ),
    "hour": (
        ColumnType(Kind.CLOCK),
        times(Kind.CLOCK, "08:30", "13:00"),
        ["8:30", "08:30:01", "12:59 pm", "1:01 PM", "12:10 am", None],
    ),
}  # fmt: skip
TYPED = {
    "code": pa.array([4.0, 2.5, 7.0, None]),
    "flag": pa.array([True, False, None]),
    "wed": pa.array([True, False, None]),
    "amount": pa.array([0.1, 12.0, 12.000000000000002, -3.0, 1e20, float("nan"), None]),
    "price": pa.array([1.25, 1.35, 1250.0]),
    "years": pa.array([1, 10, 11, None]),
    "day": pa.array([datetime.datetime(2024, 3, 1), datetime.datetime(2024, 3, 4, 8, 30, 1), None]),
    "hour": pa.array([datetime.time(8, 30), datetime.time(13, 0, 1), None]),
}


@pytest.fixture(
    scope="module", params=["sqlite", "duckdb", "postgres", "python", "jpmml", "pypmml"]
)
def score(request):
    if request.param == "postgres":
        with scorers.postgres_scorer() as function:
            yield function
    elif request.param.endswith("pmml"):
        with scorers.pmml_scorer(request.param) as function:
            yield function
    else:
        yield getattr(scorers, f"score_in_{request.param}")


def assert_same(score, model, table):
    expected = mrtool.predict(model, table).to_pylist()
    for row, found, one in zip(table.to_pylist(), score(model, table), expected, strict=True):
        wanted = {f"p_{name}": chance for name, chance in one["probabilities"].items()}
        assert {name: found.get(name) for name in wanted} == pytest.approx(wanted, abs=1e-12), row
        assert found["label"] == one["label"], row


def awkward_schema(**options):
    features = [Feature("years (words)", ("10+", "under one", "5-10"))]
    for name, (_, known, _) in COLUMNS.items():
        is_nominal = isinstance(known[0], str)
        features.append(Feature(name, known) if is_nominal else Feature(name, None, known))
    types = {name: column[0] for name, column in COLUMNS.items()}
    plan = ReadPlan("table", types=types, options=options)
    return FeatureSchema(tuple(features), "label", CLASSES, plan)


def awkward_table(rows=19, **typed):
    columns = {name: pa.array(cells) for name, (_, _, cells) in COLUMNS.items()} | typed
    return pa.table(
        {name: one.take([at % len(one) for at in range(rows)]) for name, one in columns.items()}
    )


def model_of(schema, antecedents, kind):
    """Return a model with random consequents, in which it shows if any rule is misapplied."""
    generator, classes = random.Random(0), range(len(schema.classes))
    rules = []
    for antecedent in [*antecedents, ()]:
        counts = tuple(generator.randint(1, 30) for _ in classes)
        weights = tuple(generator.uniform(-1, 1) for _ in classes) if kind == "additive" else None
        rules.append(Rule(antecedent, generator.choice(classes), counts, weights))
    training = TrainingOptions(predict="group" if kind == "votes" else "single")
    return Model(schema, training, tuple(100 + label % 2 for label in classes), tuple(rules))


def rule_for_each_code(schema):
    codes = (
        (at, code) for at, one in enumerate(schema.features) for code in range(one.last_code + 1)
    )
    return model_of(schema, [(FeatureCondition(at, code, code),) for at, code in codes], "additive")


def random_antecedents(schema, count, length):
    generator = random.Random(1)

    def condition(at):
        last = schema.features[at].last_code
        if not schema.features[at].is_numeric:
            return FeatureCondition.one_of(at, generator.choices(range(last + 1), k=3))
        low = generator.randint(0, last)
        return FeatureCondition(at, low, generator.randint(low, last) if low else 0)

    features = range(len(schema.features))
    return [tuple(map(condition, sorted(generator.sample(features, length)))) for _ in range(count)]


@pytest.mark.parametrize("typed", [{}, TYPED], ids=["text", "typed"])
def test_cells_are_read_as_predict_reads_them(score, typed):
    assert_same(score, rule_for_each_code(awkward_schema()), awkward_table(**typed))


def test_a_typed_number_has_no_thousands_mark(score, request):
    if "pmml" in request.node.callspec.id:
        pytest.skip("PMML makes text of a number")
    assert_same(
        score, rule_for_each_code(awkward_schema()), awkward_table(1, price=pa.array([1.125]))
    )


def test_the_model_s_own_missing_words_count(score):
    model = rule_for_each_code(awkward_schema(missing_values=("None", "12", "NULL")))
    assert_same(score, model, awkward_table(amount=TYPED["amount"]))


@pytest.mark.parametrize("kind", ["list", "additive", "votes"])
@pytest.mark.parametrize(
    "decision",
    [{}, {"positive": CLASSES[1], "threshold": 0.25}, {"class_weight": {CLASSES[0]: 2}}],
    ids=["likeliest", "threshold", "costs"],
)
def test_each_kind_of_model_and_of_decision(score, kind, decision):
    whole = awkward_schema()
    schema = replace(whole, features=whole.features[1:6])
    model = model_of(schema, random_antecedents(schema, 25, 2), kind)
    model = with_decision(model, DecisionOptions.from_options(**decision))
    assert_same(score, model, awkward_table(120))


@pytest.mark.parametrize("learner", LEARNERS)
def test_trained_models_and_those_of_version_1(score, learner):
    table = pa.Table.from_pylist([*mixed_rows(1, 40), {"age": 20, "plan": "NA", "spend": 70}])
    assert_same(score, mrtool.train(mixed_rows(0, 200), learner=learner), table)
    assert_same(score, mrtool.load_model(FIXTURES / "models-v1" / f"{learner}.json"), table)


@pytest.mark.parametrize("kind", ["list", "additive", "votes"])
def test_a_model_with_no_rules_or_one_class(score, kind):
    schema = awkward_schema()
    assert_same(score, model_of(schema, [], kind), awkward_table(2))
    schema = replace(schema, features=schema.features[2:3], classes=("only",))
    assert_same(score, model_of(schema, random_antecedents(schema, 1, 1), kind), awkward_table(2))


@pytest.mark.parametrize(
    ("kind", "rules", "classes"),
    [("list", 1100, 2), ("additive", 1100, 2), ("votes", 1100, 2), ("additive", 3, 260)],
)
def test_many_rules_and_many_classes(score, kind, rules, classes):
    features = tuple(Feature(f"c{at}", None, (1.0, 2.0, 3.0)) for at in range(4))
    schema = FeatureSchema(features, "label", tuple(map(str, range(classes))))
    generator = random.Random(2)
    table = pa.table({one.name: generator.choices(range(5), k=8) for one in features})
    assert_same(score, model_of(schema, random_antecedents(schema, rules, 3), kind), table)


@pytest.mark.parametrize("kind", ["list", "additive", "votes"])
def test_a_word_among_numbers_gets_no_answer(score, kind):
    schema = FeatureSchema((Feature("age", None, (30.0,)),), "buys", ("no", "yes"))
    model = model_of(schema, [(FeatureCondition(0, 1, 1),)], kind)
    first, *others = score(model, pa.table({"age": ["20", "old", "1.2.3", "1e999"]}))
    assert first["label"] is not None
    assert not any(value for one in others for value in one.values())
