"""Findings in tables."""

import random

import mrtool


def table(seed, columns, rows=3000):
    """Return rows with three columns of noise, and those that a function of a generator gives."""
    generator = random.Random(seed)
    return [
        {"pet": generator.choice("cde"), "size": generator.random(), "car": generator.choice("xy")}
        | columns(generator)
        for _ in range(rows)
    ]


def columns_of(findings):
    return sorted(sorted(item.partition("=")[0] for item in one["group"]) for one in findings)


def test_independent_columns_have_no_findings():
    def columns(generator):
        return {f"c{n}": generator.choices("abcd", [20, 5, 2, 1])[0] for n in range(10)}

    assert [len(mrtool.mine(table(seed, columns, 600), layout="table")) for seed in range(10)] == [
        0
    ] * 10


def test_a_column_that_restates_another_is_said_once():
    def columns(generator):
        town = generator.randrange(12)
        sails = generator.random() < (0.8 if town == 3 else 0.1)
        code = town if generator.random() < 0.99 else generator.randrange(12)
        return {
            "town": f"t{town}",
            "code": f"c{code}",
            "county": f"k{town // 2}",
            "sport": "sail" if sails else "run",
        }

    found = list(mrtool.mine(table(1, columns), layout="table"))
    assert columns_of(found) == [["code", "town"], ["sport", "town"]]
    assert found[0]["evidence"].endswith("The columns code and county only restate town")
    assert sorted(found[1]["group"]) == ["sport=sail", "town=t3"]


def test_a_copy_with_blanks_is_said_once_too():
    def columns(generator):
        plan = generator.choice(["basic", "plus", "pro"])
        return {"plan": plan, "copy": plan.upper() if generator.random() < 0.7 else None}

    (finding,) = mrtool.mine(table(4, columns), layout="table")
    assert "only restates" in finding["evidence"]


def test_two_columns_of_two_values_or_of_numbers_have_no_mirror_image():
    def columns(generator):
        smokes, height = generator.random() < 0.5, generator.gauss(170, 10)
        coughs = smokes == (generator.random() < 0.8)
        weight = height + generator.gauss(0, 5)
        return {
            "smokes": "ny"[smokes] + "!",
            "coughs": "ny"[coughs] + "!",
            "height": height,
            "weight": weight,
        }

    found = mrtool.mine(table(2, columns), layout="table")
    assert columns_of(found) == [["coughs", "smokes"], ["height", "weight"]]


def test_an_interaction_of_three_columns_is_one_finding():
    def columns(generator):
        one, other = generator.randrange(2), generator.randrange(2)
        return {"a=b": f"v{one}", "b": f"v{other}", "c": f"v{one ^ other}"}

    (finding,) = mrtool.mine(table(3, columns), layout="table")
    assert (len(finding["group"]), finding["confidence"]) == (3, 1)
    assert " rows with " in finding["evidence"]
