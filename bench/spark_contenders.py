"""The shuffles that compete inside Spark.

Each has a JVM of its own, so that none spoils another's compiled code, and they take turns.
"""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.spark_driver import HARNESS, MANAGER, Driver, Tally, compile_java
from bench.tables import Table
from scripts.locations import NEWEST_SPARK

CORES = os.process_cpu_count() or 1

# The JVM picks G1 only on larger machines, and executors are such machines. Touching the start of
# the heap beforehand keeps its page faults out of the first rounds.
_JAVA_OPTIONS = ["-XX:+UseG1GC", "-Xms1536m", "-Xmn768m", "-XX:+AlwaysPreTouch"]


@dataclasses.dataclass(frozen=True)
class Options:
    """What the command line chose."""

    tables: Sequence[Table]
    rounds: int
    tpch_scale: float


@dataclasses.dataclass(frozen=True)
class Setup:
    settings: Mapping[str, object]
    environment: Mapping[str, str] = dataclasses.field(default_factory=dict)


FARO = Setup({"spark.shuffle.manager": MANAGER})
FARO_AVX2 = Setup(FARO.settings, {"FARO_KERNELS": "avx2"})
LZ4 = Setup({})
ZSTD = Setup({"spark.io.compression.codec": "zstd"})


class Contender:
    def __init__(self, driver: Driver, settings: Mapping[str, object]) -> None:
        self.driver = driver
        self.harness = driver.jvm.faro.harness
        self._settings = {"spark.master": f"local[{CORES}]", **settings}
        self.restart({})

    def check_faro_ran(self) -> None:
        if self.tally.faro()["mapOutputs"] == 0:
            raise RuntimeError("Faro left the shuffles to Spark")

    def restart(self, more_settings: Mapping[str, object]) -> None:
        self.session = self.driver.start(self._settings | dict(more_settings))
        self.context = self.session.sparkContext()
        self.tally = Tally(self.driver, self.session)


type Contenders = Mapping[str, Contender]


@contextlib.contextmanager
def start(
    setups: Mapping[str, Setup], version: str = NEWEST_SPARK, jars: Sequence[Path] = ()
) -> Iterator[Contenders]:
    sources = HARNESS.rglob("*.java") if version == NEWEST_SPARK else HARNESS.glob("*.java")
    class_path = [compile_java(version, list(sources)), *jars]
    with contextlib.ExitStack() as stack:

        def start_one(setup: Setup) -> Contender:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="faro-bench-")))
            driver = Driver(version, folder, class_path, _JAVA_OPTIONS, variables=setup.environment)
            return Contender(stack.enter_context(driver), setup.settings)

        with ThreadPoolExecutor() as pool:
            contenders = dict(zip(setups, pool.map(start_one, setups.values()), strict=True))
        yield contenders


def assert_agree(what: str, results: Iterable[object]) -> None:
    if len(set(results)) != 1:
        raise RuntimeError(f"The contenders disagree on {what}")
