import pytest

from mrtool.engine.runners.spark.jvm import Jvm, can_manage_jvm, is_jvm_connected


def test_the_installed_pyspark_has_the_undocumented_parts():
    assert can_manage_jvm()


@pytest.mark.parametrize(
    "part",
    [
        "pyspark.java_gateway.launch_gateway",
        "pyspark.SparkContext._gateway",
        "pyspark.SparkContext._jvm",
    ],
)
def test_without_one_of_them_java_is_left_to_the_builder(monkeypatch, part):
    monkeypatch.delattr(part)
    assert not can_manage_jvm()
    jvm = Jvm()
    jvm.start({}, log=None)
    assert not is_jvm_connected()
    jvm.stop()
