"""Fixtures that every folder of tests shares."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

from scripts import locations

settings.register_profile("faro", derandomize=True, deadline=None, database=None)
settings.load_profile("faro")


def pytest_addoption(parser):
    parser.addoption(
        "--spark",
        default=f"{locations.SPARK_VERSIONS[0]},{locations.NEWEST_SPARK}",
        metavar="VERSIONS",
        help="Spark versions, separated by commas, or 'all' (default: the oldest and the newest)",
    )


def pytest_generate_tests(metafunc):
    if "spark_version" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("--spark")
        versions = locations.SPARK_VERSIONS if chosen == "all" else chosen.split(",")
        metafunc.parametrize("spark_version", versions, scope="session")


def built(path):
    if not path.exists():
        pytest.fail(f"{path} is missing: run `make build`, or set FARO_BUILD", pytrace=False)
    return path


@pytest.fixture(scope="session")
def build_dir():
    return built(locations.BUILD)


@pytest.fixture(scope="session")
def faro():
    """The path of the command."""
    return built(locations.FARO)


@pytest.fixture(scope="session")
def faro_jar():
    return built(locations.JAR)


@pytest.fixture(scope="session")
def shared_dir():
    """An optional folder of files that Spark wrote. Tests that ask for it skip without it."""
    path = Path(os.environ.get("FARO_SHARED", locations.ROOT.parent / "shared"))
    if not (path / "golden").is_dir():
        pytest.skip("no folder of Spark's own files: set FARO_SHARED")
    return path
