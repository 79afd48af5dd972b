from mrtool.options.output import TEXT_FORMAT_NAMES
from mrtool.output.writers.text_formats import TEXT_FORMATS


def test_the_help_names_the_text_formats_that_exist():
    assert set(TEXT_FORMATS) == set(TEXT_FORMAT_NAMES)
