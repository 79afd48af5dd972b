"""These tests start no Java. Those that do are in tests/end_to_end/test_spark.py."""

import os
from pathlib import Path

from mrtool.engine.runners.spark.session import (
    SessionRequest,
    _temporary_spark_home,
    default_settings,
)

CLUSTER = {"spark.master": "yarn"}


def test_with_no_master_chosen_the_session_is_local_and_retries():
    chosen = {"spark.master": "local[*]", "spark.app.name": "pyspark-shell"}
    assert default_settings(SessionRequest(workers=3, scratch="file:///big"), chosen) == {
        "spark.master": "local[3,3]",
        "spark.app.name": "mrtool",
        "spark.local.dir": "/big",
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
    }
    assert "spark.master" not in default_settings(SessionRequest("local[*]"), chosen)


def test_a_cluster_is_asked_for_memory_outside_javas_heap():
    assert default_settings(SessionRequest(workers=4, memory="8G"), CLUSTER) == {
        "spark.app.name": "mrtool",
        "spark.executor.memoryOverhead": "10240",
        "spark.executor.cores": "4",
    }


def test_the_defaults_give_way_to_what_was_chosen():
    chosen = CLUSTER | {
        "spark.app.name": "nightly",
        "spark.executor.pyspark.memory": "2g",
        "spark.executor.cores": "2",
    }
    assert default_settings(SessionRequest(workers=4, memory="8G"), chosen) == {}


def test_a_local_cluster_works_outside_sparks_installation(tmp_path, monkeypatch):
    for name in ("jars", "work"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "precious").touch()
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    with _temporary_spark_home():
        home = Path(os.environ["SPARK_HOME"])
        assert (home / "jars/precious").exists()
        (home / "work/app-1").mkdir(parents=True)
    assert os.environ["SPARK_HOME"] == str(tmp_path)
    assert not home.exists()
    assert sorted(tmp_path.rglob("*")) == before
