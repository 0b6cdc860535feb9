"""`pip install`, of the built wheel and of a git URL."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from package_checks import assert_command_works, run

from scripts import locations

JOB = Path(__file__).with_name("pyspark_job.py")
OLDEST_SPARK = locations.SPARK_VERSIONS[0]


def install(requirement, folder):
    """Returns the Python of a new environment that holds only `requirement`."""
    venv.create(folder)
    run(sys.executable, "-m", "pip", "--python", folder, "install", requirement)
    return folder / "bin/python"


@pytest.fixture(scope="module")
def from_wheel(dist, tmp_path_factory):
    return install(dist("*.whl"), tmp_path_factory.mktemp("from-wheel"))


@pytest.fixture(scope="module")
def from_git(git_url, tmp_path_factory):
    return install(f"git+{git_url}", tmp_path_factory.mktemp("from-git"))


@pytest.fixture
def users_files(tmp_path):
    """A jar and a class path folder of the user's own."""
    with zipfile.ZipFile(tmp_path / "mine.jar", "w") as jar:
        jar.writestr("mine.txt", "")
    (tmp_path / "classes").mkdir()
    (tmp_path / "classes/on-path.txt").touch()
    return tmp_path / "mine.jar", tmp_path / "classes"


def pyspark_environment(python, version=locations.NEWEST_SPARK):
    libraries = locations.spark_home(version).glob("python/lib/*.zip")
    return locations.spark_environment(version) | {
        "PYTHONPATH": os.pathsep.join(map(str, libraries)),
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # Quicker to start.
        "PYSPARK_PYTHON": str(python),
        "SPARK_SCALA_VERSION": "2.12" if version.startswith("3.") else "2.13",
    }


def assert_job_keeps_users_files(command, environment, classes):
    report = json.loads(run(*command, env=environment, cwd=classes.parent).splitlines()[-1])
    assert report["counts"] == [[0, 3334], [1, 3333], [2, 3333]]
    assert report["handle"].startswith("org.apache.spark.shuffle.faro.")
    assert report["jars"] == ["faro-spark.jar", "mine.jar"]
    assert report["executor_class_path"][0] == str(classes)
    assert report["driver_sees"] == ["mine.txt", "on-path.txt"]
    assert report["same_session_again"]


def settings_for(jar, classes):
    class_paths = [f"spark.{role}.extraClassPath={classes}" for role in ("driver", "executor")]
    return [f"spark.jars={jar}", *class_paths]


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_the_command_runs(source, request, tmp_path):
    assert_command_works(request.getfixturevalue(source).with_name("faro"), tmp_path)


def test_settings_on_the_builder_are_kept(from_git, users_files):
    command = [from_git, JOB, "create", *settings_for(*users_files)]
    assert_job_keeps_users_files(command, pyspark_environment(from_git), users_files[1])


def test_spark_defaults_are_kept_on_a_cluster(from_wheel, users_files, tmp_path):
    """On the oldest Spark, whose executors need the jar on their class path from the start."""
    defaults = ["spark.master=local-cluster[1,1,1024]", *settings_for(*users_files)]
    (tmp_path / "spark-defaults.conf").write_text("\n".join(defaults))
    environment = pyspark_environment(from_wheel, OLDEST_SPARK) | {"SPARK_CONF_DIR": str(tmp_path)}
    assert_job_keeps_users_files([from_wheel, JOB, "getOrCreate"], environment, users_files[1])


def test_spark_submit_options_are_kept_on_a_cluster(from_wheel, users_files):
    jar, classes = users_files
    command = [locations.spark_home() / "bin/spark-submit", "--master", "local-cluster[1,1,1024]"]
    command += ["--jars", jar, "--driver-class-path", classes]
    command += ["--conf", f"spark.executor.extraClassPath={classes}", JOB, "getOrCreate"]
    assert_job_keeps_users_files(command, pyspark_environment(from_wheel), classes)


@pytest.mark.parametrize(
    ("before", "message"),
    [
        ("builder.config('spark.ui.enabled', 'false').getOrCreate()", "already running without"),
        ("builder.config('spark.remote', 'sc://localhost')", "Start the server with --jars"),
        ("builder.config('spark.api.mode', 'connect')", "Start the server with --jars"),
        ("import os; os.environ['SPARK_CONNECT_MODE'] = '1'", "Start the server with --jars"),
    ],
)
def test_says_when_it_cannot_turn_faro_on(from_wheel, before, message, tmp_path):
    program = "import faro_shuffle, pyspark.sql; builder = pyspark.sql.SparkSession.builder"
    program += f"; {before}; faro_shuffle.configure(builder).getOrCreate()"
    environment = pyspark_environment(from_wheel)
    result = subprocess.run(
        [from_wheel, "-c", program], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert message in result.stderr


def test_jar_path_gives_the_release_jar_without_pyspark(from_wheel, dist):
    path = run(from_wheel, "-c", "import faro_shuffle; print(faro_shuffle.jar_path(), end='')")
    assert Path(path).read_bytes() == dist("*.jar").read_bytes()


def test_the_package_is_typed(from_wheel, tmp_path):
    program = "import faro_shuffle; reveal_type(faro_shuffle.jar_path())"
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--python-executable={from_wheel}"]
    assert "pathlib.Path" in run(*mypy, "-c", program, cwd=tmp_path)
