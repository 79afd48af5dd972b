import inspect
from dataclasses import dataclass

import pytest

from mrtool import UsageError
from mrtool.options.declare import OptionGroup, option, takes_options
from mrtool.options.values import SWITCH, texts, whole_number


@dataclass(frozen=True)
class TeaOptions(OptionGroup):
    SECTION = "Tea"

    max_cups: int = option(whole_number(1, 9), "The most cups.", default=2)
    blend: tuple = option(texts("NAME"), "A leaf.", default=(), section="Leaves")
    iced: bool = option(SWITCH, "Serve it cold.", default=False)
    is_poured: bool = False

    def check(self):
        if self.iced and self.is_set("max_cups"):
            raise UsageError("--iced comes in a jug")


@takes_options(TeaOptions)
def brew(pot, **keywords):
    return pot, TeaOptions.from_keywords(keywords)


def test_fields_give_flags_and_sections():
    found = [(one.flag, one.section) for one in TeaOptions.options()]
    assert found == [("--max-cups", "Tea"), ("--blend", "Leaves"), ("--iced", "Tea")]
    assert [one.name for one in TeaOptions.options("iced")] == ["iced"]
    assert [one.name for one in TeaOptions.options(without=["blend"])] == ["max_cups", "iced"]


def test_none_is_the_default_and_one_value_is_a_list_of_one():
    assert brew("pot", max_cups=None, blend="assam") == ("pot", TeaOptions(2, ("assam",)))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_cups": 0}, "--max-cups must be a whole number of 1 or more"),
        ({"max_cups": 1.5}, "--max-cups must be a whole number"),
        ({"max_cups": 10}, "--max-cups can be 9 at most"),
        ({"max_cups": 3, "iced": True}, "comes in a jug"),
    ],
)
def test_values_are_checked_alone_and_together(keywords, message):
    with pytest.raises(UsageError, match=message):
        brew("pot", **keywords)


@pytest.mark.parametrize("name", ["sugar", "is_poured"])
def test_any_other_keyword_is_a_type_error(name):
    with pytest.raises(TypeError, match=f"{name} is not an option"):
        brew("pot", **{name: True})
    with pytest.raises(TypeError, match=f"{name} is not an option"):
        TeaOptions.from_options(**{name: True})


def test_the_signature_lists_the_options():
    assert str(inspect.signature(brew)) == "(pot, *, max_cups=None, blend=None, iced=None)"
