"""Where the tests and benchmarks find the build, the cache and Spark."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("FARO_BUILD", ROOT / "build")).resolve()
CACHE = Path(os.environ.get("FARO_CACHE", Path.home() / ".cache/faro")).resolve()

FARO = BUILD / "faro"
JAR = BUILD / "faro-spark.jar"

SPARK_VERSIONS = (ROOT / "scripts/spark-versions.txt").read_text().split()
NEWEST_SPARK = SPARK_VERSIONS[-1]


@functools.cache
def _ask(script: str, *arguments: str) -> Path:
    output = subprocess.check_output([ROOT / "scripts" / script, *arguments], text=True)
    return Path(output.strip())


def spark_home(version: str = NEWEST_SPARK) -> Path:
    """Return a SPARK_HOME for `version`, downloading it on first use."""
    return _ask("spark-home.sh", version)


def java_home(version: str = NEWEST_SPARK) -> Path:
    """Return a JAVA_HOME that Spark `version` runs on, installing it on first use."""
    return _ask("java-home.sh", version)


def spark_environment(version: str = NEWEST_SPARK) -> dict[str, str]:
    """Return this process's environment, set up to run Spark `version` on loopback."""
    return os.environ | {
        "SPARK_HOME": str(spark_home(version)),
        "JAVA_HOME": str(java_home(version)),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
