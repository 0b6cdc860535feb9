"""Runs a Spark driver in a JVM of its own, and controls it through Py4J.

Nothing here imports PySpark, so one Python process can drive every version of Spark, and one JVM
can run many applications in turn. The Spark benchmarks and tests share it.
"""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from py4j.java_gateway import GatewayParameters, JavaGateway

from scripts import locations

MANAGER = "org.apache.spark.shuffle.faro.FaroShuffleManager"

HARNESS = Path(__file__).with_name("spark_harness")

QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
"""JVM options for short runs whose speed is not being measured."""

_BASE_SETTINGS = {
    "spark.app.name": "faro",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}

_LOGGING = """\
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1}: %m%n%ex
logger.faro.name = org.apache.spark.shuffle.faro
logger.faro.level = info
"""


def compile_java(version: str, sources: Sequence[Path], more_jars: Sequence[Path] = ()) -> Path:
    """Compile `sources` against one version of Spark, and return the folder of classes."""
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sorted(sources)))
    classes = locations.BUILD / "spark-classes" / f"{version}-{digest.hexdigest()[:16]}"
    if not classes.exists():
        classes.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=classes.parent) as scratch:
            javac = locations.java_home(version) / "bin/javac"
            jars = os.pathsep.join(map(str, [locations.spark_home(version) / "jars/*", *more_jars]))
            lint = ["-Xlint:all,-classfile,-path", "-Werror", "-proc:none"]
            quick = [f"-J{option}" for option in QUICK_START]
            output = Path(scratch, "classes")
            subprocess.run([javac, *quick, *lint, "-cp", jars, "-d", output, *sources], check=True)
            output.rename(classes)
    return classes


def make_home(version: str, folder: Path) -> dict[str, str]:
    """Make a SPARK_HOME in `folder`, so that Spark writes nothing to the cache.

    Returns the environment in which to use it.
    """
    cached = locations.spark_home(version)
    home = folder / "home"
    (home / "conf").mkdir(parents=True)
    (home / "conf/log4j2.properties").write_text(_LOGGING)
    (home / "RELEASE").touch()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(cached / name)
    scala = "2.12" if version.startswith("3.") else "2.13"
    return locations.spark_environment(version) | {
        "SPARK_HOME": str(home),
        "SPARK_SCALA_VERSION": scala,
    }


def maven_jars(artifacts: Sequence[str], excluded_groups: Sequence[str] = ()) -> list[Path]:
    """Return the jars of `group:name:version[:classifier]` and of what they need, cached.

    Nothing is taken from `excluded_groups`, and a group of "*" means no dependencies at all.
    """
    exclusions = "".join(
        f"<exclusion><groupId>{group}</groupId><artifactId>*</artifactId></exclusion>"
        for group in excluded_groups
    )
    tags = ("groupId", "artifactId", "version", "classifier")
    dependencies = "".join(
        "<dependency>"
        + "".join(f"<{tag}>{x}</{tag}>" for tag, x in zip(tags, name.split(":"), strict=False))
        + f"<exclusions>{exclusions}</exclusions></dependency>"
        for name in artifacts
    )
    pom = (
        "<project><modelVersion>4.0.0</modelVersion><groupId>faro</groupId>"
        "<artifactId>jars</artifactId><version>0</version>"
        f"<dependencies>{dependencies}</dependencies></project>"
    )
    folder = locations.CACHE / "jars" / hashlib.sha256(pom.encode()).hexdigest()[:16]
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            Path(scratch, "pom.xml").write_text(pom)
            goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
            subprocess.run(["mvn", "--batch-mode", "--quiet", *goal], cwd=scratch, check=True)
            Path(scratch, "target/dependency").rename(folder)
    return sorted(folder.iterdir())


class Driver:
    """A JVM started by spark-submit, with Faro's jar on its class path. It works in `folder`."""

    def __init__(
        self,
        version: str,
        folder: Path,
        class_path: Sequence[Path] = (),
        java_options: Sequence[str] = (),
        memory: str = "4g",
        variables: Mapping[str, str] = frozendict(),
    ) -> None:
        self.version = version
        self.folder = folder
        self.log = folder / "driver.log"
        self.environment = make_home(version, folder) | dict(variables)
        self.home = Path(self.environment["SPARK_HOME"])
        self.class_path = os.pathsep.join(map(str, [locations.JAR, *class_path]))
        self._session: Any = None

        (folder / "tmp").mkdir()
        options = " ".join([f"-Djava.io.tmpdir={folder / 'tmp'}", *java_options])
        command: list[str | Path] = [self.home / "bin/spark-submit", f"--driver-memory={memory}"]
        command += [f"--driver-class-path={self.class_path}", f"--driver-java-options={options}"]
        command += ["--class=py4j.GatewayServer", "spark-internal"]
        command += ["--die-on-broken-pipe", "--enable-auth", "0"]
        with self.log.open("a") as log:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=log, cwd=folder, env=self.environment
            )
        self.pid = self._process.pid
        self._gateway = self._connect()
        self.jvm: Any = self._gateway.jvm

    def _connect(self) -> Any:
        output = self._process.stdout
        assert output is not None
        port, token = output.readline().decode().strip(), output.readline().decode().strip()
        if not port.isdigit():
            raise RuntimeError(f"Spark did not start: {port}\n{self.log.read_text()}")

        def copy_output() -> None:
            with output, self.log.open("ab", buffering=0) as log:
                shutil.copyfileobj(output, log)

        threading.Thread(target=copy_output, daemon=True).start()
        parameters = GatewayParameters(port=int(port), auth_token=token, auto_convert=True)
        return JavaGateway(gateway_parameters=parameters)

    def start(self, settings: Mapping[str, object]) -> Any:
        """Stop the running application, if any, and return the SparkSession of a new one."""
        self.stop()
        builder = self.jvm.org.apache.spark.sql.SparkSession.builder()
        for key, value in (_BASE_SETTINGS | dict(settings)).items():
            builder = builder.config(key, setting_text(value))
        self._session = builder.getOrCreate()
        return self._session

    def stop(self) -> None:
        if self._session is not None:
            self._session.stop()
            self._session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        assert self._process.stdin is not None
        try:
            self.stop()
        finally:
            self._gateway.close()
            self._process.stdin.close()
            self._process.wait()


class Tally:
    """What an application's tasks and Faro have reported. The driver needs HARNESS's classes."""

    def __init__(self, driver: Driver, session: Any) -> None:
        self._harness = driver.jvm.faro.harness
        self._recorder = self._harness.Recorder(session.sparkContext())

    def tasks(self) -> Counter[str]:
        """Return the totals of the tasks that have ended since the last call."""
        return Counter(json.loads(self._recorder.take()))

    def faro(self) -> Counter[str]:
        """Return the counters of the "faro" source in the driver's metrics system."""
        return Counter(json.loads(self._harness.Recorder.faroCounters()))


def setting_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
