import mrtool_sim
from mrtool.options.simulate import EXAMPLE_NAMES


def test_the_help_names_the_examples_that_exist():
    assert sorted(EXAMPLE_NAMES) == sorted(mrtool_sim.EXAMPLES)
