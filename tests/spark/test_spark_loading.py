"""Loading the jar and its library, and what happens when that cannot be done."""

import contextlib
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from py4j.protocol import Py4JJavaError
from spark_application import orders

from bench import spark_driver


@contextlib.contextmanager
def loaded_afresh(driver, jar):
    """Applications started in here find Faro in a class loader of their own."""
    thread = driver.jvm.java.lang.Thread.currentThread()
    usual = thread.getContextClassLoader()
    driver.stop()
    thread.setContextClassLoader(driver.jvm.faro.test.OwnLoader(str(jar)))
    try:
        yield
    finally:
        driver.stop()
        thread.setContextClassLoader(usual)


@contextlib.contextmanager
def pretending(driver, os_name):
    system = driver.jvm.java.lang.System
    real = system.setProperty("os.name", os_name)
    try:
        yield
    finally:
        system.setProperty("os.name", real)


def edited(jar, folder, edit):
    """A copy of the jar in which edit(name, content) has changed each file."""
    copy = folder / jar.name
    with zipfile.ZipFile(jar) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(name, edit(name, source.read(name)))
    return copy


def assert_left_to_spark(spark, *reasons):
    for _ in range(2):
        run = spark.run(orders(1000, 3))
        assert run.rows[0] == 1000
        assert run.faro["mapOutputs"] == 0
    (line,) = [line for line in spark.log().splitlines() if "Faro leaves" in line]
    assert "WARN" in line
    assert all(reason in line for reason in reasons)


def test_each_class_loader_loads_its_own_copy(driver, start, faro_jar):
    for _ in range(2):
        with loaded_afresh(driver, faro_jar):
            spark = start(fresh=True)
            ours, sparks = spark.run_both(orders(5000, 3))
            assert ours.partitions == sparks.partitions
            assert ours.faro["mapOutputs"] == 4
            assert spark.log().count(" is loaded, with ") == 1
    assert list(driver.folder.glob("tmp/faro-*")) == []


@pytest.mark.parametrize(
    "name",
    ["writeMetadataFileAndCommit", "getMapSizesByExecutorId", "numFields", "wrapStream"],
    ids=["commit", "tracker", "private field", "override"],
)
def test_a_spark_that_lacks_a_member_keeps_its_shuffles(driver, start, faro_jar, tmp_path, name):
    """To the check, a name changed in Faro's classes is the same as one changed in Spark's."""
    missing = name[:-1] + "X"
    jar = edited(
        faro_jar, tmp_path, lambda _, content: content.replace(name.encode(), missing.encode())
    )
    with loaded_afresh(driver, jar):
        assert_left_to_spark(start(fresh=True), "differs from Apache's", missing)


def test_local_mode_falls_back_where_there_is_no_build(driver, start, faro_jar):
    with loaded_afresh(driver, faro_jar):
        with pretending(driver, "Mac OS X"):
            spark = start(fresh=True)
        assert_left_to_spark(spark, "no native library for mac os x-")


def test_a_damaged_library_is_named(driver, start, faro_jar, tmp_path):
    def for_another_machine(name, content):
        return content[:18] + b"\x15\x00" + content[20:] if name.endswith(".so") else content

    with loaded_afresh(driver, edited(faro_jar, tmp_path, for_another_machine)):
        assert_left_to_spark(start(fresh=True), "UnsatisfiedLinkError", "Power PC 64")


def test_a_noexec_directory_is_named_and_a_setting_avoids_it(driver, start, faro_jar, mount):
    noexec = mount("noexec")
    with loaded_afresh(driver, faro_jar):
        spark = start({"spark.faro.libraryDir": noexec}, fresh=True)
        assert_left_to_spark(spark, str(noexec), "failed to map segment", "spark.faro.libraryDir")
        spark = start({"spark.faro.libraryDir": driver.folder / "a é"}, fresh=True)
        assert spark.run(orders(1000, 3)).faro["mapOutputs"] == 4


def test_an_executor_without_the_library_refuses_to_start(driver, faro_jar):
    def construct(enabled):
        conf = driver.jvm.org.apache.spark.SparkConf(False).set("spark.faro.enabled", enabled)
        driver.jvm.faro.test.OwnLoader(str(faro_jar)).newExecutorManager(conf)

    with pretending(driver, "Plan 9"):
        with pytest.raises(Py4JJavaError, match="no native library for plan 9-"):
            construct("true")
        construct("false")


def test_a_bad_setting_is_named(start):
    with pytest.raises(Py4JJavaError, match=r"spark\.faro\.diskLimit is '10 gigs': Size must"):
        start({"spark.faro.diskLimit": "10 gigs"}, fresh=True)
    with pytest.raises(Py4JJavaError, match=r"memory is '512': it needs a unit, as in 512m"):
        start({"spark.faro.memory": "512"}, fresh=True)
    spark = start({"spark.faro.disklimit": "10g"}, fresh=True)
    assert "spark.faro.disklimit is not a setting of Faro" in spark.log()


def test_pyspark_with_only_the_jars_option(spark_version, faro_jar, tmp_path):
    if spark_version < "4":
        pytest.skip("PySpark 3.5 cannot pickle functions on this Python")
    environment = spark_driver.make_home(spark_version, tmp_path)
    environment["PYSPARK_PYTHON"] = sys.executable
    command = [Path(environment["SPARK_HOME"], "bin/spark-submit"), "--master=local[2]"]
    command += [f"--driver-java-options={' '.join(spark_driver.QUICK_START)}"]
    command += ["--conf=spark.ui.enabled=false", "--conf=spark.driver.host=127.0.0.1"]
    command += [f"--jars={faro_jar}", f"--conf=spark.shuffle.manager={spark_driver.MANAGER}"]
    command += [Path(__file__).with_name("pyspark_job.py"), tmp_path / "result.json"]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Faro took 3 shuffles and left 0 to Spark" in done.stdout + done.stderr
    assert json.loads((tmp_path / "result.json").read_text()) == {
        "sums": [[key, sum(range(key, 30_000, 7))] for key in range(7)],
        "first": [0, 7, 14],
        "rows": 100,
    }
