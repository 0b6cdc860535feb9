"""One JVM for each version of Spark, in which the tests' applications run one after another."""

import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("spark_application")

from spark_application import Application  # noqa: E402

from bench import spark_driver  # noqa: E402

HERE = Path(__file__).parent


def pytest_ignore_collect(collection_path, config):
    """The slow tests run with --spark=all, or when named."""
    if collection_path == HERE / "long" and config.getoption("--spark") != "all":
        return True
    return None


@pytest.fixture(scope="session")
def test_classes(spark_version):
    sources = [*HERE.glob("java/*.java"), *spark_driver.HARNESS.glob("*.java")]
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


@pytest.fixture
def mount(driver):
    """mount(options) gives a folder with a tmpfs on it, or skips where that is not allowed."""
    folders = []

    def mount(options):
        folder = Path(tempfile.mkdtemp(prefix="mount-", dir=driver.folder))
        command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            pytest.skip("cannot mount a tmpfs")
        folders.append(folder)
        return folder

    yield mount
    for folder in folders:
        subprocess.run(["umount", "--lazy", folder], check=True)
