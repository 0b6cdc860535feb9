import os
import shutil
import sys
from pathlib import Path

import pytest

from scripts import locations


@pytest.fixture(scope="session")
def reader_environment(faro, faro_jar, tmp_path_factory):
    """The environment of a reader who has installed Faro and the newest Spark."""
    site = tmp_path_factory.mktemp("site")
    package = shutil.copytree(locations.ROOT / "python/faro_shuffle", site / "faro_shuffle")
    (package / faro_jar.name).symlink_to(faro_jar)

    spark = locations.spark_home()
    programs = [faro.parent, spark / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    return locations.spark_environment() | {
        "PATH": os.pathsep.join(map(str, programs)),
        "PYTHONPATH": os.pathsep.join(map(str, [site, *spark.glob("python/lib/*.zip")])),
        "FARO_JAR": str(faro_jar),
        "CPATH": str(locations.ROOT / "include"),
        "LIBRARY_PATH": str(faro.parent),
        "LD_LIBRARY_PATH": str(faro.parent),
    }
