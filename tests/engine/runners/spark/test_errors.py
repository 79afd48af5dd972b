import pytest

from mrtool import RunError, UsageError
from mrtool.engine.runners.spark.errors import root_cause, translate_spark_error


@pytest.mark.parametrize(
    ("trace", "cause"),
    [
        ("[CAST_INVALID_INPUT] Not a number.\nValueError: no", "[CAST_INVALID_INPUT] Not a number"),
        ("KeyError: first\n  raise OSError: second\n", "KeyError: first"),
        ("org.apache.spark.SparkException: Lost task (executor 1): it died", "it died"),
        ("Invalid maximum heap\nError: Could not create the Java VM.", "Invalid maximum heap"),
        ("\n", "it gave no cause"),
    ],
)
def test_the_root_cause_is_one_line(trace, cause):
    assert root_cause(trace) == cause


@pytest.mark.parametrize(
    ("trace", "kind", "message"),
    [
        ("Traceback\n  mrtool.errors.UsageError: wrong; mend it", UsageError, "wrong; mend it"),
        ("ModuleNotFoundError: No module named 'mrtool'", UsageError, "spark.pyspark.python=PATH"),
        ("OSError: AWS Error ACCESS_DENIED", UsageError, "give the executors keys"),
        ("java.io.IOException: full", RunError, "Spark stopped the job: IOException: full"),
    ],
)
def test_a_known_cause_gets_its_remedy(trace, kind, message):
    error = translate_spark_error(Exception(trace))
    assert type(error) is kind
    assert message in str(error)
