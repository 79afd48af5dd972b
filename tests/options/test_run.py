import pytest

from mrtool import UsageError
from mrtool.options.run import RunOptions


@pytest.mark.parametrize(
    ("keywords", "uses_spark"),
    [
        ({}, False),
        ({"runner": "Local", "spark_conf": []}, False),
        ({"runner": "SPARK"}, True),
        ({"master": "yarn"}, True),
        ({"spark_conf": {"spark.ui.enabled": False}}, True),
        ({"spark_timeout": 5}, True),
    ],
)
def test_an_option_of_spark_chooses_it(keywords, uses_spark):
    assert RunOptions.from_options(**keywords).uses_spark is uses_spark


@pytest.mark.parametrize(
    "given", [{"spark.ui.enabled": False}, ["spark.ui.enabled=false"], "spark.ui.enabled=false"]
)
def test_settings_of_spark_are_text(given):
    assert RunOptions.from_options(spark_conf=given).spark_conf == (("spark.ui.enabled", "false"),)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"runner": "local", "master": "yarn"}, "--master is for Spark"),
        ({"runner": 5}, "or a SparkSession"),
        ({"spark_timeout": 0}, "--spark-timeout must be above 0"),
        ({"master": "yarn", "checkpoint": "here"}, "--checkpoint is for the local runner"),
    ],
)
def test_options_that_do_not_go_together_are_refused(keywords, message):
    with pytest.raises(UsageError, match=message):
        RunOptions.from_options(**keywords)
