"""Spark's own suites, from its published test jars, with Faro's manager in place of Spark's."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench import spark_driver
from scripts import locations

# Pinned, because the exclusions below name the tests of one release.
VERSION = "4.1.2"

SQL = "org.apache.spark.sql."

# For each suite, the tests that cannot pass, and why.
SUITES = {
    "faro.test.ShuffleSuites$Default": {},
    "faro.test.ShuffleSuites$Kryo": {
        "sort with Java non serializable class - Java": "it expects Java's serializer to fail",
    },
    "faro.test.ShuffleSuites$OldFetchProtocol": {},
    SQL + "SQLQuerySuite": {
        "run sql directly on files": "it expects Hive's jars to be absent, and Spark ships them",
    },
    SQL + "DataFrameSuite": {},
    SQL + "DataFrameAggregateSuite": {},
    SQL + "JoinSuite": {},
    SQL + "execution.adaptive.AdaptiveQueryExecSuite": {
        "metrics of the shuffle read": "its count of 1,000-byte splits needs LZ4's exact sizes",
    },
}

SCALATEST = [
    "org.scalatest:scalatest_2.13:3.2.19",
    "org.scalatestplus:mockito-5-18_2.13:3.2.19.0",
    "org.scalatestplus:scalacheck-1-18_2.13:3.2.19.0",
]


@pytest.fixture(scope="module")
def class_path(faro_jar, tmp_path_factory):
    """The test jars are unpacked, since some tests open their resources as files."""
    parts = ("core", "catalyst", "sql")
    names = [f"org.apache.spark:spark-{part}_2.13:{VERSION}:tests" for part in parts]
    unpacked = tmp_path_factory.mktemp("spark-tests")
    for jar in spark_driver.maven_jars(names, ["*"]):
        with zipfile.ZipFile(jar) as archive:
            archive.extractall(unpacked / jar.stem)
    scalatest = spark_driver.maven_jars(SCALATEST, ["org.scala-lang", "org.scala-lang.modules"])
    paths = [*sorted(unpacked.iterdir()), *scalatest]
    sources = list(Path(__file__).parent.glob("java/*.java"))
    return [faro_jar, spark_driver.compile_java(VERSION, sources, paths), *paths]


def run_suite(suite, class_path, folder):
    """Return the tests that passed, those that failed with their messages, and the log."""
    environment = spark_driver.make_home(VERSION, folder) | {"SPARK_TESTING": "1"}
    home = Path(environment["SPARK_HOME"])
    environment["PYSPARK_PYTHON"] = sys.executable
    environment["PYTHONPATH"] = os.pathsep.join(map(str, home.glob("python/lib/*.zip")))
    (folder / "tmp").mkdir()
    properties = {
        "spark.shuffle.manager": spark_driver.MANAGER,
        "spark.testing": "true",
        "spark.test.home": home,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.unsafe.exceptionOnMemoryLeak": "true",
        "spark.master.rest.enabled": "false",
        "java.io.tmpdir": folder / "tmp",
        "log4j2.configurationFile": home / "conf/log4j2.properties",
    }
    opened = ["java.lang", "java.lang.invoke", "java.io", "java.net", "java.nio", "java.util"]
    opened += ["java.util.concurrent", "sun.nio.ch", "sun.nio.cs", "sun.util.calendar"]
    command = [locations.java_home(VERSION) / "bin/java", *spark_driver.QUICK_START]
    command += ["-ea", "-Xmx4g", "-Xms1g", "-Xss4m", "-XX:ReservedCodeCacheSize=512m"]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened]
    command += [f"-D{key}={value}" for key, value in properties.items()]
    command += ["-cp", os.pathsep.join(map(str, [*class_path, home / "jars/*"]))]
    command += ["org.scalatest.tools.Runner", "-oW", "-u", folder / "report", "-s", suite]
    with (folder / "suite.log").open("w") as log:
        subprocess.run(command, cwd=folder, env=environment, stdout=log, stderr=log, check=False)

    passed, failed = set(), {}
    (report,) = folder.glob("report/*.xml")
    for case in ElementTree.parse(report).iter("testcase"):
        if (failure := case.find("failure")) is not None:
            failed[case.get("name")] = failure.get("message")
        elif case.find("skipped") is None:
            passed.add(case.get("name"))
    return passed, failed, (folder / "suite.log").read_text(errors="replace")


@pytest.mark.parametrize("suite", SUITES, ids=lambda name: name.rpartition(".")[2])
def test_suite(suite, class_path, tmp_path):
    passed, failed, log = run_suite(suite, class_path, tmp_path)
    taken = sum(map(int, re.findall(r"Faro took (\d+) shuffles", log)))
    print(f"{suite}: {len(passed)} passed, {len(failed)} failed, Faro took {taken} shuffles")
    assert "Run completed" in log
    assert {name: why for name, why in failed.items() if name not in SUITES[suite]} == {}
    assert len(passed) > 15
    assert taken > 5
