"""One JVM for each version of Spark, in which the tests' applications run one after another."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("spark_application")

from spark_application import Application  # noqa: E402

from bench import spark_driver  # noqa: E402
from scripts import locations  # noqa: E402

HERE = Path(__file__).parent


def pytest_ignore_collect(collection_path, config):
    """The slow tests run with --spark=all, or when named."""
    if collection_path == HERE / "long" and config.getoption("--spark") != "all":
        return True
    return None


@pytest.fixture(scope="session")
def test_classes(spark_version):
    harness = locations.ROOT / "bench/spark_harness"
    sources = [*HERE.glob("java/*.java"), *harness.glob("*.java")]
    return spark_driver.compile_java(spark_version, sources)


@pytest.fixture(scope="session")
def driver(spark_version, test_classes, faro_jar, tmp_path_factory):
    folder = tmp_path_factory.mktemp(f"spark-{spark_version}")
    options = [*spark_driver.QUICK_START, "-Xms1g", "-XX:ReservedCodeCacheSize=256m"]
    with spark_driver.Driver(spark_version, folder, [test_classes], options) as driver:
        yield driver


@pytest.fixture(scope="session")
def start(driver):
    """start(settings) gives an application. The last one is kept if its settings are the same."""
    running = {}

    def start(settings=None, fresh=False):
        settings = settings or {}
        if fresh or running.get("settings") != settings:
            running.clear()
            running.update(application=Application(driver, settings))
            running.update(settings=None if fresh else settings)
        return running["application"]

    return start


@pytest.fixture
def spark(start):
    """An application in local mode with Faro's default settings."""
    return start()
